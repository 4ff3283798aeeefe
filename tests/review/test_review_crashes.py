"""An apply of commits, cut short at every step, is finished by the next."""
import os
import signal

import pytest

from harness import machine
from harness.git import make_repository
from harness.reviews import STATE, change, git, healthy, review, tree

WORK = ("echo s > file; git stash -q; git mv file moved; git commit -qm first;"
        "git switch -qc topic; echo a >> moved; git commit -qam second; git tag v1;"
        "echo b > staged; git add staged")
SNAPSHOT = "git for-each-ref --format='%(refname) %(subject)'; git branch --show-current"
WANTED = ["refs/heads/main first", "refs/heads/topic second", "refs/stash WIP",
          "refs/tags/v1 second", "topic"]


def assert_arrived(box):
    assert [" ".join(line.split()[:2]) for line in box.outside(SNAPSHOT).out.splitlines()] == WANTED
    assert healthy(box) == "A  staged" and len(git(box, "stash list").splitlines()) == 1
    assert tree(box.path(STATE)) == {}
    assert not [path for path in tree(box.project) if path.endswith(".lock")]


@pytest.mark.parametrize("call", ["/^rename", "wait4", "syncfs"])
def test_apply_is_killed_at_each_step(box, call):
    make_repository(box)
    box.outside("cp -a . ../start").out
    for nth in range(1, 100):
        change(box, WORK)
        first = box.run("strace", "-o", "/dev/null", f"--trace={call}",
                        f"--inject={call}:signal=KILL:when={nth}", "hutch", "review", "apply")
        git(box, "fsck")
        review(box, "apply").out
        assert_arrived(box)
        if first.returncode != -signal.SIGKILL:
            break
        box.outside("find . -mindepth 1 -delete; cp -a ../start/. .").out
    assert first.returncode == 0 and nth > 1


@pytest.mark.parametrize("call", ["symlinkat", "syncfs"])
def test_ctrl_c_leaves_nothing_half_done(box, call):
    make_repository(box)
    change(box, f"{WORK}; ln -s file link; echo link > .git/info/exclude")
    result = box.run("strace", "-o", "/dev/null", f"--inject={call}:signal=INT",
                     "hutch", "review", "apply")
    assert result.returncode == -signal.SIGINT and not box.path(".git/index.lock").exists()
    assert healthy(box) == ("A  staged" if call == "syncfs" else "")
    review(box, "apply").out
    assert_arrived(box)


@pytest.mark.parametrize("together", [False, True], ids=["git", "git-and-hutch"])
def test_the_locks_of_a_killed_git_do_not_stop_the_next_apply(box, together):
    make_repository(box)
    box.write("~/bin/git", f"""#!/bin/sh
case "$*" in *update-ref*--stdin) ;; *) exec /usr/bin/git "$@";; esac
strace -o /dev/null --inject=/^rename:signal=KILL:when=2 /usr/bin/git "$@"
kill -9 {"$PPID" if together else ""} $$
""", 0o755)
    change(box, WORK)
    result = review(box, "apply", env={"PATH": f"{box.path('~/bin')}:{box.env['PATH']}"})
    assert result.returncode == (-signal.SIGKILL if together else 1)
    assert bool(list(box.path(".git/refs").rglob("*.lock"))) == together
    review(box, "apply").out
    assert_arrived(box)


@pytest.mark.parametrize("full", [".", "~/.local/state"], ids=["project", "state"])
def test_the_disk_is_full_at_each_step(box, full):
    disk = box.mkdir(full)
    machine.mount("tmpfs", disk, "tmpfs", options=f"size=4m,uid={machine.UID},gid={machine.UID}")
    make_repository(box)
    change(box, WORK)
    for spare in range(100):
        status = os.statvfs(disk)
        size = (status.f_blocks - status.f_bfree + spare) * status.f_frsize
        machine.mount("", disk, flags=machine.MS_REMOUNT, options=f"size={size}")
        result = review(box, "apply")
        machine.mount("", disk, flags=machine.MS_REMOUNT, options="size=4m")
        git(box, "fsck")
        if result.returncode == 0:
            break
    assert spare > 1
    assert_arrived(box)
