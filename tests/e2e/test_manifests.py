"""Plugins without code, broken manifests, and plugins that are not installed."""
import json

import pytest

from harness import machine
from harness.machine import PREFIX
from harness.sdk import PLUGINS, USER_PLUGINS, manifest

GRANTS = {"map": ["~/.hf"], "env": ["HF_HOME"], "allow-host": ["files.example.com"],
          "secret": ["HF_TOKEN=api.example.com"]}
ENV = {"HF_HOME": "/home/tester/.hf", "HF_TOKEN": "t" * 40}


def install(box, name="hf", **keys):
    return box.write(f"{USER_PLUGINS}/{name}.json", manifest(name, **keys))


@pytest.fixture
def bundled(box):
    """The system's plugin folder, which this test alone may change."""
    machine.overlay(PLUGINS)
    return PLUGINS


def test_a_manifest_alone_is_a_plugin(box, internet):
    api = internet.https("api.example.com")
    internet.https("files.example.com")
    box.write("~/.hf/model", "weights ")
    box.hutch("plugins", "check", install(box, grants=GRANTS)).out
    script = 'cat $HF_HOME/model; touch $HF_HOME/new; curl -s https://files.example.com; ' \
        'curl -s -H "Authorization: $HF_TOKEN" https://api.example.com >/dev/null; ' \
        'echo " $HF_TOKEN"'
    assert box.inside(script, env=ENV).out == ""
    shown, placeholder = box.inside(script, "--hf", env=ENV).out.rsplit(" ", 1)
    assert shown == "weights hello from files.example.com" and not box.path("~/.hf/new").exists()
    assert api.requests[0].headers["Authorization"] == ENV["HF_TOKEN"] != placeholder
    box.configure({"hf": True})
    assert box.inside("cat ~/.hf/model", env=ENV).out == "weights"
    assert box.inside("cat ~/.hf/model; echo ran", "--no-hf").out == "ran"


def test_grants_may_tighten_and_turn_on_other_plugins(box):
    box.write(".env", "secret")
    install(box, grants={"mask": ".env", "ptrace": True, "rlimit": {"nofile": 99}, "tmp": True})
    install(box, "tmp", grants={"rw-map": "/var/tmp"})
    assert box.inside("cat .env; ulimit -n; test -w /var/tmp", "--hf").out == "99"
    assert box.plan("--hf", "true")["syscalls"] == ["ptrace"]


def test_a_missing_path_is_an_error_only_when_the_option_is_typed(box):
    install(box, grants={"map": "~/.hf", "env": "A=1"}, missing="run `hf login`")
    box.hutch("--hf", "true").refused("--hf", "/home/tester/.hf", "hf login")
    box.configure({"hf": True})
    result = box.inside("echo ran$A")
    assert result.out == "ran" and "hf login" in result.stderr


@pytest.mark.parametrize("grants, words", [
    ({"maps": "/usr"}, 'did you mean "map"'), ({"map": True}, "a list of strings"),
    ({"seccomp": False}, "for users alone"), ({"trusted-folders": "/"}, "for users alone")])
def test_a_wrong_grant_is_named(box, grants, words):
    path = install(box, grants=grants)
    assert box.hutch("echo", "ran").out == "ran"
    box.hutch("--hf", "echo", "ran").refused(words)
    checked = box.hutch("plugins", "check", path)
    assert checked.returncode == 1 and words in checked.stderr


def test_new_writes_a_manifest_that_works(box):
    box.hutch("plugins", "new", "--manifest-only", "demo").out
    box.hutch("plugins", "check", "demo.json").out
    box.write(f"{USER_PLUGINS}/demo.json", box.read("demo.json"))
    assert box.hutch("--demo", "printenv", "DEMO_ENABLED").out == "1"


def test_show_includes_what_a_plugin_implies(box):
    github = box.hutch("plugins", "show", "github", env={"GH_TOKEN": "t" * 40}).out
    assert "api.github.com" in github and "GH_TOKEN" in github and "/usr" not in github
    assert "nested" in box.hutch("--agent", "codex", "plugins", "show", "agents").out
    box.mkdir("~/.hf")
    install(box, grants=GRANTS)
    shown = box.hutch("plugins", "show", "hf", env=ENV).out
    assert all(word in shown for word in ("/home/tester/.hf", "HF_HOME", "api.example.com"))


@pytest.mark.parametrize("text, words", [
    ("{", "mine.json:1"), ('{"abi": 2}', "ABI 2"), ('{"name": "mine", "abi": 1}', "summary"),
    (manifest("other"), "other"), (manifest("mine", newer=1), "newer"),
    (manifest("mine", options=[{"name": "map", "type": "list", "help": "x"}]), "--map"),
    (manifest("mine", options=[{"name": "mine", "type": "flag", "help": "x"}]), "switch"),
])
def test_a_broken_manifest_costs_that_plugin_alone(box, text, words):
    box.write(f"{USER_PLUGINS}/mine.json", text)
    result = box.hutch("--no-mine", "--ptrace", "echo", "ran")
    assert result.out == "ran" and words in result.stderr and result.stderr.count(words) < 3
    box.hutch("--mine", "echo", "ran").refused('"mine"')
    box.hutch("plugins", "show", "mine").refused('"mine" is broken')
    box.organisation({"enforce": {"mine": True}})
    box.hutch("echo", "ran").refused('"mine"')


def test_a_broken_manifest_that_protects_stops_the_launch(box, bundled):
    (bundled / "ai-jail.json").write_text("{")
    assert box.hutch("echo", "ran").out == "ran"
    box.write(".ai-jail", "")
    box.hutch("echo", "ran").refused("ai-jail")
    box.path(".ai-jail").unlink()
    (bundled / "guard.json").write_text("{")
    box.hutch("echo", "ran").refused("guard")


def test_a_plugin_that_is_not_installed_may_be_turned_off(box, bundled):
    for name in ("github", "audit"):
        (bundled / f"{name}.json").unlink()
    box.configure({"github": False, "audit-log": False})
    result = box.hutch("--no-github", "echo", "ran")
    assert (result.out, result.stderr) == ("ran", "")
    box.configure({"audit-log": True})
    box.hutch("true").refused("config.json:2", 'plugin "audit"')
    box.configure({"netwrok": False})
    box.hutch("true").refused('did you mean "network"')


def test_an_unknown_option_names_only_a_plugin_that_exists(box, bundled):
    (bundled / "ports.json").unlink()
    box.hutch("--forward-port", "80", "true").refused('plugin "ports"', "not installed")
    result = box.hutch("--frobnicate", "true")
    result.refused("--frobnicate")
    assert "plugin" not in result.stderr


def test_the_core_knows_every_bundled_option(box, bundled):
    plugins = json.loads(box.hutch("plugins", "--json").out)["plugins"]
    for path in PREFIX.glob("lib/hutch/plugins/*.json"):
        path.unlink()
    for plugin in plugins:
        for option in plugin["options"]:
            box.hutch(f"--{option}", "true").refused(f'plugin "{plugin["name"]}"')
