"""The guard together with --nested and --review."""
import pytest

from harness.box import wait_for
from harness.git import add_worktree, make_repository, setting
from harness.guard import saved

HOOK = "printf '#!/bin/sh\\ntouch ~/ran\\n' >{0}; chmod +x {0}"


def test_under_nested_the_hosts_side_of_a_cover_is_checked(box):
    """The guard cannot tell who replaced a file, so the test does it from the host."""
    make_repository(box)
    box.write(".git/hooks/pre-push", "mine", 0o750)
    box.link(".git/hooks/post-merge", "pre-push")
    box.write(".claude/settings.local.json", "mine")
    session = box.session("--nested")
    session.run("git remote add inner https://example.com/a").out
    box.outside("rm .git/hooks/pre-push; echo planted >.claude/settings.local.json; "
                + HOOK.format(".git/hooks/pre-commit")
                + "; git config core.fsmonitor 'touch ~/ran'; git config user.name Outer").out
    wait_for(lambda: session.run("test -L .git/config").returncode == 0)
    errors = session.end().stderr
    box.outside("git status && git commit -q --allow-empty -m two").out
    assert not box.path("~/ran").exists()
    assert box.read(".claude/settings.local.json") == box.read(".git/hooks/post-merge") == "mine"
    assert box.path(".git/hooks/pre-push").stat().st_mode & 0o777 == 0o750
    assert (setting(box, "user.name"), box.outside("git remote").out) == ("Outer", "inner")
    for words in ".git/hooks/pre-commit", ".claude/settings.local.json", "core.fsmonitor":
        assert words in errors
    assert len(saved(box, ".git/hooks/pre-commit")) == 1


def test_under_nested_ordinary_work_is_quiet(box):
    make_repository(box)
    linked = add_worktree(box)
    session = box.session("--nested")
    session.run("bwrap --dev-bind / / git remote add inner https://example.com/a").out
    box.outside("git config user.name Outer").out
    wait_for(lambda: session.run("bwrap --dev-bind / / test -L .git/config").returncode == 0)
    box.outside("git commit -q --allow-empty -m two", cwd=linked).out
    assert session.end().stderr == ""
    assert box.outside("git remote; git log -1 --format=%s", cwd=linked).out == "inner\ntwo"


def test_a_file_too_large_to_copy_is_only_named(box):
    box.outside("mkdir -p .claude/hooks; truncate -s 1G .claude/hooks/large").out
    result = box.inside("echo planted >.claude/hooks/large", "--nested")
    assert ".claude/hooks/large changed, and the guard has no copy" in result.stderr
    assert box.read(".claude/hooks/large") == "planted\n"


def test_under_review_the_hooks_that_the_settings_name_wait_too(box):
    make_repository(box)
    box.outside("git config core.hooksPath scripts").out
    box.inside("mkdir scripts; echo two >file; " + HOOK.format("scripts/pre-commit"),
               "--review").out
    box.hutch("review", "apply")
    assert box.read("file") == "two\n" and not box.path("scripts/pre-commit").exists()


def test_under_review_guarded_files_wait_to_be_named(box):
    make_repository(box)
    before = box.read(".git/config")
    result = box.inside("set -e; echo two >file; git commit -qam two; git branch config;"
                        " git config core.fsmonitor 'touch ~/ran'; echo {} >.mcp.json; "
                        + HOOK.format(".git/hooks/pre-commit")
                        + "; git init -q inner; " + HOOK.format("inner/.git/hooks/pre-commit"),
                        "--review")
    assert result.returncode == 0 and "guard" not in result.stderr
    assert (box.read(".git/config"), box.read("file")) == (before, "one\n")
    box.hutch("review", "apply")
    assert box.outside("git log -1 --format=%s config").out == "two"
    box.outside("git commit -q --allow-empty -m three; git -C inner commit --allow-empty -m one")
    assert not box.path("~/ran").exists() and not box.path(".mcp.json").exists()
    box.hutch("review", "apply", ".git/hooks/pre-commit").out
    box.outside("git commit -q --allow-empty -m four").out
    assert box.path("~/ran").exists()


@pytest.mark.parametrize("apply", [False, True])
def test_under_review_a_linked_worktree_commits_to_the_overlay(box, apply):
    make_repository(box)
    linked = add_worktree(box)
    box.inside("set -e; echo two >file; git commit -qam two; git config core.fsmonitor"
               f" 'touch ~/ran'; ({HOOK.format('~/project/.git/hooks/pre-commit')}) || true",
               "--review", cwd=linked).out
    if apply:
        box.hutch("review", "apply", cwd=linked)
    assert box.outside("git log -1 --format=%s", cwd=linked).out == ("two" if apply else "one")
    box.outside("git commit -q --allow-empty -m three", cwd=linked).out
    assert not box.path("~/ran").exists()
