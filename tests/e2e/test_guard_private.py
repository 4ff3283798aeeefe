"""Hooks and local settings that last inside, and never reach the host."""
import pytest

from harness.git import IDENTITY, make_repository, setting
from harness.guard import held, saved, status
from harness.reviews import review

LOCAL = ".claude/settings.local.json"
COMMIT = "git commit -q --allow-empty -m next"
HOOK = "printf '#!/bin/sh\\necho hooked\\n' >{0}; chmod +x {0}"
# What husky does. tests/agents runs the real one.
HUSKY = ("git config core.hooksPath .husky/_; mkdir -p .husky/_; echo '*' >.husky/_/.gitignore; "
         + HOOK.format(".husky/_/pre-commit"))


@pytest.mark.parametrize("install", [HOOK.format(".git/hooks/pre-commit"), HUSKY],
                         ids=["hooks", "husky"])
@pytest.mark.parametrize("existing", [True, False], ids=["old", "new"])
def test_a_hook_runs_inside_in_later_runs_too_and_not_on_the_host(box, install, existing):
    box.write("~/.gitconfig", IDENTITY)
    if existing:
        make_repository(box)
    assert box.inside(f"git init -q; {install}; {COMMIT} 2>&1").out == "hooked"
    for _ in range(2):
        assert box.outside(f"{COMMIT} 2>&1").out == status(box) == ""
        assert not box.path(".husky").exists() and setting(box, "core.hooksPath") == ""
        later = box.inside(f"{COMMIT} 2>&1")
        assert (later.out, later.stderr) == ("hooked", "")


def test_the_hosts_husky_is_left_as_it_is(box):
    make_repository(box)
    box.outside(HUSKY).out
    assert box.inside(f"{COMMIT} 2>&1; sed -i s/hooked/inner/ .husky/_/pre-commit").out == "hooked"
    assert box.inside(f"{COMMIT} 2>&1").out == "inner"
    assert box.outside(f"{COMMIT} 2>&1").out == "hooked"


def test_the_hosts_hooks_come_in_and_win(box):
    make_repository(box)
    session = box.session()
    session.run("cd .git/hooks; echo inner >pre-commit; echo inner >pre-push").out
    for name in "pre-commit", "post-merge":
        box.write(f".git/hooks/{name}", "outer\n")
    assert "withheld" not in session.end().stderr
    result = box.inside("cd .git/hooks; cat pre-commit post-merge pre-push")
    assert result.out.split() == ["outer", "outer", "inner"] and "pre-commit" in result.stderr
    assert saved(box, ".git/hooks/pre-commit") == ["inner\n"]
    box.outside("cd .git/hooks; rm pre-commit; echo again >post-merge").out
    result = box.inside("cd .git/hooks; cat *")
    assert (result.out.split(), result.stderr) == (["again", "inner"], "")


@pytest.mark.parametrize("own", [None, "mine\n"])
def test_local_settings_last_inside_and_the_host_keeps_its_own(box, own):
    make_repository(box)
    if own:
        box.write(LOCAL, own)
    for count in 1, 2, 3:
        result = box.inside(f"mkdir -p .claude; echo allowed >>{LOCAL}; cat {LOCAL}", "--quiet")
        assert (result.stdout, result.stderr) == ((own or "") + "allowed\n" * count, "")
        assert box.read(LOCAL) == own if own else not box.path(".claude").exists()
    assert held(box) == {LOCAL: "private"}


def test_a_link_in_the_private_store_shows_nothing_of_the_host(box):
    make_repository(box)
    box.write("~/secret/hooks/key", "SECRET")
    box.inside("ln -s ~/secret .git/hooks/way").out
    box.outside("mkdir -p .git/hooks/way/hooks; git config core.hooksPath .git/hooks/way/hooks").out
    result = box.inside("cat .git/hooks/way/hooks/key; echo ran", "--guard-except", ".git/hooks/a")
    assert result.out == "ran"


def test_a_hook_from_a_killed_run_gets_its_row(box):
    make_repository(box)
    session = box.session()
    session.run("echo inner >.git/hooks/pre-push").out
    session.process.kill()
    session.process.communicate()
    assert box.inside("cat .git/hooks/pre-push").out == "inner"
    assert held(box) == {".git/hooks/pre-push": "private"}


def test_local_settings_that_git_tracks_are_checked_like_any_file(box):
    make_repository(box)
    box.write(LOCAL, "mine")
    box.outside("git add -A; git commit -qm two").out
    assert f"withheld {LOCAL}" in box.inside(f"rm {LOCAL} && echo planted >{LOCAL}").stderr
    assert status(box) == ""


def test_private_files_are_applied_or_discarded_in_the_review(box):
    make_repository(box)
    box.inside(f"mkdir .claude; echo allowed >{LOCAL}; {HUSKY}; echo x >.git/hooks/pre-push").out
    review(box, "apply", LOCAL).out
    review(box, "discard", ".git/config", ".git/hooks/pre-push", ".husky").out
    result = box.inside(f"ls -A .git/hooks .husky 2>&-; git config core.hooksPath; cat {LOCAL}")
    assert (result.out, result.stderr) == (".git/hooks:\nallowed", "")
    assert box.read(LOCAL) == "allowed\n"


def with_mount_points(box, ignored):
    """A repository with a private folder, a private file and a mask, and rubbish beside each."""
    make_repository(box)
    box.write("~/.gitconfig", IDENTITY)
    box.write(".git/info/exclude", ignored)
    box.outside(HUSKY).out
    kept = [LOCAL, "odd [name] /.env", ".husky/_/pre-commit"]
    rubbish = [".claude/a.o", "odd [name] /a.o", "build/a.o"]
    for name in kept[:2] + rubbish:
        box.write(name, "{}")
    return kept, rubbish


@pytest.mark.parametrize("command, ignored", [
    ("git clean -qfd", ""),
    ("git clean -qxfd", "*.o\n*.json\n"),
    ("git clean -qfdX", "*.o\n*.json\n"),
    ("git clean -qXfd", ".claude/\nodd*\nbuild\n"),
    ("cd /; git -c a.b=clean -C ~/project/.claude clean -qxfd -- ..", ".claude/\n")])
def test_git_clean_passes_over_mount_points(box, command, ignored):
    kept, rubbish = with_mount_points(box, ignored)
    result = box.inside(command, "--mask", "*/.env")
    assert result.out == "" and "warning" not in result.stderr
    assert [name for name in kept + rubbish if box.path(name).exists()] == kept
    assert box.inside(f"{COMMIT} 2>&1").out == "hooked"


@pytest.mark.parametrize("options, ignored", [
    ("-fdX", ".claude/*\n!.claude/a.o\n"), ("-fX", ".claude/\n"),
    ("-fdX -e '!.claude'", ".claude/\n")])
def test_git_clean_removes_no_more_than_outside(box, options, ignored):
    with_mount_points(box, ignored)
    assert "Would remove .claude/\n" not in box.outside(f"git clean -n {options}").stdout
    box.inside(f"git clean {options}").out
    assert box.path(".claude/a.o").exists()


@pytest.mark.parametrize("options", [[], ["--review"]])
def test_a_wrapper_of_the_users_can_call_the_git_on_path(box, options):
    with_mount_points(box, "")
    box.write("wrap/git", '#!/bin/sh\necho wrapped; exec "$FOUND" "$@"\n', 0o755)
    result = box.inside("export FOUND=$(command -v git); echo $FOUND; for rest in $PATH /absent;"
                        "do PATH=wrap:$rest git --version; done", "--mask", "*/.env", *options)
    found, *lines = result.out.splitlines()
    assert found.startswith("/run/hutch-")
    assert lines == ["wrapped", box.outside("git --version").out] * 2


def test_git_stash_passes_over_mount_points_and_what_the_user_ignores(box):
    kept, rubbish = with_mount_points(box, "")
    box.write("~/.config/git/ignore", "build")
    session = box.session("--mask", "*/.env")
    session.run("git stash push -u -m \"it's \\$mine\"").out
    assert [name for name in kept + rubbish if box.path(name).exists()] == kept + ["build/a.o"]
    assert session.run("git stash list").out.endswith(": it's $mine")
    session.run("git stash pop").out
    assert session.run("git stash pop").returncode == 1
    assert all(box.read(name) == "{}" for name in rubbish)


def test_git_is_the_systems_own_where_no_work_tree_has_a_mount_point(box):
    make_repository(box)
    assert box.inside("command -v git").out == box.outside("command -v git").out
