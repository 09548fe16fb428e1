"""The exit codes, JSON and CSV of the first release still hold. Intended changes are listed in corrections.py."""

from fnmatch import fnmatchcase

import pytest

from tests.released import comparison
from tests.released.corrections import CORRECTIONS, REMOVED
from tests.released.homes import HOMES
from tests.released.transcript import Transcript


@pytest.mark.parametrize("name", HOMES)
def test_commands_print_what_the_release_printed(home, server, name):
    transcript = Transcript(home, name)
    HOMES[name](home, server, transcript)
    found = comparison.differences(name, transcript.cases)
    assert not found, "\n".join(["These differ from the release (case | path):", *found])


def test_each_correction_names_a_recorded_case_and_gives_a_reason():
    cases = [case for file in comparison.RECORDED_OUTPUTS.glob("*.json") for case in comparison.recorded(file.stem)]
    for correction in CORRECTIONS:
        assert any(fnmatchcase(case, correction.case) for case in cases), correction
        assert correction.reason


@pytest.mark.parametrize(
    ("old", "new", "allowed"),
    [
        ({"json": {"a": 1}}, {"json": {"b": 2, "a": 1}}, True),
        ({"json": {"a": None}}, {"json": {}}, False),
        ({"json": {"a": None}}, {"json": {"a": 0}}, False),
        ({"json": {"a": 1}}, {"json": {"a": True}}, False),
        ({"json": [1]}, {"json": [1, 2]}, False),
        ({"json": [1, 2]}, {"json": [2, 1]}, False),
        ({"json": 0.3}, {"json": 0.1 + 0.2}, True),
        ({"json": 0.3}, {"json": 0.3001}, False),
        ({"json": 10**9}, {"json": 10**9 + 1}, False),
        ({"json": {"message": "a"}}, {"json": {"message": "b"}}, True),
        ({"json": {"message": "a"}}, {"json": {"message": None}}, False),
        ({"csv": "a,b\n1,0.3\n"}, {"csv": "b,c,a\n0.30000000000000004,x,1\n"}, True),
        ({"csv": "a,b\n1,\n"}, {"csv": "a,b\n1,0\n"}, False),
        ({"csv": "a,b\n"}, {"csv": "a\n"}, False),
    ],
)
def test_the_comparison_allows_only_additions_rewording_and_rounding(old, new, allowed):
    found = list(comparison.value_differences(comparison.parsed(old), comparison.parsed(new)))
    assert (not found) == allowed


def test_a_correction_changes_adds_or_removes_only_what_it_names():
    case = {"rows": [{"a": 1}, {"a": 2}, {"a": 3}]}
    for path, value in (("rows.1", REMOVED), ("rows.*.a", 0), ("rows.2", {"a": 4})):
        comparison.correct(case, path, value)
    assert case == {"rows": [{"a": 0}, {"a": 0}, {"a": 4}]}
    with pytest.raises(KeyError):
        comparison.correct(case, "rows.0.misspelt", 0)
