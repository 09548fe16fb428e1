"""Finds the repository of a folder by reading git's files. It never runs git, whose settings can run commands."""

import configparser
import os
import re
from pathlib import PurePath

from msgspec import Struct

from aiusagebar.model.remotes import remote_key
from aiusagebar.system.files import read_small
from aiusagebar.system.host import Host

# macOS asks the user before an app may look into these.
_MAC_HOME_FOLDERS = ("Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")
_MAC_VOLUMES = ("/Volumes", "/Network", "/net")
_MAC_DATA_VOLUME = "/System/Volumes/Data"
_MAX_LINKS = 40
_MAX_CLONES = 3  # of local clones that are followed to their origin


class Checkout(Struct, frozen=True):
    main: str  # the repository's main checkout
    remote: str | None = None  # its key
    is_certain: bool = True  # False if the folder is gone, so that this is only the repository above it


class ProtectedError(Exception):
    """Looking further would make the system ask the user. `main` is the main checkout, if its path shows that."""

    def __init__(self, main: str | None = None) -> None:
        super().__init__()
        self.main = main


class Finder:
    def __init__(self, host: Host, protected_too: bool) -> None:
        self._home = os.path.realpath(host.home)
        self._protected: list[str] = []
        if host.platform == "darwin" and not protected_too:
            folders = [*(f"{self._home}/{name}" for name in _MAC_HOME_FOLDERS), *_MAC_VOLUMES]
            self._protected = [f"{volume}{folder}/".lower() for folder in folders for volume in ("", _MAC_DATA_VOLUME)]
        elif host.platform == "win32" and not protected_too:
            self._protected = ["\\\\"]  # a network share, which can hang or ask for a password

    def checkout_of(self, folder: str, clones_left: int = _MAX_CLONES) -> Checkout | None:
        """Returns None outside git, and for files that cannot be read. Raises ProtectedError."""
        if not os.path.isabs(folder):
            return None
        try:
            start = PurePath(self._resolve(folder))
            for top in map(str, (start, *start.parents)):
                if top == self._home != str(start):  # a repository of dotfiles does not own all that is in the home
                    break
                if os.path.lexists(os.path.join(top, ".git")):
                    main, remote = self._read(top, clones_left)
                    return Checkout(main, remote, is_certain=os.path.isdir(start))
        except (OSError, ValueError):
            pass
        return None

    def made_at(self, main: str) -> int | None:
        """Returns when a repository was cloned or begun, by a file that git writes then and never again."""
        try:
            return os.stat(self._resolve(os.path.join(main, ".git", "description"))).st_mtime_ns // 1_000_000
        except (OSError, ValueError, ProtectedError):
            return None

    def _read(self, top: str, clones_left: int) -> tuple[str, str | None]:
        """Returns the main checkout and the remote's key, of a folder that has a `.git`."""
        main, git_dir = top, self._resolve(os.path.join(top, ".git"))
        if not os.path.isdir(git_dir):  # a worktree or a submodule
            git_dir = os.path.normpath(os.path.join(top, self._text(git_dir).removeprefix("gitdir:").strip()))
            if os.path.basename(os.path.dirname(git_dir)) == "worktrees":
                git_dir = os.path.dirname(os.path.dirname(git_dir))
                main = os.path.dirname(git_dir) if os.path.basename(git_dir) in (".git", ".bare") else git_dir
        try:
            main, address = self._resolve(main), _remote_address(self._text(os.path.join(git_dir, "config")))
        except ProtectedError:
            raise ProtectedError(main) from None
        except OSError:
            return main, None
        if address and (key := remote_key(address)):
            return main, key
        local = address and clones_left and os.path.join(main, address.removeprefix("file://")).removesuffix("/.git")
        origin = self.checkout_of(local, clones_left - 1) if local else None
        return (origin.main, origin.remote) if origin and origin.is_certain else (main, None)

    def _text(self, path: str) -> str:
        return read_small(self._resolve(path)).decode(errors="replace")

    def _resolve(self, path: str) -> str:
        """Follows links as `realpath` does, but stops before it would touch a protected folder."""
        if not self._protected:
            return os.path.realpath(path)
        done, pending, links = "", list(reversed(PurePath(path).parts)), 0
        while pending:
            step = os.path.normpath(os.path.join(done, pending.pop()))
            if f"{step}/".lower().startswith(tuple(self._protected)):
                raise ProtectedError
            if os.path.islink(step) and (links := links + 1) <= _MAX_LINKS:
                pending += reversed(PurePath(os.readlink(step)).parts)
            else:
                done = step
        return done


def _remote_address(config: str) -> str | None:
    """Returns the address of `origin`, or else of the first remote."""
    parser = configparser.ConfigParser(
        delimiters="=", inline_comment_prefixes=("#", ";"), allow_no_value=True, strict=False, interpolation=None
    )
    try:
        # Git fetches from a remote's first address, and the parser would keep the last of a repeated key.
        lines = enumerate(config.splitlines())
        parser.read_file(re.sub(r"(?i)^url\b", f"url {number}", line.strip()) for number, line in lines)
    except configparser.Error:
        return None
    remotes = [name for name in parser.sections() if name.lower().startswith("remote ")]
    remotes.sort(key=lambda name: not name.endswith('"origin"'))
    found = (value for name in remotes for key, value in parser[name].items() if key.startswith("url ") and value)
    return next(found, "").strip('"') or None
