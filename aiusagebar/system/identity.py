"""Tells this machine from others, also from those that were given a copy of its home folder."""

import os
from contextlib import suppress

from aiusagebar.model.hashes import blake2b
from aiusagebar.system.files import read_small, replace_text
from aiusagebar.system.host import Host


def machine_id(host: Host) -> str:
    """Returns a hash of a random file, of that file's inode, which a copy lacks, and of what a disk's clone lacks.

    Where it changes by mistake, as on a new disk, no call counts twice: calls have identities of their own.
    """
    path = _seed_path(host)
    if not os.path.exists(path):
        renew_machine_id(host)
    parts = (read_small(path), str(os.stat(path).st_ino).encode(), _system_id(host))
    return blake2b(b"\n".join(parts), digest_size=8).hexdigest()


def renew_machine_id(host: Host) -> None:
    replace_text(_seed_path(host), os.urandom(16).hex() + "\n")


def _seed_path(host: Host) -> str:
    return os.path.join(host.data_dir, "machine-id")


def _system_id(host: Host) -> bytes:
    if host.platform != "linux":
        return b""
    with suppress(OSError):
        if found := read_small("/etc/machine-id").strip():
            return found
    return host.name.encode()  # a container: others of its image have the same files and inodes
