"""The steps that a scripted model plays. Each step is one reply.

model.script("fix it", Child("spin", background=True), Bash("make"), Say("done"))
model.script("spin", Loop(Bash("true")), tokens=Tokens(output=10_000))
"""

from dataclasses import dataclass, field
from typing import NamedTuple


class Tokens(NamedTuple):
    """A reply's token counts, named as in `usagectl report`: `input` leaves out what was cached."""

    input: int = 100
    cache_write: int = 0
    cache_read: int = 0
    output: int = 20


@dataclass(frozen=True)
class Step:
    tokens: Tokens | None = field(default=None, kw_only=True)  # None takes the thread's


@dataclass(frozen=True)
class Say(Step):
    """Ends the turn with a text."""

    text: str


@dataclass(frozen=True)
class Bash(Step):
    """Runs a shell command. With `escalate`, Codex asks the user for leave to run it outside its sandbox."""

    command: str
    escalate: bool = False


@dataclass(frozen=True)
class Child(Step):
    """Starts a child with this first prompt. Codex's children always run in the background."""

    prompt: str
    background: bool = False


@dataclass(frozen=True)
class Call(Step):
    """Calls any tool by name, such as `Call("wait_agent", {}, "collaboration")` in Codex."""

    name: str
    arguments: dict
    namespace: str | None = None


class Together(Step):
    """Makes several calls in one reply."""

    def __init__(self, *calls, tokens=None):
        super().__init__(tokens=tokens)
        object.__setattr__(self, "calls", calls)


class Loop(NamedTuple):
    """Repeats a step for ever. It comes last in a script."""

    step: Step


class Script(NamedTuple):
    steps: tuple
    tokens: Tokens

    def step(self, number):
        """Returns the step of this number. A thread that is asked again after its last step says so and ends."""
        if self.steps and isinstance(self.steps[-1], Loop) and number >= len(self.steps) - 1:
            return self.steps[-1].step
        return self.steps[number] if number < len(self.steps) else Say("Nothing more is scripted.")
