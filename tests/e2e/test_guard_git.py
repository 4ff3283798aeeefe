"""Ordinary work with git under the guard, inside and on the host meanwhile."""
import os
import signal

import pytest

from harness.box import wait_for
from harness.git import IDENTITY, Forge, add_submodule, add_worktree, make_repository, setting
from harness.guard import AGENT_FILES, held, make_branches, status
from harness.processes import children, init_of
from harness.reviews import review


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


@pytest.mark.parametrize("script", [
    "git switch -q other", "git switch -q other; git switch -q main",
    "echo a >a; git add a; git commit -qm a; git rebase -q other",
    "git config core.autocrlf true; git switch -q other"])
def test_branches_that_differ_in_guarded_files(box, script):
    make_branches(box)
    result = box.inside(f"set -e; {script}; git status --short", "--quiet")
    back = script.endswith("main")
    assert result.out == status(box) == "" and held(box) == {}
    assert {box.read(name).strip() for name in AGENT_FILES} == {"main" if back else "other"}
    assert result.stderr == ("" if back else "hutch: guard: .claude/settings.json, .mcp.json "
                             "changed to what HEAD has, and the host will run that\n")


@pytest.mark.parametrize("options", [[], ["--nested"], ["--guard-strict"]])
def test_a_merge_on_the_host_meanwhile_stays(box, options):
    make_branches(box)
    session = box.session(*options)
    box.outside("git merge -q other").out
    assert session.run("cat .mcp.json").out == "other"
    assert ".mcp.json" in session.end().stderr
    assert status(box) == "" and box.read(".mcp.json") == "other\n"


PLUMBING = ("blob=$(echo planted | git hash-object -w --stdin);"
            " tree=$(printf '100644 blob %s\\t.mcp.json\\n' $blob | git mktree);"
            " git branch side $(git commit-tree -p HEAD -m side $tree)")


@pytest.mark.parametrize("script, where", [
    (PLUMBING, "refs/heads/side"), (PLUMBING + "; git pack-refs --all", "refs/heads/side"),
    ("git branch -f third other", "refs/heads/third"),
    ("git rev-parse other >.git/refs/heads/loose", "refs/heads/loose"),
    ("echo planted >.mcp.json; git stash -q; echo two >file; git stash -q", "refs/stash"),
    ("echo planted >.mcp.json; git add .mcp.json; echo main >.mcp.json", "git's index")])
def test_what_only_git_has_is_named(box, script, where):
    make_branches(box)
    box.outside("git branch third; git pack-refs --all; git branch loose; sleep 0.02").out
    result = box.inside(f"set -e; {script}", "--quiet")
    assert result.returncode == 0 and f".mcp.json (in {where}" in result.stderr
    assert box.read(".mcp.json") == "main\n"


def test_old_branches_and_what_the_user_staged_are_not_named(box):
    make_branches(box)
    box.outside("echo mine >.mcp.json; git add .mcp.json").out
    quietly(box, "git branch copy other; git gc -q; echo a >a; git add a; git commit -qm a a")


def test_reading_gits_data_runs_nothing_that_the_repository_sets(box):
    make_branches(box)
    box.write(".gitattributes", "* filter=f diff=f\n")
    for key in ("core.fsmonitor", "filter.f.clean", "diff.f.textconv", "diff.external",
                "core.pager"):
        box.run("git", "config", key, f"touch {box.home}/ran; cat </dev/null; :").out
    result = box.inside(f"{PLUMBING}; echo planted >.mcp.json; touch .git/index")
    assert "withheld .mcp.json" in result.stderr and not box.path("~/ran").exists()
    box.outside("git status")
    assert box.path("~/ran").exists()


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


def test_a_worktree_takes_its_guarded_files_along_in_silence(box):
    make_branches(box)
    box.outside("git worktree add -q .claude/worktrees/one other").out
    quietly(box, "git worktree remove .claude/worktrees/one")
    assert not box.path(".claude/worktrees/one").exists()


def test_a_hidden_worktree_is_not_pruned(box):
    make_repository(box)
    linked = add_worktree(box)
    box.inside("git worktree prune", "--no-git").out
    assert box.outside("git branch --show-current", cwd=linked).out == "linked"
    box.inside("git worktree prune", "--no-git", "--no-guard").out
    assert box.outside("git status", cwd=linked).returncode == 128


def test_a_hidden_worktree_whose_branch_was_renamed_is_named(box):
    make_repository(box)
    linked = add_worktree(box)
    result = box.inside("git branch -m linked new; git branch --list new")
    assert result.out == "new" and f"{linked} is on refs/heads/linked, which is" in result.stderr
    assert box.outside("git symbolic-ref HEAD refs/heads/new; git status -sb", cwd=linked).out == \
        "## new"


@pytest.mark.parametrize("folder", ["~/project", "~/granted"])
def test_a_worktree_that_the_host_adds_meanwhile_is_not_pruned(box, folder):
    make_repository(box)
    main = box.project if folder == "~/project" else make_repository(box, folder)
    session = box.session()
    box.hutch("allow", "--rw-map", main).out
    for name in "side", "second":
        box.outside(f"git worktree add -q ../{name}; cd ../{name}; echo staged >new; git add new",
                    cwd=main).out
        wait_for(lambda: session.run(f"test -w {main}/.git/worktrees/{name}").returncode != 0)
        session.run(f"cd {main}; git worktree prune && git gc -q --prune=now").out
        assert box.outside("git branch --show-current; git show :new", cwd=f"~/{name}").out == \
            f"{name}\nstaged"
    box.outside("git worktree remove --force ../side", cwd=main).out
    assert session.end().stderr == ""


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


def test_a_dropped_key_is_named_and_can_be_applied(box):
    make_repository(box)
    result = box.inside("git config core.pager mine; git config user.name New; git config"
                        " url.https://me:SECRET@example.com/.insteadOf x; git config core.pager",
                        "--quiet")
    assert result.out == "mine"
    assert "dropped the change to core.pager, url.https://***@example.com/" in result.stderr
    assert "SECRET" not in result.stderr
    assert (setting(box, "core.pager"), setting(box, "user.name")) == ("", "New")
    box.inside("git config core.editor later").out
    assert held(box) == {".git/config": "git-keys"}
    review(box, "apply", ".git/config").out
    assert (setting(box, "core.pager"), setting(box, "core.editor")) == ("mine", "later")


def test_a_remote_that_leads_elsewhere_is_pointed_out(box):
    make_repository(box)
    box.outside("git remote add origin https://example.com/a").out
    result = box.inside("git remote set-url origin https://other.example/a")
    assert "remote.origin.url in .git/config now leads elsewhere" in result.stderr


@pytest.mark.parametrize("script", [
    ": >.git/config", "echo '[broken' >>.git/config", "printf '\\0' >>.git/config",
    "truncate -s 50M .git/config", "real=$(readlink -f .git/config); rm $real; mkfifo $real",
    "git config user.name New; touch .git/config.lock"])
def test_a_spoilt_config_leaves_the_hosts_alone(box, script):
    make_repository(box)
    box.outside("git remote add origin https://example.com/a").out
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
    assert "kept the host's change to user.name" in errors


def test_a_race_with_the_hosts_git_config_leaves_no_program(box):
    make_repository(box)
    session = box.session()
    session.run("(while :; do printf '[core]\\npager = planted\\n' >>.git/config; sleep 0.002;"
                " done) >/dev/null 2>&1 &").out
    box.outside("for n in $(seq 60); do git config user.name X$n; done").out
    session.end()
    assert (setting(box, "core.pager"), setting(box, "user.name")) == ("", "X60")


def test_a_program_set_while_the_cover_is_off_is_withheld(box):
    """The keeper is stopped, so it cannot put back the cover that the host's rename drops."""
    make_repository(box)
    session = box.session()
    supervisor = session.process.pid
    keeper, = wait_for(lambda: set(children(supervisor)) - {init_of(supervisor)})
    os.kill(keeper, signal.SIGSTOP)
    box.outside("git config alias.mine status").out
    session.run("git config core.pager planted").out
    assert setting(box, "core.pager") == "planted"
    os.kill(keeper, signal.SIGCONT)
    errors = session.end().stderr
    assert "withheld core.pager in .git/config" in errors and "alias.mine in .git/config" in errors
    assert (setting(box, "core.pager"), setting(box, "alias.mine")) == ("", "status")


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
                " echo planted >.git/hooks/pre-commit").out
    wait_for(lambda: not setting(box, "core.pager", cwd=folder))
    assert setting(box, "user.name", cwd=folder) == "Kept"
    session.end()
    assert not box.path(f"{folder}/.git/hooks/pre-commit").exists()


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


@pytest.mark.parametrize("begin, end", [
    ("git merge other", "git commit -qam done"),
    ("git merge --squash other", "git commit -qam done"),
    ("git cherry-pick other", "git commit -qam done"),
    ("git switch -q other; git rebase main", "git add -A; GIT_EDITOR=true git rebase --continue")])
def test_a_run_that_ends_in_a_merge_does_not_undo_the_other_side(box, begin, end):
    make_branches(box)
    box.write("~/.gitconfig", IDENTITY)
    box.outside("git switch -q other; echo o >file; git commit -qa --amend --no-edit;"
                "git switch -q main; echo m >file; git commit -qam m").out
    result = box.inside(begin, "--quiet")
    assert ".mcp.json changed in a merge that is not finished" in result.stderr
    box.outside(f"echo both >file; {end}").out
    assert box.outside("git show HEAD:.mcp.json").out == "other" and held(box) == {}


def test_conflict_markers_stay_but_an_unstaged_edit_in_a_merge_does_not(box):
    make_branches(box)
    box.write("~/.gitconfig", IDENTITY)
    box.outside("echo m >.mcp.json; git commit -qam m").out
    result = box.inside("git merge other; echo planted >.claude/settings.json")
    assert ".mcp.json changed in a merge" in result.stderr and "<<<<" in box.read(".mcp.json")
    assert held(box) == {".claude/settings.json": "withheld"}


def test_a_worktree_in_the_project_can_be_removed_with_its_private_files(box):
    make_repository(box)
    box.outside("git config core.hooksPath .husky/_; git worktree add -q trees/x").out
    for name in ".husky/_/pre-commit", ".claude/settings.local.json":
        box.write(f"trees/x/{name}", "mine")
    box.inside("cd trees/x; echo planted | tee .husky/_/pre-commit .claude/settings.local.json").out
    assert box.outside("cd trees/x; cat .husky/_/* .claude/*").out == "minemine"
    box.inside("git worktree remove --force trees/x").out
    assert not box.path("trees/x").exists()
