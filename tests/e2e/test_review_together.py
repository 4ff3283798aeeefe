"""Changes that belong together, merging without git, and undo."""
import os

import pytest

from harness import machine
from harness.reviews import both, change, pending, review, tree

TEXT = "".join(f"line {number}\n" for number in range(1, 41))


@pytest.fixture(autouse=True)
def files(box):
    box.write("old", TEXT)
    box.write("src/a", "the first\n")
    box.write("src/b", "the second\n")


@pytest.mark.parametrize("inside", ["mv old new", "mv old new; echo more >> new",
                                    "mv old new; mv src/a old"])
def test_the_old_name_stays_until_the_new_one_arrives(box, inside):
    before = tree(box.project)
    both(box, inside, "echo mine > new", "after")
    assert review(box, "apply").returncode == 1
    review(box, "discard").out
    assert tree(box.project) == {**before, "new": ("0o100644", b"mine\n")}


def test_either_name_stands_for_the_rename(box):
    change(box, "mv old new; mv src lib")
    review(box, "apply", "old").out
    review(box, "discard", "lib/a").out
    review(box, "apply").out
    assert sorted(tree(box.project)) == ["lib", "lib/b", "new", "src", "src/a"]


@pytest.mark.parametrize("inside, outside", [
    ("rm old; mkdir old; echo x > old/x", "echo mine > old"),
    ("rm -r src; echo x > src", "echo mine > src/b"),
    ("mv old new", "echo mine >> old")])
def test_no_half_goes_without_the_other(box, inside, outside):
    both(box, inside, outside, "after")
    before = tree(box.project)
    assert review(box, "apply").returncode == 1
    assert tree(box.project) == before


def test_a_full_disk_takes_neither_half(box):
    machine.mount("tmpfs", box.project, "tmpfs",
                  options=f"size=1m,uid={machine.UID},gid={machine.UID}")
    box.write("old", TEXT)
    before = tree(box.project)
    change(box, "rm old; mkdir old; echo x > old/x; head -c 2000000 /dev/urandom > old/y")
    assert "No space left" in review(box, "apply").stderr
    assert tree(box.project) == before


def test_a_change_after_the_run_is_merged_without_a_repository(box):
    both(box, "sed -i 's/line 2$/inside/' old; echo inside > src/a",
         "sed -i 's/line 35/outside/' old; echo outside > src/a", "after")
    assert review(box, "apply").returncode == 1
    assert box.read("old") == TEXT.replace("line 2\n", "inside\n").replace("line 35", "outside")
    assert box.read("src/a") == "outside\n" and pending(box) == {"src/a": "modified conflict"}


def test_undo_restores_every_kind_of_change(box):
    before = tree(box.project)
    change(box, "rm -r src; echo x > src; rm old; mkdir -p old/deep; ln -s .. old/deep/link")
    waiting = pending(box)
    review(box, "apply").out
    after = tree(box.project)
    review(box, "apply").out
    review(box, "undo").out
    assert tree(box.project) == before and pending(box) == waiting
    review(box, "apply").out
    assert tree(box.project) == after


def test_undo_brings_back_what_force_replaced_and_refuses_what_changed_since(box):
    both(box, "echo inside | tee new src/a src/b > old", "echo mine > old", "after")
    review(box, "apply", "--force", ".").out
    box.outside("echo later > new; rm src/a").out
    change(box, "echo again > src/b")
    result = review(box, "undo")
    assert result.returncode == 1 and "new is not undone: it has changed since" in result.stderr
    assert "src/b is not undone: a later run changed it" in result.stderr
    assert (box.read("old"), box.read("new")) == ("mine\n", "later\n")
    assert os.listdir(box.path("src")) == ["b"]
    assert pending(box) == {"old": "modified", "src/b": "modified"}


def test_files_of_another_group_get_a_warning_before_the_run(box):
    os.chown(box.path("src/b"), machine.UID, 4343)
    result = box.inside("echo x >> src/b", "--review", extra_groups=[4343])
    warning, failure = result.stderr.splitlines()[:2]
    assert "src/b has the group 4343" in warning and "Value too large" in failure
    box.outside("chgrp -R 4242 .").out
    assert "group" not in box.inside("echo x >> src/b", "--review", extra_groups=[4343]).stderr


@pytest.mark.parametrize("owner, group, cause", [(machine.UID, 4343, "has the group 4343"),
                                                 (0, 0, "is another user's")])
def test_so_do_other_files_that_the_user_can_change_only_outside(box, owner, group, cause):
    os.chown(box.write("src/b", mode=0o666), owner, group)
    box.outside("echo x >> src/b").out
    warning, failure = box.inside("echo x >> src/b", "--review").stderr.splitlines()[:2]
    assert f"src/b {cause}" in warning and "Value too large" in failure
