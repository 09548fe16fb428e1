"""Reads one item from the system's secret store. Never call this in a process that has loaded Qt: `sh` forks."""

import io
import os
import sys

from aiusagebar.model.problems import Code, Problem, ProblemError
from aiusagebar.system.host import Host

GIVE_UP_SECONDS = 10.0
TYPING_SECONDS = 60.0  # when the user has asked for the read, and may have to type a password
_SESSION_VARIABLES = ("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "DISPLAY")
_UNANSWERED = "unanswered"
# The exit codes of `security`: the low byte of errSecItemNotFound, errSecAuthFailed and errSecUserCanceled.
_NOT_FOUND, _DENIED, _CANCELLED = 44, 51, 128


def was_unanswered(problem: Problem) -> bool:
    """Returns whether a read timed out or was refused, so that another would probably show the user a dialog."""
    return problem.code is Code.KEYCHAIN_LOCKED and problem.detail == _UNANSWERED


def read_keychain(host: Host, service: str, account: str, may_prompt: bool = False) -> bytes | None:
    """Reads an item on macOS. One that `security` did not write itself makes the system ask for a password."""
    return _find_password(host, may_prompt, "-s", service, "-a", account, "-w")


def keychain_has(host: Host, service: str, account: str) -> bool:
    """Returns whether an item exists on macOS. Only its secret is guarded, so this shows no dialog."""
    return _find_password(host, False, "-s", service, "-a", account) is not None


def _find_password(host: Host, may_prompt: bool, *arguments: str) -> bytes | None:
    status, value = _run(host, may_prompt, "security", "find-generic-password", *arguments)
    if status == _NOT_FOUND:
        return None
    if status:  # over SSH it is 36, at once and with no dialog
        raise ProblemError(Code.KEYCHAIN_LOCKED, _UNANSWERED if status in (_DENIED, _CANCELLED) else "")
    return value.strip()


def read_secret_service(
    host: Host, service: str, user: str, may_prompt: bool = False, attribute: str = "username"
) -> bytes | None:
    """Reads an item on Linux. The desktop is asked to unlock its keyring only if `may_prompt` is true."""
    attributes = ("service", service, attribute, user)
    # `search` never unlocks. It lists a locked item, under a heading such as [/1], with no line for its secret.
    listing = _run(host, False, "secret-tool", "search", *attributes)[1]
    locked = listing.startswith(b"[") and b"\nsecret = " not in listing
    if locked and not may_prompt:
        raise ProblemError(Code.KEYCHAIN_LOCKED)
    # `lookup` exits 1 alike for a missing item, a dismissed dialog and a desktop with no secret store.
    status, value = _run(host, may_prompt, "secret-tool", "lookup", *attributes)
    if status and locked:
        raise ProblemError(Code.KEYCHAIN_LOCKED)
    return None if status else value.strip()


def read_credential(target: str) -> bytes | None:
    """Reads a generic credential on Windows."""
    if sys.platform != "win32":
        return None
    import ctypes
    from ctypes import wintypes

    class Credential(ctypes.Structure):  # CREDENTIALW, as far as the blob
        _fields_ = (
            ("Flags", wintypes.DWORD),
            ("Type", wintypes.DWORD),
            ("TargetName", wintypes.LPWSTR),
            ("Comment", wintypes.LPWSTR),
            ("LastWritten", wintypes.FILETIME),
            ("CredentialBlobSize", wintypes.DWORD),
            ("CredentialBlob", ctypes.c_void_p),
        )

    advapi, found, generic = ctypes.WinDLL("advapi32"), ctypes.POINTER(Credential)(), 1
    if not advapi.CredReadW(ctypes.c_wchar_p(target), generic, 0, ctypes.byref(found)):
        return None
    try:
        return ctypes.string_at(found.contents.CredentialBlob, found.contents.CredentialBlobSize)
    finally:
        advapi.CredFree(found)


def _run(host: Host, may_prompt: bool, tool: str, *arguments: str) -> tuple[int, bytes]:
    import logging  # late, as it is slow to load and every report imports this module

    import sh

    # sh logs the start of the output at DEBUG, and puts all of it into its exceptions.
    logging.getLogger("sh").setLevel(logging.WARNING)
    environment = {"HOME": host.home} | {
        name: host.environ[name] for name in _SESSION_VARIABLES if name in host.environ
    }
    output = io.BytesIO()
    try:
        with open(os.devnull, "rb") as nothing, open(os.devnull, "wb") as nowhere:
            done = sh.Command(os.path.join(host.tools_dir, tool))(
                *arguments,
                _in=nothing,
                _out=output,
                _err=nowhere,
                _tty_out=False,
                _timeout=TYPING_SECONDS if may_prompt else GIVE_UP_SECONDS,
                _ok_code=list(range(256)),
                _return_cmd=True,
                _env=environment,
            )
    except sh.CommandNotFound:
        failure = ProblemError(Code.NO_SECRET_TOOL)
    except (sh.TimeoutException, sh.ErrorReturnCode):
        failure = ProblemError(Code.KEYCHAIN_LOCKED, _UNANSWERED)
    else:
        return done.exit_code, output.getvalue()
    raise failure  # outside the handler, so that it holds no reference to the output
