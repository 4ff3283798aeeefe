"""`hutch review` in the less usual kinds of repository."""
import pytest

from harness.git import add_submodule, add_worktree, make_repository
from harness.reviews import both, change, git, healthy, pending, review, rows, tree, use_new_git

COMMIT = "echo a >> file; git commit -qam inside"


def subject(box, revision="HEAD", **options):
    return git(box, f"log -1 --format=%s {revision}", **options)


@pytest.mark.parametrize("setup", [
    "git init -q --object-format=sha256", "git init -q; git config core.splitIndex true",
    "git init -q; git config index.version 4; git config core.untrackedCache true"])
def test_other_formats(box, setup):
    box.outside(setup).out
    make_repository(box)
    both(box, f"{COMMIT}; echo b > new; git add new; git gc -q", "touch file; git status", "during")
    review(box, "apply").out
    assert subject(box) == "inside" and healthy(box) == "A  new"


def test_the_first_commit_of_an_empty_repository_and_its_undo(box):
    make_repository(box, "~/other")
    git(box, "init -q")
    change(box, "echo a > file; git add file; git commit -qm inside")
    review(box, "apply").out
    assert subject(box) == "inside" and healthy(box) == ""
    review(box, "undo").out
    assert git(box, "for-each-ref") == "" and healthy(box) == ""


def test_a_submodule_is_a_repository_too(box):
    make_repository(box)
    add_submodule(box)
    both(box, f"cd sub; {COMMIT}; git gc -q; cd ..; git commit -qam bump",
         "cd sub; git tag v1; git pack-refs --all; touch file; git status", "during")
    assert ["modified", "-", "-", "branch main of .git/modules/sub"] in rows(box)
    review(box, "apply").out
    assert (subject(box), subject(box, cwd="sub"), git(box, "tag", cwd="sub")) == \
        ("bump", "inside", "v1")
    assert healthy(box) == healthy(box, cwd="sub") == "" and pending(box) == {}


def test_a_submodule_is_not_moved_from_under_its_held_settings(box):
    make_repository(box)
    add_submodule(box)
    assert "Invalid cross-device link" in change(box, "! git mv sub moved 2>&1")
    assert pending(box) == {}


def test_a_new_submodule_works_while_its_settings_are_held(box):
    make_repository(box)
    source = make_repository(box, "~/source")
    change(box, f"git -c protocol.file.allow=always submodule -q add {source} sub;"
                "git commit -qm sub", "--map", source)
    assert len(rows(box)) < 12
    assert review(box, "apply").returncode == 1
    assert {path for path in pending(box)} == {".git/config", ".git/modules/sub/config"}
    assert healthy(box) == healthy(box, cwd="sub") == "" and subject(box, cwd="sub") == "one"


@pytest.mark.parametrize("conflict", [False, True])
def test_a_linked_worktree_as_the_project(box, conflict):
    main = make_repository(box)
    box.project = add_worktree(box)
    both(box, f"echo b > new; git add new; {COMMIT}",
         f"git -C {main} commit -q --allow-empty -m outside; git pack-refs --all;"
         + ("echo mine > file" if conflict else "touch file; git status"), "during")
    assert review(box, "apply").returncode == conflict
    assert subject(box) == ("one" if conflict else "inside") and subject(box, "main") == "outside"
    assert healthy(box) == ("M file" if conflict else "")


def test_a_worktree_is_added_and_removed(box):
    make_repository(box)
    change(box, f"git worktree add -q --detach wt; cd wt; {COMMIT}; echo b > new; git add new")
    review(box, "apply").out
    assert subject(box, cwd="wt") == "inside" and healthy(box, cwd="wt") == "A  new"
    change(box, "git worktree remove --force wt")
    review(box, "apply").out
    assert not box.path("wt").exists() and healthy(box) == ""
    assert "inside" in git(box, "log --all --format=%s")


def test_a_worktree_that_the_sandbox_cannot_see_is_left_alone(box):
    make_repository(box)
    linked = add_worktree(box)
    box.outside("echo b > new; git add new", cwd=linked).out
    change(box, f"rm -rf .git/worktrees; git switch -q linked; {COMMIT}")
    review(box, "apply")
    assert healthy(box, cwd=linked) == "A  new" and subject(box, cwd=linked) == "one"
    assert subject(box, "hutch/linked") == "inside"


def test_a_branch_that_the_host_has_checked_out_since_does_not_move(box):
    make_repository(box)
    git(box, "branch topic")
    both(box, f"git switch -q topic; {COMMIT}; git switch -q main", "git switch -q topic", "after")
    review(box, "apply").out
    assert (subject(box), subject(box, "hutch/topic"), healthy(box)) == ("one", "inside", "")


def test_a_detached_commit_gets_a_branch_if_head_stays(box):
    make_repository(box)
    both(box, f"git switch -q --detach; {COMMIT}", "git commit -q --allow-empty -m outside",
         "after")
    assert "git merge hutch/detached" in review(box, "apply").stderr
    assert subject(box, "hutch/detached") == "inside" and healthy(box) == ""


def test_names_that_cannot_both_exist(box):
    make_repository(box)
    git(box, "branch a")
    both(box, "git branch -m a a/b; git branch c/d", "git branch c; git branch hutch", "after")
    review(box, "apply").out
    assert git(box, "branch --format='%(refname:short)'").split() == \
        ["a/b", "c", "hutch", "hutch-c-d", "main"]


def test_a_merge_that_is_not_finished_can_be_finished_on_the_host(box):
    make_repository(box)
    change(box, f"git switch -qc topic; {COMMIT}; git switch -q main; echo b >> file;"
                "git commit -qam other; git merge topic || true; git branch -D topic")
    review(box, "apply").out
    assert healthy(box) == "UU file"
    git(box, "commit -qam merged")
    assert subject(box, "HEAD^2") == "inside"


def test_the_sandbox_builds_on_a_commit_that_the_host_made_meanwhile(box):
    make_repository(box)
    session = box.session("--review")
    box.outside("echo h >> file; git commit -qam outside").out
    session.run(COMMIT).out
    session.end()
    review(box, "apply").out
    assert git(box, "log --format=%s").split() == ["inside", "outside", "one"]
    assert healthy(box) == ""


def test_repositories_in_a_folder_of_them(box):
    for name in ["a", "deep/b"]:
        make_repository(box, name)
    both(box, f"for d in a deep/b; do (cd $d; {COMMIT}; git gc -q); done",
         "for d in a deep/b; do git -C $d tag v1; git -C $d pack-refs --all; done", "during")
    review(box, "apply").out
    for name in ["a", "deep/b"]:
        assert (subject(box, cwd=name), git(box, "tag", cwd=name), healthy(box, cwd=name)) == \
            ("inside", "v1", "")


def test_a_shallow_fetch_and_a_new_clone(box):
    source = make_repository(box, "~/source")
    box.outside("for n in 2 3; do echo $n > file; git commit -qam s$n; done", cwd=source).out
    make_repository(box)
    change(box, f"git fetch -q --depth 1 file://{source} main:theirs;"
                f"git clone -q --depth 1 file://{source} clone", "--map", source)
    review(box, "apply")
    assert git(box, "log --format=%s theirs") == git(box, "log --format=%s", cwd="clone") == "s3"
    assert healthy(box) == "?? clone/" and pending(box) == {"clone/.git/config": "added held"}


def test_a_new_repository_with_a_false_object_stays_out(box):
    make_repository(box, "~/other")
    change(box, "git init -q; echo a > a; git add a; mkdir .git/objects/00;"
                f"cp .git/objects/78/* .git/objects/00/{'1' * 38}")
    assert "did not pass the check" in review(box, "apply").stderr
    assert not box.path(".git").exists()


def test_a_deleted_repository_goes_only_by_name(box):
    make_repository(box)
    before = tree(box.project)
    change(box, "rm -rf .git")
    assert review(box, "apply").returncode == 1 and tree(box.project) == before
    review(box, "apply", ".git").out
    assert list(tree(box.project)) == ["file"]
    review(box, "undo").out
    assert tree(box.project) == before


def test_one_ref_is_applied_or_discarded_alone_and_a_replacement_is_held(box):
    make_repository(box)
    change(box, f"git branch a; git branch b; {COMMIT}; git replace HEAD~ HEAD")
    review(box, "apply", ".git/refs/heads/a").out
    review(box, "discard", ".git/refs/heads/b").out
    assert subject(box) == "one" and change(box, "git branch --list a b") == "a"
    assert "it is held back" in review(box, "apply").stderr
    assert git(box, "for-each-ref --format='%(refname:short)'").split() == ["a", "main"]
    assert subject(box) == "inside"


@pytest.mark.parametrize("new_git", [False, True])
def test_a_pull_in_a_partial_and_sparse_clone(box, new_git):
    if new_git:
        use_new_git(box)
    source = make_repository(box, "~/source")
    box.outside("mkdir in out; echo 1 | tee in/f > out/f; git add .; git commit -qm two;"
                "git config uploadpack.allowFilter true", cwd=source).out
    git(box, f"clone -q --filter=blob:none --sparse file://{source} .; git sparse-checkout set in")
    box.outside("for n in 2 3; do echo $n > in/f; echo out $n > out/f; git commit -qam s$n; done",
                cwd=source).out
    change(box, f"{COMMIT}; git pull -q --rebase", "--map", source)
    review(box, "apply").out
    assert git(box, "log -3 --format=%s").split() == ["inside", "s3", "s2"]
    assert box.read("in/f") == "3\n" and healthy(box) == ""
    git(box, "gc -q")
    assert git(box, "show @~2:out/f") == "out 2"


def test_lfs_files_come_with_their_commit_and_none_is_deleted(box):
    make_repository(box)
    box.outside("git lfs install; git lfs track '*.bin'; echo 1 > a.bin; git add .;"
                "git commit -qm lfs").out
    change(box, "rm -r .git/lfs; echo 2 > a.bin; git commit -qam inside")
    assert [row[3] for row in rows(box)][2:] == \
        [".git/lfs/objects/  (LFS: 1 file, 2 bytes)", "a.bin"]
    review(box, "apply", ".git/refs/heads/main").out
    assert pending(box) == {} and healthy(box) == ""
    assert git(box, "cat-file --filters @~:a.bin; git cat-file --filters @:a.bin") == "1\n2"


def test_a_new_repository_arrives_without_the_locks_that_were_left_in_it(box):
    make_repository(box, "~/other")
    change(box, "git init -q; echo a > file; git add file; git commit -qm inside;"
                "touch .git/index.lock")
    review(box, "apply", ".git", ".git/config", "file").out
    git(box, "commit -q --allow-empty -m outside")
    assert pending(box) == {}
