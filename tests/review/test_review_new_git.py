"""What only a recent git has: reftables, hooks in the configuration, and upkeep in the
background."""
import pytest

from harness.git import add_submodule, add_worktree, make_repository
from harness.reviews import STATE, both, change, git, healthy, review, rows, tree, use_new_git

COMMIT = "echo a >> file; git commit -qam inside"
REFS = "for-each-ref --format='%(refname:short):%(subject)' refs/heads refs/tags"


@pytest.fixture(autouse=True)
def reftable(box):
    use_new_git(box, "reftable")
    make_repository(box)
    assert git(box, "rev-parse --show-ref-format") == "reftable"


def test_a_hook_of_the_configuration_does_not_run(box):
    box.write("hook", "cat >/dev/null")
    git(box, "config hook.a=b.command 'sh ~/project/hook';"
             "git config hook.a=b.event reference-transaction")
    change(box, f"git switch -qc topic; {COMMIT}; echo 'cat >~/ran' > hook")
    review(box, "apply").out
    assert git(box, "log -1 --format=%s") == "inside" and not box.path("~/ran").exists()
    git(box, "tag v1")
    assert box.path("~/ran").exists()


def test_upkeep_ends_before_the_sandbox_does(box):
    assert "maintenance run --auto --quiet --no-detach" in \
        box.inside(f"export GIT_TRACE=1; {COMMIT}").stderr
    assert not list(box.path(".git").rglob("*.lock"))


@pytest.mark.parametrize("when", ["during", "after"])
def test_both_sides_change_refs_and_merge_their_tables(box, when):
    box.outside("git branch gone; echo old > file; git stash -qm old").out
    both(box, f"{COMMIT}; git branch -qD gone; git tag v1; echo new > file; git stash -qm new;"
              "git gc -q", "git commit -q --allow-empty -m outside; git tag v2; git gc -q", when)
    assert ["modified", "conflict", "-", "branch main"] in rows(box)
    assert "git merge hutch/main" in review(box, "apply").stderr
    assert git(box, REFS).split() == \
        ["hutch/main:inside", "main:outside", "v1:inside", "v2:outside"]
    assert git(box, "stash list --format=%gs").splitlines() == ["On main: new", "On main: old"]
    assert healthy(box) == "" and tree(box.path(STATE)) == {}


def test_a_later_run_sees_both_sides_and_undo_takes_it_back(box):
    both(box, f"git switch -qc a/b; {COMMIT}; echo new > file; git stash -q",
         "git tag v1; git branch a; git gc -q", "after")
    assert change(box, f"git {REFS}; git branch --show-current; git show stash:file").split() == \
        ["a/b:inside", "main:one", "v1:one", "a/b", "new"]
    git(box, "branch -m a c")
    review(box, "apply").out
    assert git(box, REFS).split() == ["a/b:inside", "c:one", "main:one", "v1:one"]
    assert git(box, "branch --show-current") == "a/b" and healthy(box) == ""
    review(box, "undo").out
    assert git(box, f"{REFS}; git stash list").split() == ["c:one", "main:one", "v1:one"]
    assert change(box, "git log -1 --format=%s") == "inside"


def test_submodules_and_worktrees(box):
    add_submodule(box)
    add_worktree(box, "old")
    change(box, f"git worktree add -q --detach new; git -C old switch -q --detach;"
                f"for d in sub old new; do (cd $d; echo $d >> file; {COMMIT}); done")
    assert change(box, "git -C old log -1 --format=%s") == "inside"
    review(box, "apply").out
    for folder in "sub", "old", "new":
        assert git(box, "show @:file", cwd=folder).split() == ["one", folder, "a"]
        assert healthy(box, cwd=folder) == ""


def test_a_run_that_only_looks_leaves_nothing(box):
    assert box.inside("git status -s; git gc -q", "--review").stderr == ""
    assert tree(box.path(STATE)) == {}


@pytest.mark.parametrize("spoil",
                         ["truncate -s 30 *.ref", "echo a >> tables.list", ": > tables.list"])
def test_a_damaged_table_deletes_no_ref(box, spoil):
    git(box, "branch other")
    box.inside(f"cd .git/reftable; {spoil}", "--review")
    review(box, "apply").refused("refs of", "cannot be read")
    assert git(box, REFS).split() == ["main:one", "other:one"]
    review(box, "discard").out
