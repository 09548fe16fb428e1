import shutil

import pytest

from tests.support.figures import everything


@pytest.fixture
def past(home):
    """A store with sessions whose logs are gone."""
    for name in ("claude/subagent-nested", "claude/resume-fork", "codex/revert", "antigravity/basic"):
        home.add_recording(name)
    expected = everything(home)
    for folder in (".claude", ".codex", ".gemini"):
        shutil.rmtree(home.path / folder)
    assert everything(home) == expected
    return expected
