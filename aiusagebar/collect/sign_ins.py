"""Reads the sign-in that a poll needs: the one in the account's folder, or else one of its keys."""

import os

from aiusagebar.collect.keys import read_key
from aiusagebar.model.accounts import Account
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.services.base import SignIn, SignInContext
from aiusagebar.services.registry import SERVICES
from aiusagebar.system.host import Host

# After these problems with the folder's own sign-in, the account's keys are tried.
_NO_USABLE_SIGN_IN = (Code.SIGNED_OUT, Code.API_KEY, Code.EXPIRED)


def sign_in_file(account: Account, host: Host) -> str:
    """Returns the file to watch for a renewed sign-in."""
    own = SERVICES[account.vendor.id].sign_in_file(account, host) if account.has_folder else ""
    return account.keys[0].file if account.keys and not os.path.exists(own) else own


def read_sign_in(account: Account, host: Host, lookup: SignInContext) -> SignIn:
    """Returns the sign-in in the account's folder, or else the first of its keys that has not expired."""
    service, expired, failure = SERVICES[account.vendor.id], None, None
    for place in (*[None] * account.has_folder, *account.keys):
        try:
            if place is None:
                sign_in = service.read_sign_in(account, host, lookup)
            else:
                sign_in = service.sign_in_with(read_key(place, host), host, lookup)
        except ProblemError as error:
            if place is None and error.problem.code not in _NO_USABLE_SIGN_IN:
                raise
            if failure is None or failure.problem.code is Code.SIGNED_OUT:
                failure = error
            continue
        if sign_in.expires_at is None or sign_in.expires_at > host.now():
            return sign_in
        expired = expired or sign_in
    if expired:
        return expired
    raise failure or ProblemError(Code.SIGNED_OUT)
