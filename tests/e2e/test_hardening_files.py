"""Links, modes and scripts in a writable place choose nothing about the next run."""
import shutil

import pytest


def test_a_project_cannot_name_a_private_script_as_its_program(box):
    private = box.write("~/bin/deploy", "#!/bin/sh\necho token", 0o755)
    box.link("linked", private)
    box.write("script", f"#!{private}\n", 0o755)
    for program in ("./linked", "./script"):
        result = box.hutch(program)
        assert (result.returncode, result.stdout) == (127, "") and "--map" in result.stderr
        assert box.hutch("--map=~/bin", program).out == "token"
    assert box.hutch(private).out == "token"


def test_a_project_may_name_a_compiled_interpreter(box):
    shell = shutil.copy("/bin/sh", box.mkdir("~/tools/bin"))
    box.write("script", f"#!{box.link('.venv/bin/sh', shell)}\necho ran", 0o755)
    assert box.hutch("./script").out == "ran"
