"""A review with commits, as format version 1 stored it: with no note of the refs at its start."""
import json
import os
import shutil
import stat
import time

import pytest

from harness.box import wait_for
from harness.git import make_repository
from harness.reviews import STATE, git, healthy, pending, review


def state_of(path):
    if not os.path.lexists(path):
        return "absent"
    status = path.lstat()
    if stat.S_ISDIR(status.st_mode):
        return f"folder {stat.S_IMODE(status.st_mode):o}"
    return f"file {status.st_mode:o} {status.st_ino} {status.st_size} {status.st_mtime_ns} " \
           f"{status.st_ctime_ns}"


def store_as_version_1(box, script, settled):
    """Version 1 left the layer as the kernel wrote it, and so does a run that is killed."""
    session = box.session("--review")
    since = time.time_ns()
    session.run(f"set -e; {script}").out
    session.process.kill()
    session.process.wait()
    record, = box.path(STATE).glob("*/*/review.json")
    wait_for(lambda: box.run("flock", "-n", record.parent, "true").returncode == 0)
    layer = record.parent / "upper"
    paths = [path.relative_to(layer) for path in layer.rglob("*")]
    paths += [below.relative_to(box.project) for path in paths if (layer / path).is_char_device()
              for below in box.path(path).rglob("*")]
    old = {key: value for key, value in json.loads(record.read_text()).items()
           if key in ("project", "folder", "draft", "hold")}
    record.write_text(json.dumps({
        "version": 1, **old, "since": "0" if settled else str(since),
        "bases": {str(path): state_of(box.path(path)) for path in paths if settled}}))
    shutil.rmtree(record.parent / "start")


@pytest.mark.parametrize("settled", [True, False], ids=["ended", "killed"])
@pytest.mark.parametrize("outside, main, branches", [
    ("true", "inside", "main topic"),
    ("touch file2; git status; git branch mine; git pack-refs --all", "inside",
     "gone main mine topic"),
    ("git commit -q --allow-empty -m outside", "outside", "hutch/main main topic"),
], ids=["still", "packed", "committed"])
def test_it_opens_whole(box, settled, outside, main, branches):
    make_repository(box)
    box.outside("git branch gone; touch file2; git add .; git commit -qm two").out
    store_as_version_1(box, "echo s > file; git stash -q; echo a >> file; git commit -qam inside;"
                            "git branch topic; git branch -qD gone; git gc -q; echo b > new",
                       settled)
    box.outside(outside).out
    assert " inside\n" in review(box, "list").out
    review(box, "apply").out
    assert git(box, "branch --format='%(refname:short)'").split() == branches.split()
    assert git(box, "log -1 --format=%s") == main and git(box, "show stash:file") == "s"
    assert git(box, "show topic:file") == "one\na"
    assert healthy(box) == "?? new" and pending(box) == {}
