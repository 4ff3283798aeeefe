"""`hutch plugins new`, `check` and `show`, and the installed SDK."""
import json
import os
from pathlib import Path

import pytest

from harness.machine import PREFIX, SOURCE
from harness.sdk import (PLUGINS, SDK_ENV, USER_PLUGINS, exports, install_plugin, manifest,
                         pkg_config)


def meson(box, *arguments):
    return box.run("meson", *arguments, cwd="my-tool", env=SDK_ENV, timeout=300)


@pytest.fixture
def plugin(box):
    """An installed plugin that sets MISFIT."""
    box.write(f"{USER_PLUGINS}/fine.json", manifest("fine"))
    return install_plugin(box, "fine", SOURCE / "tests/abi/misfit.c")


def test_the_template_builds_tests_installs_and_runs(box):
    box.hutch("plugins", "new", "my-tool").out
    for file in box.path("my-tool").iterdir():
        assert "@name@" not in (file.name + file.read_text()).lower()
    meson(box, "setup", "build", "--werror", "--prefix", box.path("~/.local")).out
    meson(box, "test", "-C", "build", "--print-errorlogs").out
    box.hutch("--my-tool", "true").refused("--my-tool")
    meson(box, "install", "-C", "build").out

    assert sorted(os.listdir(box.path(USER_PLUGINS))) == ["my-tool.json", "my-tool.so"]
    assert exports(box, box.path(USER_PLUGINS) / "my-tool.so") == ["hutch_plugin_v1"]
    assert box.inside("echo [$MY_TOOL_ENABLED]", "--my-tool").out == "[1]"
    assert box.inside("echo [$MY_TOOL_ENABLED]").out == "[]"
    assert "--my-tool" in box.hutch("--help").out
    meson(box, "test", "-C", "build", "--print-errorlogs").out

    box.write("my-tool/my-tool.c", box.read("my-tool/my-tool.c").replace('"1"', '"2"'))
    assert "printed '2', not '1'" in meson(box, "test", "-C", "build", "--print-errorlogs").stdout


def test_new_keeps_what_is_there(box):
    box.write("mine/meson.build", "my work")
    box.hutch("plugins", "new", "mine").refused("mine")
    assert os.listdir(box.path("mine")) == ["meson.build"]
    assert box.read("mine/meson.build") == "my work"


@pytest.mark.parametrize("name", ["", "Upper", "a b", "../up", "a'b", "x" * 300, "network"])
def test_new_refuses_a_name_that_no_plugin_can_have(box, name):
    box.hutch("plugins", "new", name).refused()
    assert os.listdir(box.project) == [] and not box.path("~/up").exists()


def test_pkg_config_follows_a_moved_prefix(box):
    assert Path(pkg_config(box, "--variable=plugindir")[0]).resolve() == PLUGINS
    moved = box.path("~/moved")
    box.run("cp", "-r", PREFIX, moved).out
    flags = box.run("pkg-config", "--cflags", "--libs-only-L", "hutch-plugin",
                    env={"PKG_CONFIG_PATH": moved / "lib/pkgconfig"}).out.split()
    assert {Path(flag[2:]).resolve() for flag in flags} == {
        moved / "include", moved / "include/hutch", moved / "lib"}
    box.run(moved / "bin/hutch", "plugins", "new", "fresh").out
    assert box.path("fresh/fresh.c").exists()


@pytest.mark.parametrize("suffix", [".so", ".json"])
def test_check_takes_either_file_by_any_path(box, plugin, suffix):
    box.hutch("plugins", "check", plugin.with_suffix(suffix)).out
    box.hutch("plugins", "check", f"fine{suffix}", cwd=USER_PLUGINS).out


def complaint(box, path):
    result = box.hutch("plugins", "check", path)
    assert result.returncode == 1, result
    return result.stdout + result.stderr


def option(**changes):
    return manifest("fine", options=[{"name": "fine", "type": "switch", "help": "on", **changes}])


@pytest.mark.parametrize("text, words", [
    pytest.param('{\n  "name": "fine"\n  "abi": 1\n}', ["fine.json:3:3"], id="syntax"),
    pytest.param(manifest("fine", sumary="x"), ['"sumary"', '"summary"'], id="misspelt key"),
    pytest.param({"name": "fine", "abi": 1, "summary": "x"}, ["risk"], id="no risk"),
    pytest.param(option(type="flag"), ["type", "switch"], id="unknown type"),
    pytest.param(option(name="network"), ["network"], id="the core's option"),
    pytest.param(manifest("fine", command="list"), ["command"], id="a command without its hook"),
])
def test_check_names_what_is_wrong_with_a_manifest(box, plugin, text, words):
    box.run("cp", plugin, box.mkdir("out")).out
    said = complaint(box, box.write("out/fine.json", text))
    assert [word for word in words if word not in said] == [], said


def test_check_names_what_is_wrong_with_the_files(box, plugin):
    box.write("out/fine.json", manifest("fine"))
    assert "fine.so" in complaint(box, "out/fine.json")
    box.write("out/fine.so", "not a shared object\n" * 10)
    assert "ELF" in complaint(box, "out/fine.so")
    box.path("out/fine.json").unlink()
    assert "fine.json" in complaint(box, "out/fine.so")

    source = box.write("needy.c", "void absent(void);\nvoid *hutch_plugin_v1(void) "
                                  "{ absent(); return 0; }\n")
    install_plugin(box, "fine", source, "-fvisibility=default")
    assert "absent" in complaint(box, plugin)


def test_show_prints_what_the_plugin_alone_adds(box, plugin):
    shown = box.hutch("plugins", "show", "fine").out
    assert "MISFIT" in shown and "The fine fixture" in shown
    assert "/usr" not in shown and "PATH" not in shown
    box.hutch("plugins", "show", "absent").refused("absent")


def test_the_list_has_the_users_plugins(box, plugin):
    assert "fine" in box.hutch("plugins").out
    listed = json.loads(box.hutch("plugins", "--json").out)["plugins"]
    assert {entry["name"] for entry in listed} == {
        "fine", *(path.stem for path in PLUGINS.glob("*.json"))}
    assert all(entry["risk"] for entry in listed)
