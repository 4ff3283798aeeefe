"""What contrib/check installs on a developer's machine is neither started nor enabled."""
from pathlib import Path

import pytest

from harness import machine
from harness.machine import SOURCE

POLICY = Path("/usr/sbin/policy-rc.d")
WANTS = Path("/etc/systemd/system/multi-user.target.wants")


@pytest.mark.parametrize("status", [0, 100])
def test_an_installation_starts_nothing_and_leaves_what_was_there(box, status):
    machine.overlay(POLICY.parent)
    machine.replace(POLICY, "the owner's")
    WANTS.mkdir(parents=True, exist_ok=True)
    (WANTS / "old.service").symlink_to("/dev/null")
    package = f"{POLICY} new start; echo $?; ln -s /dev/null {WANTS}/new.service; exit {status}"
    result = box.run(SOURCE / "contrib/without-services", "sh", "-c", package, root=True)
    assert (result.returncode, result.stdout, result.stderr) == (status, "101\n", "")
    assert (WANTS / "old.service").exists() and not (WANTS / "new.service").exists()
    assert POLICY.read_text() == "the owner's"
