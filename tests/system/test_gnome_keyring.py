"""The real gnome-keyring and secret-tool, on a session bus and in a home of their own."""

import shutil
import subprocess
import tempfile
import time

import pytest

from aiusagebar.model.time import MINUTE
from tests.support.replies import entry
from tests.support.secret_stores import may_fork, move_to_store

MISSING = [
    name for name in ("dbus-run-session", "dbus-send", "gnome-keyring-daemon", "secret-tool") if not shutil.which(name)
]
pytestmark = [
    may_fork,
    pytest.mark.skipif(MISSING, reason=f"no {', '.join(MISSING)}: install dbus, gnome-keyring and libsecret-tools"),
]
BUS = """<busconfig><type>session</type><listen>unix:dir={folder}</listen><servicedir>{folder}</servicedir>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""
# In place of the desktop's password dialog: it notes that it was called for, and fails as if there were no display.
PROMPTER = """[D-BUS Service]
Name=org.gnome.keyring.SystemPrompter
Exec=/bin/sh -c "echo >> '{dialogs}'; exit 1"
"""
# Runs until its input is closed.
SESSION = """printf made-up | gnome-keyring-daemon --foreground --unlock --components=secrets > /dev/null &
echo "$DBUS_SESSION_BUS_ADDRESS"; read -r _; kill $!; wait"""
SECRETS = ("--dest=org.freedesktop.secrets", "/org/freedesktop/secrets")
LOGIN = "/org/freedesktop/secrets/collection/login"


def call(home, *arguments):
    command = ["dbus-send", "--session", "--print-reply", *arguments]
    return subprocess.run(command, env=home.environ, capture_output=True, text=True, timeout=20)


@pytest.fixture
def dialogs(home):
    """Starts an unlocked keyring, and gives a function that counts the password dialogs so far."""
    noted = home.write("dialogs", "")
    (home.path / "bin").mkdir()
    (home.path / "bin/secret-tool").symlink_to(shutil.which("secret-tool"))
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        home.environ["XDG_RUNTIME_DIR"] = folder
        config = home.write("bus.conf", BUS.format(folder=folder))
        home.write(f"{folder}/org.gnome.keyring.SystemPrompter.service", PROMPTER.format(dialogs=noted))
        command = ["dbus-run-session", f"--config-file={config}", "sh", "-c", SESSION]
        with subprocess.Popen(command, env=home.environ, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as session:
            home.environ["DBUS_SESSION_BUS_ADDRESS"] = session.stdout.readline().decode().strip()
            deadline = time.monotonic() + 20
            while (
                LOGIN not in call(home, *SECRETS, "org.freedesktop.Secret.Service.ReadAlias", "string:default").stdout
            ):
                assert time.monotonic() < deadline, "the keyring did not start"
                time.sleep(0.05)
            yield lambda: len(noted.read_text())


def test_a_locked_keyring_is_named_and_asks_for_its_password_only_on_refresh(home, server, dialogs):
    item = move_to_store(home, server, "gemini").read_bytes()
    assert entry(home, "gemini")["problem"]["code"] == "signed_out"
    store = ["secret-tool", "store", "--label=made-up", "service", "gemini", "username", "antigravity"]
    subprocess.run(store, input=item, env=home.environ, check=True, timeout=20)
    assert entry(home, "gemini")["headline_percent"] == 16

    call(home, *SECRETS, "org.freedesktop.Secret.Service.Lock", f"array:objpath:{LOGIN}").check_returncode()
    for command in (["status"], ["refresh", "--due"], ["refresh", "--due", "--looking"]):
        home.now += 40 * MINUTE
        found = entry(home, "gemini", *command)
        assert (found["problem"]["code"], found["headline_percent"], dialogs()) == ("keychain_locked", 16, 0)
    assert entry(home, "gemini", "refresh")["problem"]["code"] == "keychain_locked"
    assert dialogs() > 0
