"""`hutch review apply` when the host changed too, or something died."""
import json
import os
import signal
import subprocess

import pytest

from harness import machine
from harness.box import wait_for
from harness.reviews import STATE, change, pending, review, tree


@pytest.fixture(autouse=True)
def files(box):
    box.write("file", "base\n")
    box.write("other", "base\n")
    box.write("folder/inner", "base\n")


def both_change(box, inside, outside, when):
    session = box.session("--review")
    session.run(inside).out
    if when != "after":
        box.outside(outside).out
    if when == "killed":
        session.process.kill()
        session.process.wait()
        wait_for(lambda: box.hutch("--review", "true").returncode == 0)
    else:
        session.end()
    if when == "after":
        box.outside(outside).out


@pytest.mark.parametrize("when", ["during", "after", "killed"])
@pytest.mark.parametrize("inside, outside, path", [
    ("echo agent > file", "echo user > file", "file"),
    ("echo agent > file", "cp -p file t; echo user > t; touch -r file t; cp -p t file", "file"),
    ("echo agent > file", "chmod +x file", "file"),
    ("rm file", "echo user > file", "file"),
    ("echo agent > new", "echo user > new", "new"),
    ("rm -r folder", "echo user > folder/added", "folder/added"),
    ("echo agent > folder/inner", "mv folder old; mv ../spare folder", "folder/inner"),
])
def test_the_hosts_change_is_never_lost(box, inside, outside, path, when):
    box.write("~/spare/inner", "user\n")
    both_change(box, f"{inside}; echo agent > other", outside, when)
    users = tree(box.project)[path]
    assert "conflict" in pending(box)[path]
    result = review(box, "apply")
    assert result.returncode == 1 and f"{path} is not applied: it changed on the host" in \
        result.stderr
    assert tree(box.project)[path] == users
    assert box.read("other") == "agent\n"


def test_a_conflict_lasts_until_it_is_forced_or_discarded(box):
    both_change(box, "echo agent | tee file other", "echo user > file; rm other", "after")
    change(box, "true")
    assert pending(box) == {"file": "modified conflict", "other": "added conflict"}
    assert "-user\n+agent" in review(box, "diff", "file").out
    review(box, "apply", "--force", "file").out
    review(box, "discard", "other").out
    assert box.read("file") == "agent\n" and not box.path("other").exists()
    assert pending(box) == {}


@pytest.mark.parametrize("when", ["during", "after"])
def test_changes_beside_each_other_do_not_conflict(box, when):
    both_change(box, "echo agent > folder/inner; mkdir made; echo agent > made/a; echo same > file",
                "echo user > folder/added; mkdir made; echo user > made/b; echo same > file", when)
    assert pending(box) == {"folder/inner": "modified", "made/a": "added"}
    review(box, "apply").out
    assert sorted(os.listdir(box.path("made"))) == ["a", "b"]


def test_a_later_run_builds_on_what_the_host_did_between(box):
    change(box, "touch file; echo agent > folder/inner")
    box.outside("echo user > file; chmod 700 folder").out
    change(box, "echo agent >> file")
    review(box, "apply").out
    assert box.read("file") == "user\nagent\n"
    assert tree(box.project)["folder"][0] == "0o40700"


def test_hard_linked_files_do_not_conflict_with_each_other(box):
    box.outside("ln -f file other; ln file third").out
    change(box, "rm file other; echo agent > third")
    review(box, "apply", "file").out
    review(box, "apply").out
    assert sorted(os.listdir(box.project)) == ["folder", "third"]


@pytest.mark.parametrize("force", [[], ["--force", "folder/inner"], ["--force", "."]])
def test_no_link_on_the_host_is_followed(box, force):
    outside = box.write("~/outside/inner", "precious\n").parent
    before = tree(outside)
    both_change(box, "echo agent | tee file folder/inner folder/new",
                "rm -r folder; ln -s ../outside folder; ln -sf ../outside/inner file", "after")
    assert "precious" not in review(box, "diff").out
    assert review(box, "apply", *force).returncode == (0 if "." in force else 1)
    assert tree(outside) == before
    assert box.path("folder").is_symlink() == ("." not in force)


def test_no_link_from_inside_is_followed(box):
    outside = box.write("~/outside/inner", "precious\n").parent
    before = tree(outside)
    change(box, "rm -r folder; ln -s ../outside folder; ln -sf ../outside/inner file")
    assert "precious" not in review(box, "diff").out
    review(box, "apply").out
    change(box, "rm folder file; mkdir folder; echo agent | tee file folder/inner")
    review(box, "apply").out
    assert tree(outside) == before and box.read("folder/inner") == "agent\n"


SHUFFLE = ("rm -r folder file; mkdir -m 750 file; echo a > file/a; echo b > folder;"
           "ln -sf folder other; mkdir -p x/y; echo c > x/y/c")


@pytest.mark.parametrize("call", ["unlinkat", "mkdirat", "fchmod", "sendfile", "/^renameat",
                                  "syncfs"])
def test_apply_can_be_killed_at_any_step_and_run_again(box, call):
    box.outside(f"cp -a . ../start; cp -a . ../direct; cd ../direct; {SHUFFLE}").out
    for nth in range(1, 100):
        change(box, SHUFFLE)
        first = box.run("strace", "-o", "/dev/null", f"--inject={call}:signal=KILL:when={nth}",
                        "hutch", "review", "apply")
        review(box, "apply").out
        assert tree(box.project) == tree(box.path("~/direct")), nth
        assert pending(box) == {}
        if first.returncode != -signal.SIGKILL:
            break
        box.outside("rm -r ./*; cp -a ../start/. .").out
    assert first.returncode == 0 and nth > 1


def test_a_full_disk_keeps_the_old_file_and_the_change(box):
    machine.mount("tmpfs", box.project, "tmpfs",
                  options=f"size=1m,uid={machine.UID},gid={machine.UID}")
    box.write("file", "base\n")
    change(box, "head -c 2000000 /dev/urandom > file")
    result = review(box, "apply")
    assert result.returncode == 1 and "No space left" in result.stderr
    assert os.listdir(box.project) == ["file"] and box.read("file") == "base\n"
    machine.mount("", box.project, flags=machine.MS_REMOUNT, options="size=4m")
    review(box, "apply").out
    assert box.path("file").stat().st_size == 2000000


@pytest.mark.parametrize("text, words", [('{"version": 3}', "newer hutch"), ("{", "damaged")])
def test_a_record_that_cannot_be_read_is_left_alone(box, text, words):
    change(box, "echo agent > file")
    record, = box.path(STATE).glob("*/*/review.json")
    record.write_text(text)
    for arguments in [["review", "apply"], ["--review", "true"]]:
        box.hutch(*arguments).refused(words)
    assert record.read_text() == text and (record.parent / "upper/file").exists()
    review(box, "discard").out
    assert change(box, "cat file") == "base"


@pytest.mark.parametrize("release", sorted(
    path.name for path in (machine.CHECKOUT / "tests/e2e/stored/review").iterdir()))
def test_a_review_that_a_release_stored_still_applies(box, release):
    stored = machine.SOURCE / "tests/e2e/stored/review" / release
    subprocess.run(["cp", "-rT", "--no-preserve=mode", stored / "state", box.mkdir(STATE)],
                   check=True)
    upper, = box.path(STATE).glob("*/*/upper")
    os.mknod(upper / "file", 0o20000)  # git cannot hold a whiteout
    subprocess.run(["chown", "-R", f"{machine.UID}:{machine.UID}", box.path(STATE)], check=True)
    assert pending(box) == json.loads((stored / "pending.json").read_text())
    assert change(box, "cat folder/new") == "stored"
    assert review(box, "apply").returncode == 1
    assert box.read("folder/new") == "stored\n" and box.read("file") == "base\n"
