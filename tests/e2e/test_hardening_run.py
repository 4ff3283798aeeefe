"""The supervisor stays in charge, whatever the command does to itself."""
import signal
import socket

from harness.box import wait_for
from harness.terminal import Terminal


def test_a_timeout_ends_a_command_that_joined_the_group_of_init(box):
    script = "import os, time; os.setpgid(0, 1); print('moved', flush=True); time.sleep(600)"
    result = box.hutch("--timeout=5", "/usr/bin/python3", "-c", script, timeout=60)
    assert (result.returncode, result.stdout) == (124, "moved\n")
