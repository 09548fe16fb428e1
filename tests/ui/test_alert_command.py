import json
import shlex

from tests.support.screen import wait_until, words


def test_the_test_button_runs_what_is_typed_while_the_app_goes_on(home, start):
    got, gate = (shlex.quote(str(home.path / name)) for name in ("got", "gate"))
    command = f"cat > {got}; until [ -e {gate} ]; do sleep 0.02; done"
    screen = start()
    page = screen.settings("alerts")
    screen.type(page, "Alert command", command, key=None).press(page, "Send a test")
    assert "Running…" in words(page) and screen.tick().hub.settings.alerts.command == command
    home.write("gate", "")
    wait_until(lambda: "The command succeeded." in words(page))
    assert json.loads((home.path / "got").read_text())["kind"] == "test"

    screen.type(page, "Alert command", "exit 3").press(page, "Send a test")
    wait_until(lambda: "The command failed" in words(page))
