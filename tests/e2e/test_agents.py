"""Presets: what a known agent gets. A shell under the agent's name stands in for it."""
import json
import os
import re
from pathlib import Path

import pytest

from harness.agents import preset
from harness.machine import CHECKOUT, PREFIX

PRESETS = sorted(path.stem for path in (CHECKOUT / "plugins/agents/presets").glob("*.json"))
KEYS = {"ANTHROPIC_API_KEY": "claude-key", "OPENAI_API_KEY": "codex-key",
        "GEMINI_API_KEY": "gemini-key"}


def as_agent(box, name, script, *options, **more):
    if not box.path(f"~/bin/{name}").exists():
        box.write(f"~/bin/{name}", '#!/bin/sh\nexec sh "$@"\n', mode=0o755)
        box.env["PATH"] += f":{box.home}/bin"
    return box.hutch(*options, name, "-c", script, **more)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_an_agent_has_its_own_state_and_key_alone(box, name):
    for other in ("claude", "codex", "gemini"):
        box.write(f"~/.{other}/login.md", f"{other}-login\n")
    script = "cat ~/.*/login.md 2>/dev/null; env | grep -o '[a-z]*-key$'; echo ran"
    assert as_agent(box, name, script, env=KEYS).out.split() == [f"{name}-login", f"{name}-key",
                                                                 "ran"]
    assert as_agent(box, name, script, "--no-agent-state", env=KEYS).out == "ran"
    assert box.inside(script, env=KEYS).out == "ran"


@pytest.mark.parametrize("name", PRESETS)
def test_with_every_preset_an_unknown_name_lasts_inside_alone(box, name):
    state = json.loads(box.outside(f"grep -v '^ *//' {PREFIX}/lib/hutch/plugins/agents/{name}.json")
                       .out)["state"][0]
    first = as_agent(box, name, f"echo token > {state}login")
    assert (first.returncode, first.stderr) == (0, "")
    second = as_agent(box, name, f"cat {state}login")
    assert (second.out, second.stderr) == ("token", "")
    assert not box.path(f"{state}login").exists()
    as_agent(box, name, f"echo shared > {state}login", "--no-guard").out
    assert box.read(f"{state}login") == "shared\n"
    assert box.path(state).stat().st_mode & 0o777 == 0o700


def test_the_manifest_has_every_presets_project_files():
    stage = Path(os.environ["HUTCH_STAGE"]) / "lib/hutch/plugins"
    shares = json.loads((stage / "agents.json").read_text())["shares"]
    for name in PRESETS:
        text = re.sub(r"(?m)^ *//.*", "", (stage / f"agents/{name}.json").read_text())
        for kind, paths in json.loads(text)["project"].items():
            assert paths and set(paths) <= set(shares[f"guard-{kind}"])


@pytest.mark.parametrize("options", [[], ["--no-guard"]])
@pytest.mark.parametrize("before", [None, {"theme": "dark"}])
def test_a_state_file_saved_by_rename_lasts(box, options, before):
    if before:
        box.write("~/.claude.json", before, mode=0o600)
    login = {"oauthAccount": {"emailAddress": "me@example.com"}, "theme": "dark"}
    as_agent(box, "claude", "cd; cat > .draft; mv .draft .claude.json", *options,
             input=json.dumps(login)).out
    assert json.loads(box.read("~/.claude.json")) == login
    assert box.path("~/.claude.json").stat().st_mode & 0o777 == 0o600
    assert json.loads(as_agent(box, "claude", "cat ~/.claude.json", *options).out) == login


@pytest.mark.parametrize("options", [[], ["--no-guard"]])
def test_a_state_file_is_writable_in_a_read_only_home(box, options):
    as_agent(box, "claude", "cat > ~/.claude.json", "--no-private-home", *options,
             input='{"theme": "dark"}').out
    assert json.loads(box.read("~/.claude.json")) == {"theme": "dark"}


def test_a_dry_run_and_a_logged_out_run_write_nothing(box):
    assert "agents" in box.plan("--agent", "claude", "true")["plugins"]
    box.inside("mkdir ~/.claude && echo {} > ~/.claude.json", "--agent", "claude",
               "--no-agent-state").out
    assert list(box.home.glob(".claude*")) == []


def test_an_agent_reaches_its_own_hosts(box, internet):
    for host in ("api.anthropic.com", "platform.claude.com", "api.openai.com"):
        internet.https(host)

    def reaches(host, *options):
        return as_agent(box, "claude", f"curl -s https://{host} || true", *options).out != ""

    assert reaches("api.anthropic.com") and reaches("platform.claude.com")
    assert reaches("api.anthropic.com", "--no-agent-state")
    assert not reaches("api.openai.com")
    assert not reaches("api.anthropic.com", "--no-network")


@pytest.mark.parametrize("name, variable, folder", [
    ("claude", "CLAUDE_CONFIG_DIR", ""), ("codex", "CODEX_HOME", ""),
    ("gemini", "GEMINI_CLI_HOME", "/.gemini")])
def test_moved_state(box, name, variable, folder):
    box.write(f"~/.{name}/login.md", "usual")
    box.write(f"~/moved{folder}/login.md", "moved")
    script = f"cat ~/.{name}/login.md 2>/dev/null; cat ${variable}{folder}/login.md"
    assert as_agent(box, name, script, env={variable: box.path("~/moved")}).out == "moved"


def test_claude_dir_moves_the_folder_and_the_file(box):
    script = """echo '{"theme": "dark", "env": {"a": 1}}' > $CLAUDE_CONFIG_DIR/.claude.json"""
    as_agent(box, "claude", script, "--claude-dir", "~/work", env={"CLAUDE_CONFIG_DIR": "/x"}).out
    assert json.loads(box.read("~/work/.claude.json")) == {"theme": "dark"}
    assert list(box.home.glob(".claude*")) == []
    as_agent(box, "claude", "echo ran", "--claude-dir", "~").refused("whole home folder")


def test_a_project_can_only_take_state_away(box):
    box.write("~/.claude/login.md", "login")
    script = "cat ~/.claude/login.md 2>/dev/null; true"
    box.write(".hutch.json", {"agent": "claude"})
    assert box.inside(script).out == ""
    assert box.inside(script, "--agent", "claude").out == "login"
    box.write(".hutch.json", {"agent-state": False})
    assert as_agent(box, "claude", script).out == ""


def test_a_named_agent_can_be_started_by_a_wrapper(box):
    box.write("~/agents/claude", "#!/bin/sh\necho started\n", mode=0o755)
    box.env["PATH"] += f":{box.home}/agents"
    assert box.inside("~/agents/claude", "--agent", "claude").out == "started"


@pytest.mark.parametrize("name", ["clod", "../agents/claude"])
def test_an_unknown_agent_is_refused(box, name):
    box.inside("echo ran", "--agent", name).refused(name, ", ".join(PRESETS))


def test_codex_may_nest(box):
    script = "unshare -Urm true 2>/dev/null && echo nested; true"
    result = as_agent(box, "codex", script)
    assert (result.out, result.stderr) == ("nested", "")
    assert as_agent(box, "claude", script).out == ""


@pytest.mark.parametrize("policy, options, root, reason", [
    ({"deny-plugins": ["nested"]}, [], False, "policy"),
    ({"forbid": ["nested"]}, [], False, "policy"),
    ({}, ["--no-nested"], False, "turned off"),
    ({}, [], True, "root")])
def test_codex_is_warned_where_it_cannot_nest(box, policy, options, root, reason):
    box.organisation(policy)
    place = {"cwd": box.mkdir("/tmp/work"), "env": {"HOME": "/tmp/root"}} if root else {}
    box.path("/tmp/root").mkdir()
    result = box.inside("unshare -Urm true 2>/dev/null || echo flat", "--quiet", "--agent", "codex",
                        *options, root=root, **place)
    assert result.out == "flat"
    assert reason in result.stderr and "--sandbox danger-full-access" in result.stderr


def test_codex_is_warned_without_the_nested_plugin(box):
    box.outside(f"cp -r {PREFIX} ~/own && rm ~/own/lib/hutch/plugins/nested.*").out
    result = box.run(box.path("~/own/bin/hutch"), "--agent", "codex", "true")
    assert result.returncode == 0 and "not installed" in result.stderr


def test_a_user_adds_an_agent(box, internet):
    internet.https("api.example.com")
    preset(box, "mine", '\ufeff// mine\r\n{"state": ["~/.mine/", "~/.minerc"],\r\n'
           '"credentials": "MINE_KEY", "hosts": ["api.example.com",],}\r\n')
    script = "curl -s https://api.example.com > ~/.mine/page; echo $MINE_KEY > ~/.minerc"
    as_agent(box, "mine", script, env={"MINE_KEY": "key"}).out
    assert box.read("~/.mine/page") == "hello from api.example.com"
    assert box.read("~/.minerc") == "key\n"


def test_a_users_key_replaces_the_bundled_one_alone(box):
    preset(box, "claude", {"hosts": ["llm.example.com"]})
    plan = box.plan("--agent", "claude", "true")
    assert [rule["host"] for rule in plan["rules"] if rule["by"] == "agents"] == ["llm.example.com"]
    assert str(box.path("~/.claude")) in [mount["target"] for mount in plan["mounts"]]


def test_a_user_adds_an_agent_with_private_state(box):
    preset(box, "mine", {"version": 2, "state": "~/.mine/", "copy": "~/.mine/prompts",
                         "logins": {"~/.mine/auth.json": {"keys": "token"}}})
    box.write("~/.mine/prompts/a", "prompt")
    box.write("~/.mine/other", "other")
    script = """cd ~/.mine; cat prompts/a other; echo '{"token": "t", "url": "u"}' > auth.json"""
    assert as_agent(box, "mine", script).out == "prompt"
    assert json.loads(box.read("~/.mine/auth.json")) == {"token": "t"}


@pytest.mark.parametrize("forbidden", [[], ["map", "rw-map", "env", "allow-host"]])
def test_a_users_preset_grants_nothing_that_the_organisation_forbids(box, internet, forbidden):
    internet.https("api.example.com")
    box.organisation({"forbid": forbidden})
    box.write("~/papers/a", "paper\n")
    preset(box, "mine", {"state": ["~/papers/"], "pass": ["TOKEN"], "hosts": ["api.example.com"]})
    script = "cat ~/papers/a; echo $TOKEN; curl -s https://api.example.com; echo; echo ran"
    result = as_agent(box, "mine", script, env={"TOKEN": "token"})
    granted = [] if forbidden else ["paper", "token", "hello", "from", "api.example.com"]
    assert result.out.split() == [*granted, "ran"]
    assert result.stderr.count("hutch: ignored: ") == (3 if forbidden else 0)


@pytest.mark.parametrize("text, words", [
    ('{"host": []}', ':1:2: unknown key "host"; did you mean "hosts"?'),
    ('{"guard": {"settings": {"~/a": {"safe": []}}}}', 'unknown key "safe"'),
    ('{"state": [".mine"]}', ":1:12: expected a path"),
    ('{"hosts": [1]}', "expected a string"),
    ('{"version": 3}', "version 1 or 2"),
    ('{"version": 2, "guard": {}}', "version 1, the only"),
    ('{"project": {"checked": ["../x"]}}', "within the project"),
    ('{"logins": {"~/a": {"key": []}}}', 'did you mean "keys"'),
    ('{"providers": {}}', "expected a list"),
    ("[]", "expected an object"),
    ("{", "mine.json:1:")])
def test_a_broken_preset_is_refused(box, text, words):
    path = preset(box, "mine", text)
    as_agent(box, "mine", "echo ran").refused(path, words)
