"""Working folders as logs spell them. A log can come from any system, so only a path's shape tells which."""

import ntpath
import re

_WINDOWS = re.compile(r"(?:/|\\\\\?\\)?([A-Za-z]:[\\/].*)|(\\\\.+)", re.DOTALL)


def is_windows_path(folder: str) -> bool:
    return _WINDOWS.fullmatch(folder) is not None


def normal_folder(folder: str) -> str:
    """Gives a Windows path backslashes, a capital drive letter and no prefix. A POSIX path stays as it is."""
    if (found := _WINDOWS.fullmatch(folder)) is None:
        return folder
    if on_drive := found[1]:
        return ntpath.normpath(on_drive[0].upper() + on_drive[1:])
    return ntpath.normpath(folder.replace("\\\\?\\UNC\\", "\\\\"))


def folder_identity(folder: str) -> str:
    """Returns what all the spellings of one folder share. Windows ignores letter case."""
    return normal_folder(folder).lower() if is_windows_path(folder) else folder


def last_part(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]
