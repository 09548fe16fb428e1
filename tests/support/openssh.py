"""A real OpenSSH server on loopback, and a client that knows only the keys and the configuration made for it."""

import os
import shlex
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.install.machine import wait_for
from tests.support.other_machine import script

SSHD = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin")
needs_sshd = pytest.mark.skipif(
    not (SSHD and shutil.which("ssh")) and "AIUSAGEBAR_TEST_SSHD" not in os.environ,
    reason="needs an OpenSSH server (sshd), which .ci/run installs",
)


def new_key(path):
    """Makes a key pair, and returns the public key."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


def _real_user():
    """Returns the user's id outside tests/isolated, in which everyone seems to be root."""
    with suppress(OSError):
        inside, outside, _ = map(int, Path("/proc/self/uid_map").read_text().split()[:3])
        return os.getuid() - inside + outside
    return os.getuid()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class OpenSsh:
    """Lets `home` reach `other` as the host `box`."""

    def __init__(self, home, other):
        import pwd

        folder, user = other.path / "sshd", _real_user()
        folder.mkdir()
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        self.known_hosts = home.write("ssh/known_hosts", f"box {new_key(folder / 'host_key')}")
        self.authorized_keys = other.write("sshd/authorized_keys", new_key(home.path / "ssh/key"))
        server = f"""ListenAddress 127.0.0.1:{port}
            HostKey "{folder}/host_key"
            AuthorizedKeysFile "{self.authorized_keys}"
            SetEnv "HOME={other.path}"
            PidFile none
            PermitUserRC no
            StrictModes no
            KbdInteractiveAuthentication no
            PasswordAuthentication no
            """
        client = f"""HostName 127.0.0.1
            Port {port}
            User {pwd.getpwuid(user).pw_name}
            HostKeyAlias box
            IdentityFile "{home.path}/ssh/key"
            IdentitiesOnly yes
            IdentityAgent none
            UserKnownHostsFile "{self.known_hosts}"
            GlobalKnownHostsFile /dev/null
            """
        # With -F, ssh reads no other configuration.
        ssh = shlex.join([shutil.which("ssh"), "-F", str(home.write("ssh/config", client))])
        script(home, "ssh/bin/ssh", f'exec {ssh} "$@"')
        home.environ["PATH"] = f"{home.path}/ssh/bin{os.pathsep}{home.environ['PATH']}"
        if user == 0:  # root's sshd insists on this empty folder, which its service would make
            os.makedirs("/run/sshd", 0o755, exist_ok=True)
        as_user = [] if user == os.getuid() else ["unshare", f"--map-user={user}", f"--map-group={user}"]
        command = [*as_user, SSHD, "-D", "-E", folder / "log", "-f", other.write("sshd/config", server)]
        self.process = home.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL))
        home.callback(self.process.kill)
        wait_for(lambda: self.process.poll() is not None or _listens(port))
        assert self.process.poll() is None, (folder / "log").read_text()
