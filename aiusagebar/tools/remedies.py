"""The settings and commands of a tool that advice can name. This default is for a tool of which none is known."""


class Remedies:
    """A method returns the exact text to add to `settings_file`, or nothing if the tool has no such setting."""

    settings_file = ""
    instructions_file = "AGENTS.md"
    usual_start = 20_000  # roughly, the tokens of a first call with no instructions and no added tools
    inheriting_child = ""  # a built-in type that stays on its parent's model in spite of `child_model`
    # Typed in a session.
    compact_command = ""
    context_command = ""  # shows what a session starts with

    def cheaper_model(self, model: str) -> str:
        """Returns the model for routine work, if `model` is one of the dear ones of this tool's maker."""
        return ""

    def short_name(self, model: str) -> str:
        """Returns what an agent calls the model when it starts a child on it."""
        return model

    def child_model(self, model: str) -> str:
        return ""

    def compact_at(self, tokens: int) -> str:
        return ""

    def longer_cache(self, for_children: bool) -> str:
        return ""

    def longer_waits(self) -> str:
        return ""

    def result_limit(self, used_tool: str, tokens: int) -> str:
        return ""
