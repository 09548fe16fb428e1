"""usagectl statusline."""

import json
import sys

import pytest

from aiusagebar.cli import statusline
from aiusagebar.model.time import DAY, HOUR, MINUTE
from aiusagebar.system.host import wall_clock
from tests.support.home import RECORDED, at
from tests.support.logs import ClaudeLog
from tests.support.replies import claude_reply, claude_status_line, entry, poll
from tests.support.server import sign_in


@pytest.fixture
def feed(home, monkeypatch):
    """On the home's clock; the tests below that spawn a process cover the real stdin."""

    def run(content, *arguments):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        monkeypatch.setattr(statusline, "_read_input", lambda: content)
        result = home.run("statusline", *arguments)
        assert (result.code, result.out.count("\n")) == (0, 1)
        return result.out.strip()

    return run


def offline(home, *keys, service="claude"):
    return [tuple(window[key] for key in keys) for window in entry(home, service, "status", "--offline")["windows"]]


def real(home, content, *arguments):
    with home.spawn("statusline", *arguments) as process:
        out, _ = process.communicate(content, timeout=60)
    assert process.returncode == 0
    return out.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("case", ["claude-statusline/with-limits", "antigravity-statusline/with-quota"])
def test_an_example_gives_its_figures_with_no_sign_in(home, feed, case):
    expected = json.loads((RECORDED / f"endpoints/{case}.expected.json").read_bytes())
    home.now = at(expected["now"])
    line = feed((RECORDED / f"endpoints/{case}.json").read_bytes())
    [found] = home.json("status", "--offline")["services"]
    assert line == f"{found['service'].title()} {expected['headline_percent']}%"
    assert [{key: each[key] for key in expected["windows"][0]} for each in found["windows"]] == expected["windows"]
    assert (found["tier"], found["plan"]) == ("live", expected["plan"])


def test_a_gateways_cap_is_spend_and_blocks_once_passed(home, feed):
    home.now = at("2026-12-21T12:00:00")
    ClaudeLog(home).reply(home.now, input=100)  # which must not bring an estimate in its place
    home.run("status")
    line = json.loads((RECORDED / "endpoints/claude-statusline/spend-limit.json").read_bytes())
    assert (feed(line), home.run("gate").code) == ("Claude 63%", 0)
    assert offline(home, "label", "used_percent", "resets_at") == [("Spend", 62.5, "2027-01-01T00:00:00Z")]
    line["rate_limits"]["spend_limit"]["used_percentage"] = 104
    assert (feed(line), home.run("gate").code) == ("Claude 100%", 1)
    assert entry(home)["blocked"]["reason"] == "spend_cap"


def test_recorded_inputs_give_their_figures_and_one_without_limits_changes_nothing(home, feed):
    home.now = at("2026-12-25T17:00:00")
    assert feed((RECORDED / "endpoints/claude-statusline/before-first-reply.json").read_bytes()) == "AIUsageBar –"
    for name in ("usage-limit", "interactive"):
        assert feed((RECORDED / f"claude/{name}/statusline.json").read_bytes()) == "Claude 42%"
    assert offline(home, "label", "used_percent", "resets_at") == [
        ("5h", 42, "2026-12-25T18:38:18Z"),
        ("Weekly", 17, "2026-12-29T03:58:18Z"),
    ]


def test_a_repeat_is_no_new_reading_and_a_lower_figure_is_ignored(home, feed):
    reset = home.now + HOUR
    feed(claude_status_line(42, reset))
    home.now += 20 * MINUTE
    assert [feed(claude_status_line(used, reset + 30_000)) for used in (42, 30)] == ["Claude 42%"] * 2
    assert offline(home, "tier", "observed_at") == [("observed", "2026-12-25T19:00:00Z")]


def test_a_rise_in_one_window_keeps_the_other_live_so_that_the_gate_can_open(home, feed):
    home.run("config", "set", "services.claude.live", "false")
    reset, week = home.now + HOUR, home.now + DAY
    feed(claude_status_line(42, reset, 17, week))
    home.now += 20 * MINUTE
    assert home.run("gate").code == 3
    feed(claude_status_line(43, reset, 17, week))
    assert home.run("gate").code == 0


def test_an_idle_terminal_does_not_bring_back_the_window_before(home, feed):
    old = claude_status_line(90, home.now + MINUTE)
    feed(old)
    home.now += 2 * MINUTE
    assert feed(old) == "Claude 0%"
    assert [feed(line) for line in (claude_status_line(2, home.now + 5 * HOUR), old)] == ["Claude 2%"] * 2


@pytest.mark.parametrize("polled_before", [96, 97])
def test_an_idle_terminal_does_not_undo_an_early_reset(home, server, feed, polled_before):
    sign_in(home, "claude")
    reset = home.now + 4 * HOUR
    poll(home, server, claude_reply(polled_before, reset))
    assert feed(claude_status_line(97, reset)) == "Claude 97%"
    poll(home, server, claude_reply(0, reset))
    home.now += MINUTE
    assert (feed(claude_status_line(97, reset)), home.run("gate").code) == ("Claude 0%", 0)
    assert feed(claude_status_line(1, reset)) == "Claude 1%"


def test_an_idle_terminal_does_not_pass_for_live_after_a_reset_of_ours(home, feed):
    home.run("config", "set", "services.claude.live", "false")
    idle = claude_status_line(10, home.now + 4 * HOUR)
    feed(idle)
    home.now += 2 * HOUR
    home.run("reset")
    home.now += MINUTE
    feed(idle)
    assert home.run("gate").code == 3


def test_one_wild_reset_time_does_not_shut_out_later_figures(home, feed):
    feed(claude_status_line(90, home.now + 300 * DAY))
    assert feed(claude_status_line(7, home.now + HOUR)) == "Claude 7%"


def test_the_old_sign_ins_figures_do_not_come_back_from_a_terminal(home, feed):
    sign_in(home, "claude", account="a")
    old = claude_status_line(100, home.now + HOUR)
    assert feed(old) == "Claude 100%"
    home.now += MINUTE
    sign_in(home, "claude", account="another")
    assert feed(old) == "Claude –"
    assert feed(claude_status_line(5, home.now + 4 * HOUR)) == "Claude 5%"


def test_it_neither_scans_nor_polls_and_drops_no_window_that_it_does_not_know(home, server, feed):
    sign_in(home, "claude")
    reset = home.now + HOUR
    poll(home, server, {**claude_reply(10, reset), "seven_day_opus": {"utilization": 60}}, after=0)
    ClaudeLog(home).reply(home.now, input=5)
    home.now += 6 * MINUTE
    assert feed(claude_status_line(12, reset)) == "Claude 12%"
    assert (len(server.seen), home.monitor().store.db.execute("SELECT count(*) FROM calls").fetchone()) == (1, (0,))
    assert offline(home, "label", "used_percent") == [("5h", 12), ("Weekly (Opus)", 60)]


def test_figures_go_to_the_account_whose_cli_is_calling(home, feed):
    (home.path / ".claude").mkdir()
    home.run("config", "set", "services.claude.accounts.work.folder", "~/work")
    feed(claude_status_line(10, home.now + HOUR))
    home.environ["CLAUDE_CONFIG_DIR"] = str(home.path / "work")
    feed(claude_status_line(70, home.now + HOUR))
    del home.environ["CLAUDE_CONFIG_DIR"]
    assert home.json("status", "--offline")["bar"] == "Claude 10% Claude·work 70%"
    assert feed(claude_status_line(71, home.now + HOUR), "--account", "work") == "Claude 10% Claude·work 71%"


def test_a_mistake_in_the_settings_or_a_newer_store_still_gives_a_line(home, feed):
    home.write(".aiusagebar/config/settings.toml", "oops")
    assert feed(claude_status_line(10, home.now + HOUR)) == "Claude 10% !"
    home.monitor().store.db.execute("PRAGMA user_version = 999")
    assert feed(b"{}") == "AIUsageBar !"


@pytest.mark.parametrize(
    "content", [b"", b"\xff\xfe\x00{", b"[" * 100_000, b" " * (3 << 20)], ids=["empty", "binary", "deep", "large"]
)
def test_any_input_gives_a_line(home, content):
    assert real(home, content) == "AIUsageBar –\n"


def test_input_that_is_never_closed_gives_a_line(home):
    with home.spawn("statusline") as process:
        process.stdin.write(json.dumps(claude_status_line(9, wall_clock() + HOUR)).encode())
        process.stdin.flush()
        assert (process.stdout.readline().strip(), process.wait(60)) == (b"Claude 9%", 0)


def test_then_gives_the_same_input_to_the_users_own_command(home):
    content = b"\xef\xbb\xbf" + json.dumps(claude_status_line(9, wall_clock() + HOUR)).encode()
    script = home.write("own.py", "import sys; print(len(sys.stdin.buffer.read())); sys.exit(7)")
    assert real(home, content, "--then", f'"{sys.executable}" "{script}"') == f"{len(content)}  Claude 9%\n"
    assert real(home, content, "--then", "no-such-command-here") == "Claude 9%\n"


def test_a_mistyped_account_is_named(home, feed):
    feed({})
    result = home.run("statusline", "--account", "wrok")
    assert (result.code, result.out, "no account named wrok" in result.err) == (0, "AIUsageBar –\n", True)


def test_status_does_not_ask_for_a_sign_in_beside_live_figures(home, feed):
    home.now = at(json.loads((RECORDED / "endpoints/claude-statusline/with-limits.expected.json").read_bytes())["now"])
    ClaudeLog(home).reply(home.now, input=100)
    assert "No sign-in was found" in home.run("status").out
    feed((RECORDED / "endpoints/claude-statusline/with-limits.json").read_bytes())
    shown = home.run("status").out
    assert "Live" in shown and "No sign-in was found" not in shown
    assert entry(home, "claude", "status")["problem"]["code"] == "signed_out"
