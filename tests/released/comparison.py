"""Compares today's outputs with those recorded from the release."""

import csv
import io
import json
import math
from fnmatch import fnmatchcase
from pathlib import Path

from tests.released.corrections import CORRECTIONS, KEY_ONLY, REMOVED

RECORDED_OUTPUTS = Path(__file__).parent / "recorded"
# These keys must stay, with a value of the same type: wording, and facts of the machine, the installation or the
# test run (the ids in made-up logs count up through the whole suite, which changes their size).
ANY_VALUE = {"message", "version", "python", "workers", "program", "bytes"}


def _cell(text):
    try:
        number = json.loads(text)
    except ValueError:
        return text
    return number if type(number) in (int, float) else text


def parsed(case):
    """Turns a case's CSV into columns and rows, which can then be compared by name as JSON is."""
    if "csv" not in case:
        return case
    reader = csv.DictReader(io.StringIO(case["csv"], newline=""))
    rows = [{name: _cell(text) for name, text in row.items()} for row in reader]
    return {**case, "csv": {"columns": dict.fromkeys(reader.fieldnames or (), True), "rows": rows}}


def recorded(name):
    """Returns the cases in one recorded file, by their names."""
    cases = json.loads((RECORDED_OUTPUTS / f"{name}.json").read_bytes())
    return {name: parsed(case) for name, case in cases.items()}


def correct(holder, path, value):
    """Puts `value` at the dotted `path`. Raises LookupError or TypeError if the path leads nowhere."""
    step, _, rest = path.partition(".")
    if step == "**":
        for inner in holder.values() if isinstance(holder, dict) else holder if isinstance(holder, list) else ():
            correct(inner, path, value)
        if isinstance(holder, dict) and type(holder.get(rest)) is type(value):
            holder[rest] = value
        return
    one_key = int(step) if step.isdigit() and isinstance(holder, list) else step
    for key in reversed(range(len(holder))) if step == "*" else [one_key]:
        if rest:
            correct(holder[key], rest, value)
        elif value is REMOVED:
            del holder[key]
        elif isinstance(holder, list) and key == len(holder):
            holder.append(value)
        elif isinstance(holder, dict) and key not in holder:
            raise KeyError(key)
        else:
            holder[key] = value


def expected(name):
    """Returns the cases in one recorded file, with the listed corrections made."""
    cases = recorded(name)
    for correction in CORRECTIONS:
        for case_name, case in cases.items():
            if fnmatchcase(case_name, correction.case):
                correct(case, correction.path, correction.value)
    return cases


def _same(old, new):
    if old is KEY_ONLY:
        return True
    if float in (type(old), type(new)) and {type(old), type(new)} <= {int, float}:
        # Costs are printed to eight places, and one that ends in 5 can be rounded either way.
        return math.isclose(old, new, rel_tol=1e-6, abs_tol=1.1e-8)
    return type(old) is type(new) and old == new


def value_differences(old, new, path=()):
    """Yields a line for each place where `new` has lost or changed something of `old`. Added keys are allowed."""
    where = ".".join(map(str, path))
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{'.'.join(map(str, (*path, key)))} is missing"
            elif key not in ANY_VALUE or type(value) is not type(new[key]):
                yield from value_differences(value, new[key], (*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{where} had {len(old)} items, and now has {len(new)}"
        for index, pair in enumerate(zip(old, new, strict=False)):
            yield from value_differences(*pair, (*path, index))
    elif not _same(old, new):
        yield f"{where} was {old!r}, and is now {new!r}"


def differences(name, cases):
    """Returns a line for each difference between `cases` and the recorded file `name`."""
    pinned = expected(name)
    found = [f"{case} | was not run" for case in pinned if case not in cases]
    found += [f"{case} | has not been recorded" for case in cases if case not in pinned]
    for case in pinned:
        if case in cases:
            found += [f"{case} | {line}" for line in value_differences(pinned[case], parsed(cases[case]))]
    return found
