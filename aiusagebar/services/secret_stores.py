"""The ways in which several vendors' programs use the system's secret store."""

import base64

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.services.base import SignInContext
from aiusagebar.system import secrets
from aiusagebar.system.host import Host

_APPROVED = "keychain approved"


def read_guarded_keychain(host: Host, service: str, account: str, context: SignInContext) -> bytes | None:
    """Reads a program's own item on macOS, which asks for a password until the user has allowed `security`."""
    state = context.state
    if state.memo != _APPROVED and not context.may_prompt:
        if secrets.keychain_has(host, service, account):
            raise ProblemError(Code.KEYCHAIN_NEEDS_APPROVAL)
        return None
    try:
        content = secrets.read_keychain(host, service, account, context.may_prompt)
    except ProblemError as error:
        if not secrets.was_unanswered(error.problem):
            raise
        state.memo = None
        raise ProblemError(Code.KEYCHAIN_NEEDS_APPROVAL) from None
    state.memo = None if content is None else _APPROVED
    return content


def read_go_keyring(host: Host, service: str, user: str, context: SignInContext) -> bytes | None:
    """Reads an item that Go's keyring library wrote."""
    if host.platform == "darwin":
        content = secrets.read_keychain(host, service, user, context.may_prompt)
    elif host.platform == "win32":
        content = secrets.read_credential(f"{service}:{user}")
    else:
        content = secrets.read_secret_service(host, service, user, context.may_prompt)
    return content and without_go_prefix(content)


def without_go_prefix(content: bytes) -> bytes:
    """Undoes the encoding that Go's keyring library applies on macOS."""
    prefix, _, rest = content.strip().partition(b":")
    try:
        if prefix == b"go-keyring-base64":
            return base64.b64decode(rest)
        return bytes.fromhex(rest.decode()) if prefix == b"go-keyring-encoded" else content
    except ValueError:
        return b""
