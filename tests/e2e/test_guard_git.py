"""Ordinary work with git under the guard, inside and on the host meanwhile."""
import os
import signal

import pytest

from harness.box import wait_for
from harness.git import IDENTITY, Forge, add_submodule, add_worktree, make_repository, setting


@pytest.fixture
def forge(box, internet):
    return Forge(box, internet)


def quietly(box, script, *options, **more):
    """Runs a script that must succeed without a word from hutch."""
    result = box.inside(f"set -e; {script}", *options, **more)
    assert "hutch:" not in result.stderr
    return result.out


def tree(box):
    return sorted(str(path) for path in box.project.rglob("*"))


def test_commit_stash_rebase_and_gc(box):
    make_repository(box)
    quietly(box, """
        git switch -qc topic; echo a >a; git add -A; git commit -qm a
        git switch -q main; echo b >b; git add -A; git commit -qm b
        echo c >c; git stash -qu; test ! -e c; git rebase -q main topic; git stash pop -q
        git gc -q; git init -q""")
    assert box.outside("git log --format=%s; git status --short").out == "a\nb\none\n?? c"


def test_remotes_and_tracking_are_there_afterwards(box, forge):
    make_repository(box)
    box.outside("git branch theirs; git config alias.mine status; echo '# mine' >>.git/config").out
    before, url = box.read(".git/config"), forge.create("a", box.project)
    box.outside("git branch -D theirs").out
    quietly(box, f"git remote add origin {url}; git fetch -q; git switch -qc topic;"
                 " git push -qu origin topic; git switch -q theirs", *forge.options)
    assert box.outside("git rev-parse --abbrev-ref topic@{u} theirs@{u}").out == \
        "origin/topic\norigin/theirs"
    assert box.outside("git pull -q && git remote get-url origin").out == url
    quietly(box, "git remote rename origin up; git branch -m topic other")
    assert setting(box, "branch.other.remote") == "up"
    quietly(box, "git remote remove up")
    assert box.read(".git/config") == before


@pytest.mark.parametrize("start", [
    "git init -q; git remote add origin URL; git pull -q origin main; git branch -qu origin/main",
    "git clone -q URL ."])
def test_a_new_repository_keeps_its_remote(box, forge, start):
    url = forge.create("a", make_repository(box, "~/source"))
    quietly(box, start.replace("URL", url), *forge.options)
    assert box.outside("git rev-parse --abbrev-ref @{u}; git status --short").out == "origin/main"


def test_submodules_are_added_updated_and_removed(box, forge):
    make_repository(box)
    url = forge.create("lib", make_repository(box, "~/source"))
    quietly(box, f"git submodule -q add {url} libs/one; git commit -qm add", *forge.options)
    assert box.outside("git -C libs/one rev-parse --abbrev-ref @{u}").out == "origin/main"
    assert setting(box, "submodule.libs/one.url") == url
    quietly(box, "git submodule -q deinit libs/one")
    assert os.listdir(box.path("libs/one")) == []
    quietly(box, "git submodule -q update --init", *forge.options)
    quietly(box, "git -C libs/one commit -q --allow-empty -m two; git mv libs/one libs/two;"
                 " git commit -qam move")
    assert box.outside("git -C libs/two log -1 --format=%s; git status --short").out == "two"
    quietly(box, "git rm -q libs/two; git commit -qm remove")
    assert box.outside("git submodule status; git status --short").out == ""


def test_worktrees_in_the_project_come_and_go(box):
    make_repository(box)
    quietly(box, "git worktree add -q trees/one; git -C trees/one commit -q --allow-empty -m two")
    assert box.outside("git -C trees/one log -1 --format=%s").out == "two"
    quietly(box, "git worktree remove trees/one")
    assert len(box.outside("git worktree list").out.splitlines()) == 1


def test_a_hidden_worktree_is_not_pruned(box):
    make_repository(box)
    linked = add_worktree(box)
    box.inside("git worktree prune")
    assert box.outside("git branch --show-current", cwd=linked).out == "linked"
    box.inside("git worktree prune", "--no-guard").out
    assert box.outside("git status", cwd=linked).returncode == 128


def test_tracking_from_a_linked_worktree_lasts(box, forge):
    make_repository(box)
    quietly(box, f"git remote add origin {forge.create('a')}; git push -qu origin linked",
            *forge.options, cwd=add_worktree(box))
    assert setting(box, "branch.linked.remote") == "origin"


def test_a_sparse_checkout_lasts(box):
    make_repository(box)
    quietly(box, "git sparse-checkout set a")
    quietly(box, "git sparse-checkout add b")
    assert box.outside("git sparse-checkout list").out == "a\nb"


def test_the_users_hooks_run_inside_and_stay(box):
    make_repository(box)
    add_submodule(box)
    make_repository(box, "deep/own")
    box.outside("git -C deep/own config alias.mine status").out
    hooks = [".git/hooks/pre-commit", ".git/modules/sub/hooks/pre-commit",
             "deep/own/.git/hooks/pre-commit"]
    for name in hooks:
        box.write(name, "#!/bin/sh\necho checked >>/tmp/log\n", 0o755)
    box.outside("sleep 0.1").out
    assert quietly(box, "for at in . sub deep/own; do git -C $at commit -q --allow-empty -m two;"
                        " done; sleep 0.2; wc -l </tmp/log") == "3"
    assert all(box.path(name).exists() for name in hooks)
    assert setting(box, "alias.mine", cwd="deep/own") == "status"


def test_a_dropped_key_is_named_and_its_file_kept(box):
    make_repository(box)
    result = box.inside("git config core.pager mine; git config user.name New; git config"
                        " url.https://me:SECRET@example.com/.insteadOf x; git config core.pager",
                        "--quiet")
    assert result.out == "mine"
    assert "dropped the change to core.pager, url.https://***@example.com/" in result.stderr
    assert "SECRET" not in result.stderr
    assert (setting(box, "core.pager"), setting(box, "user.name")) == ("", "New")
    copy = result.stderr.split("version is ")[1].rstrip(")\n")
    assert box.run("git", "config", "-f", copy, "core.pager").out == "mine"


def test_a_remote_that_leads_elsewhere_is_pointed_out(box):
    make_repository(box)
    box.outside("git remote add origin https://example.com/a").out
    result = box.inside("git remote set-url origin https://other.example/a")
    assert "remote.origin.url in .git/config now leads elsewhere" in result.stderr


@pytest.mark.parametrize("script", [
    "echo '[broken' >>.git/config", "printf '\\0' >>.git/config", "truncate -s 50M .git/config",
    "real=$(readlink -f .git/config); rm $real; mkfifo $real",
    "git config user.name New; touch .git/config.lock"])
def test_a_spoilt_config_leaves_the_hosts_alone(box, script):
    make_repository(box)
    before = box.read(".git/config")
    result = box.inside(script)
    assert result.returncode == 0 and "dropped every change to .git/config" in result.stderr
    assert box.read(".git/config") == before


@pytest.mark.parametrize("killed", [False, True], ids=["exit", "SIGKILL"])
def test_no_stub_and_no_lock_show_on_the_host(box, killed):
    make_repository(box)
    box.write(".claude/settings.json", "{}")
    box.write(".env", "SECRET")
    box.outside("git add .claude; git commit -qm settings").out
    before = (tree(box), box.outside("git status --short --ignored").out)
    session = box.session("--mask", ".env")
    session.run("git config user.name New && git status").out
    assert (tree(box), box.outside("git status --short --ignored").out) == before
    if killed:
        session.process.kill()
        session.process.wait()
    else:
        session.end()
    assert (tree(box), box.outside("git status --short --ignored").out) == before
    box.outside("git config a.b c && git commit -q --allow-empty -m two").out


def test_the_hosts_git_config_is_kept_and_the_guard_holds(box):
    make_repository(box)
    session = box.session()
    session.run("git remote add inner https://example.com/a; git config user.name Inner").out
    box.outside("git config alias.mine status; git config user.name Outer").out
    wait_for(lambda: session.run("test -L .git/config").returncode == 0)
    session.run("git config core.pager planted; git config user.email inner@example.com").out
    errors = session.end().stderr
    assert [setting(box, key) for key in
            ("alias.mine", "user.name", "user.email", "remote.inner.url", "core.pager")] == \
        ["status", "Outer", "inner@example.com", "https://example.com/a", ""]
    assert "kept the host's change to user.name" in errors and "alias.mine" not in errors


def test_a_change_on_the_host_just_before_the_end_loses_neither_side(box):
    make_repository(box)
    session = box.session()
    session.run("git remote add inner https://example.com/a").out
    session.process.send_signal(signal.SIGSTOP)
    box.outside("git config alias.mine status").out
    session.process.stdin.write("touch ended; exit 0\n")
    session.process.stdin.flush()
    wait_for(box.path("ended").exists)
    session.process.send_signal(signal.SIGCONT)
    assert session.process.wait(60) == 0
    assert (box.outside("git remote").out, setting(box, "alias.mine")) == ("inner", "status")


def test_a_file_that_the_host_saves_is_kept_and_still_guarded(box):
    make_repository(box)
    for name in ".env", ".mcp.json":
        box.write(name, "old")
    session = box.session("--mask", ".env")
    box.outside("for name in .env .mcp.json; do echo new >saved; mv saved $name; done").out
    wait_for(lambda: session.run("test ! -s .env && test ! -w .mcp.json").returncode == 0)
    assert session.run("cat .env .mcp.json").out == "new"
    assert session.run("echo planted >.mcp.json").returncode != 0
    assert session.end().stderr == ""
    assert box.read(".env") == box.read(".mcp.json") == "new\n"


def test_two_sandboxes_both_leave_their_remotes(box):
    make_repository(box)
    sessions = {name: box.session() for name in ("one", "two")}
    for name, session in sessions.items():
        session.run(f"git remote add {name} https://example.com/{name}").out
    assert [session.end().stderr for session in sessions.values()] == ["", ""]
    assert box.outside("git remote").out == "one\ntwo"


@pytest.mark.parametrize("existing", [False, True], ids=["top", "gitlink"])
def test_a_new_repository_is_cleaned_while_the_command_runs(box, existing):
    box.write("~/.gitconfig", IDENTITY)
    folder = "inner" if existing else "."
    if existing:
        make_repository(box)
    session = box.session()
    session.run(f"git init -q {folder} && git -C {folder} commit -q --allow-empty -m one"
                " && git add -A").out
    session.run(f"cd {folder}; git config user.name Kept; git config core.pager planted;"
                " touch .git/hooks/pre-commit").out
    wait_for(lambda: not box.path(f"{folder}/.git/hooks/pre-commit").exists()
             and not setting(box, "core.pager", cwd=folder))
    assert setting(box, "user.name", cwd=folder) == "Kept"
    session.end()


def test_a_project_that_is_read_only_needs_no_guard(box):
    make_repository(box)
    plan = box.plan("--lockdown", "true")
    assert "guard" in plan["plugins"]
    assert [guard for guard in plan["guards"] if guard["by"] == "guard"] == []


def test_the_plan_does_not_grow_with_the_repository(box):
    make_repository(box)
    before = box.plan("true")["guards"]
    box.outside("for n in $(seq 50); do mkdir -p a/$n; touch a/$n/file; done; git add -A").out
    assert box.plan("true")["guards"] == before
