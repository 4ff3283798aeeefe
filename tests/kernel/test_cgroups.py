"""--memory and --cpus, for an ordinary user of a machine with cgroup v2 and systemd."""
import os
import subprocess
from pathlib import Path

import pytest

from harness.box import Session, wait_for
from harness.machine import UID

HIERARCHY = Path("/sys/fs/cgroup")
DELEGATED = HIERARCHY / "delegated.slice"
ALLOCATE = ["dd", "if=/dev/zero", "of=/dev/null", "bs=128M", "count=1"]


def made_by_hutch():
    return [Path(parent, name) for parent, names, _ in os.walk(HIERARCHY)
            for name in names if name.startswith("hutch-")]


def delegate(controllers):
    """Gives the user a subtree, and yields the words that run a command in a leaf of it."""
    leaf = DELEGATED / "shell"
    (HIERARCHY / "cgroup.subtree_control").write_text(controllers)
    leaf.mkdir(parents=True)
    (DELEGATED / "cgroup.subtree_control").write_text(controllers)
    subprocess.run(["chown", "-R", str(UID), DELEGATED], check=True)
    yield ["sh", "-c", f'echo $$ >{leaf}/cgroup.procs && '
           f'exec setpriv --reuid={UID} --regid={UID} --clear-groups "$@"', "-"]
    (DELEGATED / "cgroup.kill").write_text("1")
    wait_for(lambda: "populated 0" in (DELEGATED / "cgroup.events").read_text())
    subprocess.run(["find", DELEGATED, "-depth", "-type", "d", "-delete"], check=True)


@pytest.fixture
def delegated():
    yield from delegate("+memory +cpu")


@pytest.fixture
def memory_alone():
    yield from delegate("+memory")


@pytest.fixture
def systemd(box):
    """Uncovers the machine's /run, where the user's service manager listens."""
    subprocess.run(["umount", "--lazy", "/run"], check=True)
    return ["setpriv", f"--reuid={UID}", f"--regid={UID}", "--clear-groups"]


@pytest.fixture(params=["delegated", "systemd"])
def hutch(request, box):
    """The words with which root starts hutch as the user."""
    yield [*request.getfixturevalue(request.param), "hutch"]
    wait_for(lambda: not made_by_hutch())


def test_an_allocation_past_the_limit_is_killed(box, hutch):
    assert box.run(*hutch, "--memory=64M", *ALLOCATE, root=True).returncode == 128 + 9
    assert "1+0 records out" in box.run(*hutch, "--memory=256M", *ALLOCATE, root=True).stderr
    assert "1+0 records out" in box.run(*hutch, *ALLOCATE, root=True).stderr


def test_the_shell_outlives_a_child_that_is_killed(box, hutch):
    script = " ".join(ALLOCATE) + "; echo $?"
    assert box.run(*hutch, "--memory=64M", "sh", "-c", script, root=True).out == "137"


def test_the_limits_are_set_and_cannot_be_lifted_from_inside(box, hutch):
    session = Session(box.start(*hutch, "--memory=64M", "--cpus=0.5", "sh", root=True))
    [cgroup] = made_by_hutch()
    assert cgroup.name.endswith(".scope") == (DELEGATED not in cgroup.parents)
    assert session.run(f"echo max >{cgroup}/memory.max").returncode != 0
    assert (cgroup / "cpu.max").read_text() == "50000 100000\n"
    assert (cgroup / "memory.max").read_text() == f"{64 << 20}\n"
    assert (cgroup / "memory.swap.max").read_text() == "0\n"
    session.process.stdin.write("while :; do :; done &\n")
    session.process.stdin.flush()
    wait_for(lambda: "nr_throttled 0\n" not in (cgroup / "cpu.stat").read_text())
    session.end()


def test_a_nested_sandbox_cannot_lift_the_limit(box, hutch):
    script = "mount -t cgroup2 none /tmp; echo max >/tmp/memory.max; echo $$ >/tmp/cgroup.procs; " \
             + " ".join(ALLOCATE) + "; echo $?"
    result = box.run(*hutch, "--nested", "--memory=64M", "unshare", "-UrmC", "sh", "-c", script,
                     root=True)
    assert result.out == "137"


def test_a_controller_that_is_not_delegated_is_refused(box, memory_alone):
    assert box.run(*memory_alone, "hutch", "--memory=64M", "echo", "ran", root=True).out == "ran"
    box.run(*memory_alone, "hutch", "--cpus=1", "echo", "ran", root=True).refused("delegated")
    assert not made_by_hutch()


def test_without_any_delegation_hutch_refuses(box):
    box.hutch("--memory=64M", "echo", "ran").refused("--memory", "delegated")
