"""That the guest is what the check promises, and what hutch does with its Landlock."""
import platform

from harness import machine
from harness.probes import python


def test_the_kernel_has_landlock_abi_2():
    assert platform.release().startswith("6.1.")
    assert machine.libc.syscall(444, 0, 0, 1) == 2


def test_files_move_between_folders_and_are_truncated(box):
    box.write("a/file", "text")
    script = "import os; os.mkdir('b'); os.rename('a/file', 'b/file'); os.truncate('b/file', 2)"
    box.hutch(*python(script)).out
    assert box.read("b/file") == "te"


def test_status_and_doctor_say_what_is_missing(box):
    for subcommand in ("status", "doctor"):
        assert "ABI 2" in box.hutch(subcommand).out
