"""Ties Claude Code's children to their parents, where that takes more than an agent id."""

import os
from contextlib import suppress

import msgspec

from aiusagebar.model.logs import GIVEN, GUESSED, ThreadUpdate
from aiusagebar.model.time import HOUR, SECOND
from aiusagebar.services.replies import UNDECODABLE
from aiusagebar.system.files import read_small
from aiusagebar.tools.claude.records import AgentMeta, Record
from aiusagebar.tools.claude.state import State
from aiusagebar.tools.claude.titles import offer_title
from aiusagebar.tools.reader import Reader, call_key

_META = msgspec.json.Decoder(AgentMeta)
_LEAD = "team-lead"


def chain_of(state: State, record: Record) -> str:
    """Returns a child's id in release 1.0, which has none: a child is a chain of records, named by its first."""
    leaves, thread = state.leaves, record.uuid or record.session_id or ""
    if record.parent_uuid and leaves:
        # A parallel call's result branches off an earlier record: that goes to the chain last heard from.
        thread = next((chain for chain, leaf in leaves.items() if leaf == record.parent_uuid), next(reversed(leaves)))
        del leaves[thread]
    leaves[thread] = record.uuid
    return thread


def name_by_prompt(state: State, update: ThreadUpdate, prompt: str) -> None:
    """Names a child of release 1.0, where only the prompt ties it to its call."""
    prompt_key = call_key(prompt)
    for delegation in state.delegations.values():
        if delegation.prompt_key == prompt_key:
            offer_title(update, delegation.description, GIVEN)
            update.agent_type = delegation.agent_type


def team_link(team: str, member: str) -> str:
    return f"{member}@{team}"


def join_team(update: ThreadUpdate, team: str, member: str) -> None:
    """Makes a teammate that runs in a pane, with a top-level log, the child of the lead that started it."""
    if member != _LEAD:
        update.parent_link, update.agent_type = team_link(team, member), "teammate"
        offer_title(update, member, GIVEN)


def read_meta(reader: Reader, log: str, agent: str) -> bool:
    """Reads the file that describes a child, beside its log. Returns whether it could."""
    path = log.rpartition(".jsonl")[0] + ".meta.json"
    try:
        meta = _META.decode(read_small(path))
    except OSError:
        return False
    except UNDECODABLE:
        with suppress(OSError):  # half written, unless it has been so for long
            reader.needs_retry = os.stat(path).st_mtime * SECOND > reader.now - HOUR
        return False
    update = reader.update_for(agent)
    offer_title(update, meta.description or meta.agent_type or "", GIVEN)
    update.agent_type = meta.agent_type or update.agent_type
    if meta.parent_agent_id:
        if update.parent:  # keeps the family together if the log between them is gone
            between = reader.update_for(meta.parent_agent_id)
            between.parent, between.parent_rank = update.parent, GUESSED
        update.parent, update.parent_rank = meta.parent_agent_id, GIVEN
    return True
