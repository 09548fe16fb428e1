"""Finds the repo of each working folder: from git's files, or else from the logs, or else from the path."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from aiusagebar.model.paths import folder_identity, normal_folder
from aiusagebar.model.sources import THIS_MACHINE
from aiusagebar.store import projects
from aiusagebar.store.database import Store
from aiusagebar.store.projects import Due, FoundBy, Project
from aiusagebar.store.sql import Db
from aiusagebar.system.git import Finder, ProtectedError
from aiusagebar.system.host import Host
from aiusagebar.tools.registry import TOOLS

_WORKTREE_FOLDERS = [".worktrees", *(tool.worktree_folder for tool in TOOLS.values() if tool.worktree_folder)]
_IN_WORKTREE = re.compile(
    r"(.+?)/(?:{})/.+".format("|".join(map(re.escape, _WORKTREE_FOLDERS))).replace("/", r"[\\/]"), re.DOTALL
)


def look_up_repos(store: Store, host: Host, protected_too: bool) -> None:
    """Looks up the projects that are due. The disk is read outside any transaction, as a volume can hang."""
    stored = projects.all_projects(store.db)
    due = {each.id for each in stored if each.due == Due.YES or (each.due and protected_too)}
    remotes, finder = projects.logged_remotes(store.db, due), Finder(host, protected_too)
    found = [_looked_up(each, finder, remotes.get(each.id)) if each.id in due else each for each in stored]
    found = _joined(found, due, host.home)
    changes = [(before, after) for before, after in zip(stored, found, strict=True) if after != before]
    replaced = {after.id: _replaced_at(before, after, finder) for before, after in changes}
    with store.writing() as db:
        for _, after in changes:
            if at := replaced[after.id]:
                projects.keep_past(db, after.id, at)
            projects.save(db, after)


def _replaced_at(before: Project, after: Project, finder: Finder) -> int | None:
    """Returns when the folder's clone was made, if its remote has changed.

    Older sessions belong to the former repo. If the remote was only renamed, there are none.
    """
    had_remote = before.repo not in (None, before.checkout)
    if had_remote and after.checkout and str(after.repo).lower() != str(before.repo).lower():
        return finder.made_at(after.checkout) if after.machine == THIS_MACHINE else None
    return None


def repo_of(db: Db, host: Host, protected_too: bool, folder: str) -> str | None:
    """Returns the repo that a scan would give to a folder on this machine, and saves nothing."""
    stored = projects.all_projects(db)
    new = Project(0, THIS_MACHINE, normal_folder(folder), None, None, FoundBy.NOTHING, Due.YES)
    known = (each for each in stored if each.machine == THIS_MACHINE and each.folder == new.folder)
    project = _looked_up(next(known, new), Finder(host, protected_too), None)
    return _joined([*stored, project], {project.id}, host.home)[-1].repo


def _looked_up(project: Project, finder: Finder, logged_remote: str | None) -> Project:
    """Returns the project with its repo, unless the stored repo came from stronger evidence."""
    shape = _IN_WORKTREE.fullmatch(project.folder)
    main, checkout, due = shape[1] if shape else None, None, Due.NO
    try:
        checkout = finder.checkout_of(project.folder) if project.machine == THIS_MACHINE else None
    except ProtectedError as error:
        main, due = error.main or main, Due.WHEN_ALLOWED
    if checkout and checkout.is_certain:
        found_by, repo, main = FoundBy.GIT, checkout.remote or checkout.main, checkout.main
    elif logged_remote:
        found_by, repo = FoundBy.LOG, logged_remote
    elif checkout:
        found_by, repo, main = FoundBy.PATH, checkout.remote or checkout.main, checkout.main
    else:
        found_by, repo = FoundBy.PATH if main else FoundBy.NOTHING, main or project.folder
    if found_by < project.found_by:
        return replace(project, due=due)
    return replace(project, repo=repo, checkout=main or project.folder, found_by=found_by, due=due)


def _joined(found: list[Project], fresh: set[int], home: str) -> list[Project]:
    """Gives one repo to all projects that share a checkout. One with weak evidence takes that of a folder above."""
    known: dict[tuple[int, str], Project] = {}
    for each in sorted(found, key=lambda each: (each.found_by, each.id in fresh)):  # the best evidence last
        if each.found_by >= FoundBy.LOG and each.checkout:
            known[each.machine, folder_identity(each.checkout)] = each
    spellings: dict[str, str] = {}  # hosts ignore letter case in a remote's path
    joined = []
    for each in found:
        places = [each.checkout or each.folder]
        if each.found_by <= FoundBy.PATH:
            places += [folder for folder in _folders_above(places[0]) if folder != home]
        keys = ((each.machine, folder_identity(place)) for place in places)
        best = next((known[key] for key in keys if key in known), each)
        repo = best.repo
        if repo and repo != best.checkout:
            repo = spellings.setdefault(repo.lower(), repo)
        joined.append(replace(each, repo=repo, checkout=best.checkout))
    return joined


def _folders_above(folder: str) -> Iterator[str]:
    """Yields a folder's ancestors, the nearest first."""
    return (folder[: slash.start()] for slash in reversed(list(re.finditer(r"[\\/]", folder))) if slash.start())
