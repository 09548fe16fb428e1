"""Files that only their user can read, replaced whole or not at all."""

import errno
import math
import os
import stat
import time
from typing import BinaryIO

from aiusagebar.model.problems import Code, ProblemError

_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def is_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def write_failure(error: OSError, path: str) -> ProblemError:
    return ProblemError(Code.DISK_FULL if is_full(error) else Code.CANNOT_WRITE, error.strerror or "", path)


def create_private(path: str) -> None:
    """Make the file and its folder, if they are missing."""
    if os.path.exists(path):  # closing a descriptor would drop this process's SQLite locks on the file
        return
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError as error:
        raise write_failure(error, os.path.dirname(path)) from None


def replace_text(path: str, text: str) -> None:
    """Replaces a file whole or not at all, and keeps its rights. A new file is private."""
    path = os.path.realpath(path)  # keep a link into a dotfiles folder
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else 0o600
    if not mode & stat.S_IWUSR:  # as dotfile managers leave a file that is theirs
        raise ProblemError(Code.READ_ONLY, path=path)
    draft = f"{path}.{os.getpid()}.tmp"
    create_private(draft)
    try:
        os.chmod(draft, mode)
        with open(draft, "w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        for attempts_left in range(20, -1, -1):
            try:
                os.replace(draft, path)
                return
            except PermissionError:  # Windows, while a reader has it open
                if not attempts_left:
                    raise
                time.sleep(0.05)
    except OSError as error:
        os.unlink(draft)
        raise write_failure(error, path) from None


def open_regular(path: str, limit: float = math.inf) -> BinaryIO:
    """Open someone else's file for reading; a named pipe in its place must not block."""
    descriptor = os.open(path, _READING)
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", path)
    if status.st_size > limit:
        os.close(descriptor)
        raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), path)
    return open(descriptor, "rb", buffering=0)


def read_small(path: str, limit: int = 1 << 20) -> bytes:
    """The file without any byte order mark."""
    with open_regular(path, limit) as file:
        return file.read().removeprefix(b"\xef\xbb\xbf")


def read_tail(path: str, size: int = 1 << 16) -> bytes:
    """Returns the last `size` bytes of a file."""
    with open_regular(path) as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - size))
        return file.read(size)


def stamp_of(path: str) -> int:
    """Changes when the file does; 0 if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_mtime_ns + status.st_size
