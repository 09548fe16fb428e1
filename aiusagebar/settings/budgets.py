"""Reads and changes budgets.toml, which has a table for each budget."""

import os
import tomllib
from contextlib import suppress

import msgspec

from aiusagebar.model.control import Budget
from aiusagebar.model.problems import Code, ProblemError
from aiusagebar.settings.file import read_text
from aiusagebar.system.files import replace_text, write_failure


def load(path: str) -> dict[str, Budget]:
    try:
        tables = tomllib.loads(read_text(path))
        return msgspec.convert(tables, dict[str, Budget])
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ProblemError(Code.BAD_SETTINGS, str(error), path) from None
    except msgspec.ValidationError:
        from aiusagebar.settings.mistakes import first_mistake

        raise ProblemError(Code.BAD_SETTINGS, first_mistake(tables, dict[str, Budget]), path) from None


def save(path: str, name: str, budget: Budget | None) -> None:
    """Sets or removes one budget, and keeps the user's comments. The file goes with its last budget."""
    import tomlkit

    others = load(path).keys() - {name}
    document = tomlkit.parse(read_text(path))
    if budget is None:
        document.pop(name, None)
    else:
        stated = {"each": str(budget.each), "action": str(budget.action)}  # even the default, for the reader
        document[name] = stated | msgspec.json.decode(msgspec.json.encode(budget))
    replace_text(path, tomlkit.dumps(document))
    if not (budget or others or os.path.islink(path) or tomlkit.dumps(document).strip()):
        try:
            with suppress(FileNotFoundError):
                os.unlink(path)
        except OSError as error:
            raise write_failure(error, path) from None
