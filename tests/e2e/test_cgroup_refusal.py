"""--memory and --cpus where nothing is delegated. tests/kernel has the cases where they work."""
import pytest

from harness import machine


@pytest.mark.parametrize("option", ["--memory=64M", "--cpus=0.5"])
def test_a_limit_that_cannot_be_set_stops_the_launch(box, option):
    machine.mount("tmpfs", "/sys/fs/cgroup", "tmpfs", options="mode=755")
    box.hutch(option, "touch", "ran").refused("cgroup v2", "delegated", "--rlimit as=")
    assert not box.path("ran").exists()
    box.hutch("touch", "ran").out
    assert box.path("ran").exists()
