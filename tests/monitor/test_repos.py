"""A repo is a git repository with all its worktrees, subfolders and clones."""

import builtins
import os
import shutil
import subprocess

import pytest

from aiusagebar.model.remotes import remote_key
from aiusagebar.model.time import HOUR
from tests.support.logs import ClaudeLog, CodexLog

SHOP = "github.com/acme/shop"


def work_in(home, *folders):
    for folder in folders:
        home.sessions = getattr(home, "sessions", 0) + 1
        ClaudeLog(home, f"s{home.sessions}", cwd=str(folder)).reply(home.now - HOUR, output=1)


def rows(home, by="repo", *arguments):
    return {row["key"]: row["calls"] for row in home.json("report", "--by", by, *arguments)["rows"]}


def checkout(home, name, remote=None):
    home.write(
        f"{name}/.git/config", f'[core]\n\tbare = false\n[remote "origin"]\n\turl = {remote}\n' if remote else ""
    )
    return home.path / name


def worktree(home, name, main):
    home.write(f"{name}/.git", f"gitdir: {main}/.git/worktrees/w\n")
    return home.path / name


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ("https://github.com/acme/shop.git", SHOP),
        ("https://me:s3cr@t/x@GitHub.com:443/acme/shop/", SHOP),
        ("https://github.com/acme/shop?access_token=s3cret", SHOP),
        ("git@github.com:acme/shop.git", SHOP),
        ("ssh://git@github.com:22/acme/shop", SHOP),
        ("https://gitlab.example/group/sub/shop.git", "gitlab.example/group/sub/shop"),
        ("/srv/git/shop.git", None),
        ("file:///srv/git/shop.git", None),
        ("C:\\git\\shop", None),
        ("../shop", None),
        ("https://me:s3cret@github.com", None),
        ("https://" + "a@" * 5000, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_remotes_key_is_host_owner_and_name_and_never_a_credential(address, key):
    assert remote_key(address) == key


@pytest.mark.skipif(not shutil.which("git"), reason="git makes the checkouts")
def test_what_real_git_makes_is_one_repo(home):
    def git(*arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
        subprocess.run(command, cwd=home.path, env=home.environ, check=True, capture_output=True)

    git("init", "shop")
    git("-C", "shop", "commit", "--allow-empty", "-m", "Start")
    git("-C", "shop", "remote", "add", "backup", "https://example.com/other/name")
    git("-C", "shop", "remote", "add", "origin", "https://me:s3cret@github.com/acme/shop.git")
    git("-C", "shop", "worktree", "add", "../elsewhere")
    git("clone", "shop", "local-clone")
    git("init", "second")
    git("-C", "second", "remote", "add", "upstream", "git@github.com:Acme/Shop.git")
    (home.path / "shop/src").mkdir()
    work_in(home, *(home.path / name for name in ("shop", "shop/src", "elsewhere", "local-clone", "second")))
    assert [(key.lower(), calls) for key, calls in rows(home).items()] == [(SHOP, 5)]
    assert len(rows(home, "project")) == 5
    assert not any(b"s3cret" in file.read_bytes() for file in (home.path / ".aiusagebar").rglob("*.sqlite*"))


def test_a_mirror_that_is_added_to_origin_does_not_take_over_the_key(home):
    folder = checkout(home, "shop", "git@github.com:acme/shop.git\n\turl = git@gitlab.com:me/mirror.git")
    ClaudeLog(home, cwd=str(folder)).reply(home.now - HOUR, output=1)
    assert rows(home) == {SHOP: 1}


def test_with_no_remote_it_is_the_main_checkout_and_outside_git_the_folder(home):
    one, other = checkout(home, "a/shop"), checkout(home, "b/shop")
    checkout(home, ".", "git@github.com:me/dotfiles")
    (home.path / "notes").mkdir()
    work_in(home, one, worktree(home, "w", one), one / ".claude/worktrees/gone", other, home.path / "notes")
    assert rows(home) == {str(one): 3, str(other): 1, str(home.path / "notes"): 1}
    result = home.run("report", "--repo", "shop")
    assert result.code == 1 and str(one) in result.err and str(other) in result.err
    assert rows(home, "repo", "--repo", "b/shop") == {str(other): 1}


def test_a_deleted_worktree_keeps_its_repo_and_follows_a_remote_that_is_added_later(home):
    main = checkout(home, "shop")
    work_in(home, tree := worktree(home, "tree", main))
    assert rows(home) == {str(main): 1}
    shutil.rmtree(tree)
    work_in(home, tree)
    home.run("reset")
    assert rows(home) == {str(main): 2}
    work_in(home, checkout(home, "shop", "git@github.com:acme/shop"))
    assert rows(home) == {SHOP: 3}


@pytest.mark.parametrize("is_new_clone", [True, False])
def test_a_renamed_repo_takes_its_past_along_but_a_new_clone_in_its_folder_does_not(home, is_new_clone):
    folder, other = checkout(home, "app", "git@github.com:acme/shop"), "github.com/client/app"
    ClaudeLog(home, "old", cwd=str(folder)).reply(home.now - 9 * HOUR, output=1)
    assert rows(home) == {SHOP: 1}
    checkout(home, "app", "git@github.com:client/app")
    made_at = (home.now - (5 if is_new_clone else 20) * HOUR) / 1000
    os.utime(home.write("app/.git/description", ""), (made_at, made_at))
    work_in(home, folder)
    for _ in range(2):
        assert rows(home) == ({SHOP: 1, other: 1} if is_new_clone else {other: 2})
        assert rows(home, "project") == {str(folder): 2} and list(rows(home, "repo", "--repo", folder)) == [other]
        home.run("reset")


def test_folders_that_are_not_here_go_by_the_logs_and_the_paths_shape(home):
    log = CodexLog(home, home.now - HOUR, cwd="/srv/shop", git={"repository_url": "https://t0ken@github.com/acme/shop"})
    log.prompt(home.now - HOUR).finish(home.now - HOUR, output=1)
    work_in(home, "/srv/shop/api", "/srv/shop/.claude/worktrees/a", "/srv/shopping", "D:\\blog\\.claude\\worktrees\\b")
    assert rows(home) == {SHOP: 3, "/srv/shopping": 1, "D:\\blog": 1}


def test_one_windows_folder_is_one_project_however_it_is_spelt_but_posix_keeps_its_case(home):
    work_in(home, "C:\\work\\shop")
    home.run("report")
    work_in(home, "c:\\Work\\Shop\\", "c:/work/shop", "\\\\?\\C:\\work\\shop", "/work/shop", "/work/Shop")
    assert rows(home, "project") == rows(home) == {"C:\\work\\shop": 4, "/work/shop": 1, "/work/Shop": 1}
    assert {row["folder"] for row in home.json("agents")["sessions"]} == {"C:\\work\\shop", "/work/shop", "/work/Shop"}


@pytest.mark.parametrize(
    "config",
    [
        '\ufeff[remote "origin"]\r\n\turl = "git@github.com:acme/shop.git" # mine\r\n',
        '[alias]\n  lg = log --format="%h %s"\n  bare\n[Remote "origin"]\n\tURL=https://github.com/acme/shop\n a = b',
    ],
)
def test_a_config_as_people_edit_it_gives_the_same_key(home, config):
    home.write("shop/.git/config", config)
    work_in(home, home.path / "shop")
    assert rows(home) == {SHOP: 1}


@pytest.mark.parametrize("content", [b"", b"\xff\x00garbage", b"gitdir: ", b"gitdir: /nowhere/at/all"])
def test_git_files_that_make_no_sense_leave_the_folder_as_its_own_repo(home, content):
    home.write("a/.git", content)
    home.write("b/.git/config", content)
    work_in(home, home.path / "a", home.path / "b", "/no\x00such")
    assert rows(home) == {str(home.path / "a"): 1, str(home.path / "b"): 1, "/no\x00such": 1}


def test_on_a_mac_nothing_under_a_protected_folder_is_touched_until_the_user_allows_it(home, monkeypatch):
    home.platform, touched = "darwin", []
    main = checkout(home, "Documents/shop", "git@github.com:acme/shop")
    (home.path / "link").symlink_to(main)
    work_in(
        home, main, main / ".claude/worktrees/a", worktree(home, "tree", main), home.path / "link", "/Volumes/nas/x"
    )

    def watch(real):
        return lambda path, *rest, **options: touched.append(str(path)) or real(path, *rest, **options)

    with monkeypatch.context() as patch:
        for owner, name in ((os, "stat"), (os, "lstat"), (os, "open"), (os, "readlink"), (builtins, "open")):
            patch.setattr(owner, name, watch(getattr(owner, name)))
        assert rows(home) == {str(main): 3, str(home.path / "link"): 1, "/Volumes/nas/x": 1}
    assert str(home.path / "tree/.git") in touched
    assert not [path for path in touched if "/Documents" in path or "/Volumes" in path or "/link/" in path]
    home.run("config", "set", "look_in_protected_folders", "true")
    assert rows(home) == {SHOP: 4, "/Volumes/nas/x": 1}


def test_a_repo_is_named_by_its_key_its_last_part_its_address_or_any_path_in_it(home, monkeypatch):
    main = checkout(home, "code/store", "git@github.com:acme/shop")
    (main / "deep/down").mkdir(parents=True)
    work_in(home, main, "/other")
    monkeypatch.chdir(main / "deep")
    for typed in (SHOP, "SHOP", "acme/shop", "https://github.com/acme/shop.git", main, "~/code/store/", ".", "down"):
        assert rows(home, "repo", "--repo", typed) == {SHOP: 1}, typed
    result = home.run("report", "--repo", "https://me:s3cret@github.com/acme/shpo")
    assert (result.code, f"Nearest: {SHOP}" in result.err, "s3cret" in result.err) == (1, True, False)
