"""Finding the config folders that no account reads yet."""

from aiusagebar.monitor.other_folders import add_accounts, other_folders
from aiusagebar.settings.schema import Settings


def found(home, settings=None):
    return [(each.vendor.id, each.folder, each.name) for each in other_folders(home.host, settings or Settings())]


def test_it_finds_folders_with_a_tools_logs_or_sign_in(home):
    for path in (
        ".claude/projects/p/s.jsonl",
        ".claude-work/projects/p/s.jsonl",
        ".claude2/.credentials.json",
        ".codex_개인/auth.json",
        ".config/codex/sessions/s.jsonl",
        ".config/work-claude/.claude.json",
        ".gemini-work/antigravity-cli/conversations/c.db",
    ):
        home.write(path, "")
    assert found(home) == [
        ("claude", "~/.claude-work", "work"),
        ("claude", "~/.claude2", "2"),
        ("claude", "~/.config/work-claude", "work-2"),
        ("codex", "~/.codex_개인", "개인"),
        ("codex", "~/.config/codex", "other"),
        ("gemini", "~/.gemini-work/antigravity-cli", "work"),
    ]


def test_it_leaves_out_add_ons_deeper_folders_and_what_is_read_already(home):
    for path in (
        ".claude/projects/p/s.jsonl",
        ".claude.json",
        ".claude-mem/settings.json",
        ".claudette/projects/p/s.jsonl",
        ".config/claude/projects/p/s.jsonl",
        "backup/.claude-old/projects/p/s.jsonl",
    ):
        home.write(path, "")
    (home.path / ".claude-link").symlink_to(home.path / ".claude")
    assert found(home) == []


def test_a_folder_that_was_added_is_not_offered_again(home):
    home.write(".claude-default/.claude.json", "{}")
    monitor = home.monitor()
    add_accounts(monitor, other_folders(home.host, monitor.settings))
    assert list(monitor.settings.service("claude").accounts) == ["default-2"]
    assert found(home, monitor.settings) == []
