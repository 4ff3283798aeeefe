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


@pytest.mark.parametrize("link, leads_to, mask", [
    (".env", "real/key", ".env"), ("keys", "real", "keys/key"),
])
def test_removing_a_link_does_not_lift_the_next_mask(box, link, leads_to, mask):
    box.write("real/key", "secret")
    box.link(link, leads_to)
    script = f"cat real/key; rm {link}; echo ran"
    assert [box.inside(script, "--mask", mask).out for _ in range(2)] == ["ran", "ran"]
    assert box.inside(script).out == "secretran" and not box.path(link).exists()


def test_a_link_in_a_writable_map_cannot_choose_the_next_map(box):
    box.write("~/notes/file", "notes ")
    box.write("~/.ssh/file", "key ")
    box.link("~/shared/current", "../notes")
    box.configure({"rw-map": "~/shared", "map": "~/shared/current:/shown"})
    script = "cat /shown/file; ln -sfn ../.ssh ~/shared/current; touch ~/shared/new && echo ran"
    assert [box.inside(script).out for _ in range(2)] == ["notes ran"] * 2


@pytest.mark.parametrize("mask, mode", [("keys/a.pem", 0), ("**/*.pem", 0o300), ("*/*.pem", 0o600)])
def test_a_closed_folder_does_not_hide_a_file_from_the_next_mask(box, mask, mode):
    box.write("keys/a.pem", "secret")
    box.inside(f"chmod {mode:o} keys", "--mask", mask, "--no-guard").out
    script = "chmod 700 keys; cat keys/a.pem; echo ran"
    result = box.inside(script, "--mask", mask)
    assert result.out == "ran" and "cannot be searched" in result.stderr
    assert box.inside(script).out == "secretran"


@pytest.mark.parametrize("mask", [".", "..", "/", "~/*", "../pro?ect", "up", "top"])
def test_a_mask_that_matches_the_project_or_a_parent_is_refused(box, mask):
    box.link("up", "..")
    box.link("top", "/")
    box.hutch("--mask", mask, "true").refused("would hide the whole project")


def test_links_that_branch_without_end_are_refused(box):
    for number in range(100):
        box.link(f"loop{number}", ".")
    box.write(".hutch.json", {"mask": "*/*/*/*/*/*/*/key"})
    box.hutch("true", timeout=100).refused("too many links")


@pytest.mark.parametrize("option", ["--mask", "--deny-path"])
@pytest.mark.parametrize("name", ["~/.gitconfig", "~/dotfiles/git"])
def test_a_mask_holds_for_a_plugins_copy_of_the_file(box, option, name):
    path = box.write(name, "[user]\nname = Private\n")
    if name != "~/.gitconfig":
        box.link("~/.gitconfig", path)
    script = "grep -os Private ~/.gitconfig; echo ran"
    assert box.inside(script, "--git").out == "Private\nran"
    assert box.inside(script, "--git", option, "~/.gitconfig").out == "ran"
