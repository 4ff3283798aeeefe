"""The state folder is on a small file system that runs out of blocks or of inodes."""
import contextlib
import itertools
import shutil
from pathlib import Path

import pytest

from harness import machine
from harness.git import make_repository
from harness.reviews import change, pending, review

FULL = "No space left on device"


class Disk:
    def __init__(self, box, kind):
        self.root, self.kind = box.mkdir("~/.local/state"), kind
        machine.mount("tmpfs", self.root, "tmpfs",
                      options=f"size=4m,nr_inodes=500,mode=700,uid={machine.UID}")
        self.ballast = Path(self.root, "ballast")

    def fill(self):
        self.ballast.mkdir()
        with contextlib.suppress(OSError):
            for number in itertools.count():
                (self.ballast / str(number)).write_bytes(bytes(self.kind == "blocks" and 1 << 20))

    def free(self):
        shutil.rmtree(self.ballast)


@pytest.fixture(params=["blocks", "inodes"])
def disk(box, request):
    return Disk(box, request.param)


@pytest.mark.parametrize("used", [False, True], ids=["first", "later"])
def test_a_plain_run_goes_on_with_its_walls(box, disk, used):
    if used:
        box.hutch("true").out
    disk.fill()
    result = box.inside("cat .env ~/private; echo >.git/hooks/pre-commit; echo planted >.mcp.json;"
                        "git config user.name Kept; git config core.pager evil; echo ran")
    assert result.out == "ran"
    assert not box.path(".git/hooks/pre-commit").exists()
    assert ".mcp.json" in result.stderr and "cannot be withheld" in result.stderr
    assert box.outside("cat .mcp.json; git config user.name; git config core.pager; :").out == \
        "planted\nKept"


def test_a_project_on_the_full_disk_keeps_its_settings_and_its_guard(box, disk):
    box.project = make_repository(box, disk.root / "project")
    box.env["XDG_STATE_HOME"] = box.mkdir("~/roomy")
    box.write(".mcp.json", "mine")
    before = box.read(".git/config")
    session = box.session()
    session.run("git config user.name Kept; echo planted >.mcp.json").out
    disk.fill()
    errors = session.end().stderr
    assert f"dropped every change to .git/config: {FULL}" in errors
    assert box.read(".git/config") == before
    assert f".mcp.json changed, but cannot be withheld ({FULL})" in errors
    assert box.read(".mcp.json") == "planted\n" and not box.path(".git/config.lock").exists()
    assert box.outside("ls -A").out.split() == [".git", ".mcp.json", "file"]


def test_trust_is_refused_and_the_earlier_trust_stays(box, disk):
    box.write(".hutch.json", {"env": ["GIVEN=first"]})
    box.hutch("trust").out
    disk.fill()
    box.write(".hutch.json", {"env": ["GIVEN=second"]})
    result = box.hutch("trust")
    assert result.returncode == 125 and FULL in result.stderr
    assert box.inside("echo ${GIVEN-none}").out == "none"
    box.write(".hutch.json", {"env": ["GIVEN=first"]})
    assert box.inside("echo $GIVEN").out == "first"
    assert len(list(disk.root.glob("hutch/trust/*"))) == 1


def test_a_first_logged_run_is_refused_and_the_log_begins_later(box, disk):
    box.hutch("true").out
    disk.fill()
    box.inside("echo ran", "--audit-log").refused(FULL)
    disk.free()
    assert box.inside("echo ran", "--audit-log").out == "ran"
    assert box.hutch("audit", "verify").out.startswith("intact: 2 records")


def test_a_run_that_can_no_longer_be_logged_is_ended(box, disk):
    session = box.session("--audit-log", "--audit-rotate", "8")
    disk.fill()
    errors = session.process.communicate(
        "for n in $(seq 90); do getent ahostsv4 n$n.example.com; done; exec sleep 999\n", 60)[1]
    assert session.process.returncode == 125 and FULL in errors
    assert box.hutch("audit", "verify").out.startswith("intact")
    disk.free()
    box.hutch("--audit-log", "true").out
    assert box.hutch("audit", "verify").out.startswith("intact")
    assert box.hutch("audit", "show").out.count(" started ") == 2


@pytest.mark.parametrize("earlier", [False, True], ids=["first", "continued"])
def test_a_review_is_refused_and_the_project_is_untouched(box, disk, earlier):
    change(box, "echo earlier >file" if earlier else "true")
    disk.fill()
    box.inside("echo later >file; echo ran", "--review").refused(FULL)
    assert box.read("file") == "one\n"
    disk.free()
    assert change(box, "cat file; echo new >new") == ("earlier" if earlier else "one")
    review(box, "apply").out
    assert (box.read("file"), box.read("new")) == ("earlier\n" if earlier else "one\n", "new\n")


def test_a_review_that_fills_the_disk_keeps_what_it_wrote(box, disk):
    session = box.session("--review")
    session.run("echo two >file").out
    disk.fill()
    assert FULL in session.run("head -c 1M /dev/zero >big").stdout
    session.run("rm -f big")
    assert "1 change" in session.end().stderr
    assert box.read("file") == "one\n"
    assert pending(box) == {"file": "modified"}
    review(box, "apply").refused(FULL)
    disk.free()
    review(box, "apply").out
    assert box.read("file") == "two\n"


def test_discarding_a_review_makes_room_on_the_disk_that_it_filled(box, disk):
    script = "head -c 9M /dev/zero >big" if disk.kind == "blocks" else "seq 999 | xargs touch"
    assert FULL in box.inside(script, "--review").stderr
    review(box, "discard").out
    assert change(box, "ls") == "file"
