"""That the guest is what the check promises, and what hutch does with its Landlock."""
import json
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
    walls = {wall["name"]: (wall["state"], wall["note"])
             for wall in json.loads(box.hutch("status", "--json").out)["walls"]}
    assert walls["landlock-files"] == ("on", "")
    assert walls["landlock-scopes"] == ("off", "this kernel lacks it")
    doctor = box.hutch("doctor")
    assert "ok      Landlock's file rules\nabsent  Landlock's scopes\n" in doctor.out
    assert "Linux 6.12" in doctor.stderr
