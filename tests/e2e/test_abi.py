"""ABI 1 stays as it was frozen, and plugins of other days get the right verdict."""
import contextlib
import json
import re
import socket

import pytest

from harness.box import wait_for
from harness.machine import PREFIX, SOURCE
from harness.sdk import (PLUGINS, USER_PLUGINS, WARNINGS, exports, install_plugin, manifest,
                         pkg_config)

FIXTURES = SOURCE / "tests/abi"
FROZEN = FIXTURES / "frozen"
INSTALLED = PREFIX / "include"


def members(include, table):
    """The declarations in a structure, without comments and layout."""
    text = re.sub(r"/\*.*?\*/", "", (include / "hutch/plugin.h").read_text(), flags=re.S)
    body = re.search(rf"struct {table} {{(.*?)}}", text, re.S)[1]
    return [" ".join(member.split()) for member in body.split(";")[:-1]]


def functions(include, table):
    return re.findall(r"\(\*(\w+)\)\(", " ".join(members(include, table)))


@pytest.mark.parametrize("include", [FROZEN, INSTALLED], ids=["frozen", "installed"])
def test_offsets_and_constants_hold(box, include):
    box.run("cc", *WARNINGS, "-fsyntax-only", "-I", include, FIXTURES / "layout.c").out


@pytest.mark.parametrize("table", ["hutch", "hutch_program", "hutch_host", "hutch_plugin"])
def test_tables_only_grow_at_the_end(box, table):
    frozen = members(FROZEN, table)
    assert len(frozen) >= 3
    assert members(INSTALLED, table)[:len(frozen)] == frozen


def test_every_call_and_hook_has_an_asserted_offset(box):
    layout = (FIXTURES / "layout.c").read_text()
    for table in ("hutch_host", "hutch_plugin"):
        assert re.findall(rf"SLOT\({table}, (\w+),", layout) == [
            "size", *functions(INSTALLED, table)]


@pytest.mark.parametrize("compiler, language, standard", [
    ("gcc", "c", "c99"), ("clang", "c", "c99"), ("g++", "c++", "c++11"), ("clang", "c++", "c++17")])
def test_the_header_compiles_alone(box, compiler, language, standard):
    box.run(compiler, *WARNINGS, "-pedantic", f"-std={standard}", "-fsyntax-only", "-x", language,
            "-I", INSTALLED, "-", input="#include <hutch/plugin.h>\n").out


def test_each_installed_helper_header_compiles_alone(box):
    headers = sorted((INSTALLED / "hutch/helpers").iterdir())
    assert [path.name for path in headers] == sorted(
        path.name for path in (SOURCE / "sdk/helpers").glob("*.h"))
    sources = [box.write(f"{path.stem}.c", f"#include <helpers/{path.name}>\n") for path in headers]
    box.run("cc", *WARNINGS, "-fsyntax-only", *pkg_config(box, "--cflags"), *sources).out


def test_each_bundled_plugin_exports_one_symbol_and_passes_the_check(box):
    plugins = sorted(PLUGINS.glob("*.so"))
    assert plugins
    for plugin in plugins:
        assert exports(box, plugin) == ["hutch_plugin_v1"], plugin
        box.hutch("plugins", "check", plugin).out


def test_the_fixture_uses_every_call_and_hook(box):
    source = (FIXTURES / "every-call.c").read_text()
    assert [call for call in functions(FROZEN, "hutch_host")
            if f"hutch_{call}(" not in source] == []
    assert [hook for hook in functions(FROZEN, "hutch_plugin") if f".{hook} =" not in source] == []


def install_every_call(box, include):
    install_plugin(box, "every-call", FIXTURES / "every-call.c", "-I", include)
    box.write(f"{USER_PLUGINS}/every-call.json", (FIXTURES / "every-call.json").read_text())
    for name in ("~/shown", "~/hidden", "~/layered/lower", "pinned"):
        box.write(name, f"host's {name}\n")
    box.write("~/bin/tool", "#!/bin/sh\necho tool ran\n", 0o755)
    box.write("~/.every-call", "yes")


def check_files(box, inside):
    assert inside.run("cat /run/abi/bind /run/abi/link; ~/bin/tool").out.splitlines() == [
        "host's ~/shown", "planned", "tool ran"]
    assert inside.run("echo $TRANSLATED $IMPLIED $PLANNED").out == "yes yes yes"
    assert inside.run("cd ~/layered; echo more >>lower; cat lower").out.endswith("lower\nmore")
    assert box.read("~/layered/lower") == "host's ~/layered/lower\n"
    assert "Read-only" in inside.run("echo >pinned").stdout
    inside.run("strace -o /dev/null true").out
    inside.run("echo noted >/run/abi/tmpfs/note; touch later").out


def check_network(box, inside):
    for host in ("allowed.example", "asked.example", "localhost:9001"):
        assert inside.run(f"curl -sS http://{host}").out == f"hello from {host}"
    assert inside.run("curl -sS http://other.example").returncode != 0
    assert inside.run("socat -u UNIX:/run/abi/socket -").out == "/run/abi/socket without upstream"
    assert inside.run("socat -u TCP:taken.example:7000 -").out == "taken.example:7000 with upstream"

    def published():
        with contextlib.suppress(ConnectionResetError), \
                socket.create_connection(("127.0.0.1", 8002), 30) as client:
            return client.recv(100)
    inside.run("socat TCP-LISTEN:9002,bind=127.0.0.1 'EXEC:echo published' >/dev/null 2>&1 &").out
    assert wait_for(published) == b"published\n"


@pytest.mark.parametrize("include", [FROZEN, INSTALLED], ids=["frozen", "installed"])
def test_a_plugin_that_uses_every_call_runs(box, internet, include):
    install_every_call(box, include)
    for host in ("allowed.example", "asked.example", "other.example"):
        internet.http(host)
    internet.http("127.0.0.1", port=8001)
    internet.tcp("taken.example", 7000, lambda connection: connection.recv(1))

    with open(box.write("~/events"), "w") as events, open(box.write("~/log"), "w") as log:
        inside = box.session("--every-word", "one", "--status-fd", events.fileno(),
                             pass_fds=[events.fileno()], stderr=log)
    check_files(box, inside)
    check_network(box, inside)
    wait_for(lambda: all(f"hutch: {line}\n" in box.read("~/log") for line in (
        "service echo", "spawn spawned", f"appeared {box.project}/later")))
    inside.end()

    said = box.read("~/log")
    for line in ("option one from 3", f"guarded {box.project}/pinned", "access 3 0",
                 "run input variable", "which /usr/bin/env", "secret offered", "inside noted"):
        assert f"hutch: {line}\n" in said
    assert json.loads(re.search("hutch: event (.*)", said)[1]) == {"event": "exited", "status": 0}
    assert {"event": "noticed", "plugin": "every-call", "count": 1} in map(
        json.loads, box.read("~/events").splitlines())

    command = box.hutch("plugins", "run", "every-call", "a", "--b")
    assert (command.returncode, command.stdout) == (2, "a\n--b\n")


def install_misfit(box, macros, changes=None):
    box.write(f"{USER_PLUGINS}/misfit.json", {**manifest("misfit"), **(changes or {})})
    return install_plugin(box, "misfit", FIXTURES / "misfit.c", *(f"-D{m}" for m in macros))


@pytest.mark.parametrize("macros", [
    pytest.param([], id="current"),
    pytest.param(["SIZE=offsetof(struct hutch_plugin, prepare)", "PREPARE=crash"], id="shorter"),
    pytest.param(["SIZE=sizeof table"], id="newer, with only known hooks"),
])
def test_a_plugin_that_fits_runs(box, macros):
    box.hutch("plugins", "check", install_misfit(box, macros)).out
    assert box.inside("echo $MISFIT", "--misfit").out == "ran"


@pytest.mark.parametrize("macros, changes, cause", [
    pytest.param(["SIZE=sizeof table", "FUTURE=crash"], {}, "newer", id="an unknown hook"),
    pytest.param(["HOST_SIZE=65536"], {}, "newer", id="needs a newer host"),
    pytest.param(["SIZE=0"], {}, "size", id="no size"),
    pytest.param(["SYMBOL=hutch_plugin_v2"], {}, "hutch_plugin_v1", id="no symbol"),
    pytest.param([], {"abi": 2}, "ABI", id="another ABI"),
    pytest.param([], {"name": "other"}, "name", id="misnamed"),
])
def test_a_plugin_that_does_not_fit_is_refused(box, macros, changes, cause):
    install_misfit(box, macros, changes)
    box.inside("echo ran", "--misfit").refused("misfit", cause)
    box.path(USER_PLUGINS).rename(box.path("out"))
    check = box.hutch("plugins", "check", "out/misfit.so")
    assert check.returncode == 1 and cause in check.stdout + check.stderr


def test_a_plugin_in_rust_runs(box):
    example, folder = SOURCE / "sdk/examples/timezone", box.mkdir(USER_PLUGINS)
    box.run("rustc", "--edition", "2021", "--crate-type", "cdylib", "-O", "-C", "panic=abort",
            "-D", "warnings", "-o", folder / "timezone.so", example / "timezone.rs").out
    box.write(folder / "timezone.json", (example / "timezone.json").read_text())
    box.hutch("plugins", "check", folder / "timezone.so").out
    box.env["TZ"] = "UTC"
    assert box.inside("date -d @0 +%R", "--timezone", "Asia/Tokyo").out == "09:00"
    assert box.inside("date -d @0 +%R").out == "00:00"
    box.inside("echo ran", "--timezone", "Mars/Olympus").refused("Mars/Olympus")


@pytest.fixture
def newer_calls(box):
    install_plugin(box, "newer-calls", FIXTURES / "newer-calls.c")
    box.write(f"{USER_PLUGINS}/newer-calls.json", manifest(
        "newer-calls", shares={"colours": ["red"]},
        options=[{"name": "count", "type": "number", "help": "a number"}]))


def test_the_newer_calls_work(box, internet, newer_calls):
    box.link("link", box.write("~/other"))
    for host in ("taken.example", "chosen.example"):
        internet.tcp(host, 7000, lambda connection, host=host: connection.send(host.encode()))
    box.start("socat", "UNIX-LISTEN:/tmp/host.sock", "EXEC:rev")
    wait_for(box.path("/tmp/host.sock").exists)
    with open(box.write("~/log"), "w") as log:
        inside = box.session("--count=42", "--allow-host=chosen.example:7000", stderr=log)
    assert inside.run("echo $WRAPPED; git config user.name; git config user.email").out == \
        "yes\nO'Neil = x\no@example.test"
    assert inside.run("echo abc | socat -t 30 - UNIX:/run/relayed").out == "cba"
    for host in ("taken.example", "chosen.example"):
        assert inside.run(f"socat -u TCP:{host}:7000 -").out == host
    wait_for(lambda: len(box.read("~/log").splitlines()) == 5)
    inside.end()
    assert sorted(box.read("~/log").replace("hutch: ", "").splitlines()) == [
        "helper on hutch", "number 42; red blue; /run/relayed; steered 1 0",
        "took taken.example:7000, and not another: Permission denied", "worked", "worked"]


def test_a_dry_run_drops_work_and_a_number_must_be_one(box, newer_calls):
    result = box.hutch("--dry-run", "--count=1", "true")
    assert "env WRAPPED=yes" in result.out and "worked" not in result.stderr
    box.hutch("--count=many", "true").refused("--count many", "whole number")
