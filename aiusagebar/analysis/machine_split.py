"""Regroups or filters a window's split by the machines on which its sessions ran."""

from msgspec.structs import replace

from aiusagebar.analysis.split import Part, Split


def by_machine(split: Split, here: str) -> Split:
    """Groups the sessions by machine instead of by repo, the largest first. `here` is this machine's name."""
    machines: dict[str, Part] = {}
    for session in sorted((each for repo in split.repos for each in repo.parts), key=lambda each: -each.points):
        name = session.machine or here
        machines.setdefault(name, Part(name=name)).add(replace(session, machine=None))
    return replace(split, repos=sorted(machines.values(), key=lambda each: -each.points))


def only_machine(split: Split, name: str, here: str) -> Split:
    """Keeps one machine's sessions, with the points that they have in the whole."""
    repos = []
    for repo in split.repos:
        kept = Part(name=repo.name)
        for session in repo.parts:
            if (session.machine or here) == name:
                kept.add(session)
        repos.append(kept)
    return replace(split, repos=[each for each in repos if each.parts])
