"""Falls back on a tool's sign-in file when the system's secret store cannot be read, as the tools do."""

from collections.abc import Callable
from contextlib import suppress

from aiusagebar.model.problems import ProblemError
from aiusagebar.services.base import SignIn
from aiusagebar.services.tokens import read_sign_in_file
from aiusagebar.system import secrets
from aiusagebar.system.host import Host


def fall_back_to_file(error: ProblemError, host: Host, file: str, parse: Callable[[bytes], SignIn]) -> SignIn:
    """Returns the file's sign-in if it has not expired, and otherwise raises the secret store's `error`."""
    # After a dialog the poll must fail, or the dialog would come back with the next one.
    if not secrets.was_unanswered(error.problem):
        with suppress(ProblemError):
            if (content := read_sign_in_file(file)) is not None:
                sign_in = parse(content)
                if sign_in.expires_at is None or sign_in.expires_at > host.now():
                    return sign_in
    raise error
