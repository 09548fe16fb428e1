"""Lays out the demo's working folders as git would."""

import os
from pathlib import Path

_MAIN = "shop-api"
_WITH_REMOTE = (_MAIN, "docs-site", "mobile-app", "data-jobs")
WORKTREE, SUBFOLDER = f"{_MAIN}-gift-cards", f"{_MAIN}/payments"


def folder_of(home: str, project: str) -> str:
    return os.path.join(home, "work", *project.split("/"))


def make_repos(home: str) -> None:
    """Writes the few git files that are needed to find each folder's repo."""
    for name in _WITH_REMOTE:
        git = Path(folder_of(home, name), ".git")
        git.mkdir(parents=True)
        (git / "config").write_text(f'[remote "origin"]\nurl = git@example.com:acme/{name}.git\n', encoding="utf-8")
    for name in (WORKTREE, SUBFOLDER):
        os.makedirs(folder_of(home, name))
    link = os.path.join(folder_of(home, _MAIN), ".git", "worktrees", WORKTREE)
    Path(folder_of(home, WORKTREE), ".git").write_text(f"gitdir: {link}\n", encoding="utf-8")
