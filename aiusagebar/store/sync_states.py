"""Keeps how each sync went in a small file, so that a sync with nothing new writes nothing to the history."""

import os
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from aiusagebar.model.hashes import blake2b
from aiusagebar.model.sync import SyncState
from aiusagebar.settings.schema import MachineSettings
from aiusagebar.system.files import read_small, replace_text
from aiusagebar.system.host import Host

_LARGEST = 16 << 20


def key_of(name: str) -> str:
    """Returns a hash of a machine's name that is safe in file names."""
    return blake2b(name.encode(errors="replace"), digest_size=12).hexdigest()


def _path(host: Host, name: str) -> str:
    return os.path.join(host.data_dir, "machines", key_of(name))


def _way(entry: MachineSettings) -> str:
    return key_of(repr((entry.ssh, entry.command, entry.folder)))


def load(host: Host, name: str, entry: MachineSettings) -> SyncState:
    """Returns the saved state, or a new one if the file is unreadable or the entry's address has changed."""
    with suppress(OSError, ValueError):
        state = msgspec.json.decode(read_small(_path(host, name), _LARGEST), type=SyncState)
        if state.way == _way(entry):
            return state
    return SyncState()


def save(host: Host, name: str, entry: MachineSettings, state: SyncState) -> None:
    replace_text(_path(host, name), msgspec.json.encode(replace(state, way=_way(entry))).decode())


def forget(host: Host, name: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_path(host, name))
