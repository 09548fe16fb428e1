"""A command for the user's terminal: as a line for their shell, or run in place of this process."""

import os
import shlex
import shutil
import subprocess
import sys
from typing import NoReturn

from msgspec import Struct

from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.system.host import Host


class Launch(Struct, frozen=True):
    command: list[str]
    folder: str
    variables: dict[str, str | None]  # None for one that must not be set

    def shell_line(self, host: Host) -> str:
        """Returns it for a POSIX shell or, on Windows, for PowerShell."""
        if host.platform == "win32":
            steps = [f"Set-Location -LiteralPath {_for_powershell(self.folder)} -ErrorAction Stop"]
            steps += [f"$env:{name} = {_for_powershell(value or '')}" for name, value in self.variables.items()]
            return "; ".join([*steps, "& " + " ".join(map(_for_powershell, self.command))])
        unset = [f"-u {name}" for name, value in self.variables.items() if value is None]
        given = [f"{name}={quoted(value)}" for name, value in self.variables.items() if value is not None]
        words = [*(["env"] if self.variables else []), *unset, *given, *map(quoted, self.command)]
        return f"cd {quoted(self.folder)} && {' '.join(words)}"

    def take_over(self, host: Host) -> NoReturn:
        """Runs it in this terminal, and exits as it does."""
        if (found := shutil.which(self.command[0], path=host.environ.get("PATH"))) is None:
            raise ProblemError(Code.PROGRAM_NOT_FOUND, self.command[0])
        program, wanted = os.path.abspath(found), {**host.environ, **self.variables, "PWD": self.folder}
        environ = {name: value for name, value in wanted.items() if value is not None}
        try:
            if sys.platform == "win32":  # there, exec would give the prompt back to the shell at once
                sys.exit(subprocess.call([program, *self.command[1:]], cwd=self.folder, env=environ))
            os.chdir(self.folder)
            os.execve(program, self.command, environ)
        except OSError:
            raise ProblemError(Code.PROGRAM_NOT_FOUND, self.command[0]) from None


def quoted(text: str) -> str:
    """Quotes a word for a POSIX shell. Control characters are spelled out, so that printing it is safe too."""
    if text.isprintable():
        return shlex.quote(text)
    spelled = "".join(
        chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\{byte:03o}" for byte in os.fsencode(text)
    )
    return f"\"$(printf '{spelled}')\""


def _for_powershell(text: str) -> str:
    """PowerShell takes typographic quotes for quotes too."""
    return "'" + "".join(each * 2 if each in "'\u2018\u2019\u201a\u201b" else each for each in text) + "'"
