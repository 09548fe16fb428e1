"""Reads a question to the user from a tool call's arguments. Several tools give it in the same form."""

from msgspec import Raw, Struct

from aiusagebar.services.replies import try_decode


class _Question(Struct):
    question: str


class _Arguments(Struct):
    questions: list[_Question]


def first_question(arguments: Raw | str) -> str | None:
    given = try_decode(arguments, _Arguments)
    return given.questions[0].question if given and given.questions else None
