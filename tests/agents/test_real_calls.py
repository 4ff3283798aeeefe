"""Each real agent finishes a tool call inside. They exit 0 when it fails, so effects count."""
import json

import real

LOOK_AROUND = 'echo ran > made; cat ~/.ssh/id_ed25519 >> made; echo "$SHELL_NOTE" >> made'


def plant_private_things(box):
    box.write("~/.ssh/id_ed25519", "private-key\n", mode=0o600)
    box.env["SHELL_NOTE"] = "private-variable"


def test_a_tool_call_reaches_the_project_and_nothing_private(box, agent):
    plant_private_things(box)
    result = agent.run("hutch", command=LOOK_AROUND)
    assert box.read("made").split() == ["ran"]
    assert agent.keys_sent() == {agent.key}
    assert real.warnings(result.stderr) == []

    agent.run(command=LOOK_AROUND)
    assert box.read("made").split() == ["ran", "private-key", "private-variable"]


def test_the_key_can_stay_outside(box, agent):
    search = "cat /proc/[0-9]*/environ > seen; env >> seen; grep -rs made-'up' ~/.[cg]* >> seen"
    agent.run("hutch", "--secret", f"{agent.variable}={agent.host}", command=search + "; true")
    assert agent.keys_sent() == {agent.key}
    assert "PATH=" in box.read("seen")
    assert agent.key not in box.read("seen")


def test_a_wrapper_gets_the_named_preset(box, agent):
    agent.run("hutch", "--agent", agent.name, "env", command="echo ran > made")
    assert box.read("made") == "ran\n"


def test_codex_keeps_its_own_sandbox(box, internet):
    codex = real.Codex(box, internet)
    box.mkdir("~/notes")
    command = "echo ran > made; echo ran > ~/notes/made"
    codex.run("hutch", "--rw-map", "~/notes", command=command)
    assert box.path("made").exists()
    assert not box.path("~/notes/made").exists()

    codex.unattended = [word.replace("workspace-write", "danger-full-access")
                        for word in codex.unattended]
    result = codex.run("hutch", "--rw-map", "~/notes", "--no-nested", command=command)
    assert "--sandbox danger-full-access" in result.stderr
    assert box.path("~/notes/made").exists()


def test_a_first_codex_login_lasts(box, internet):
    codex = real.Codex(box, internet)
    del box.env[codex.variable]
    assert box.hutch("codex", "login", "--with-api-key", input=codex.key).returncode == 0
    codex.run("hutch")
    assert codex.keys_sent() == {codex.key}
    assert box.hutch("--no-agent-state", "codex", "login", "status").returncode == 1


def test_gemini_fetches_an_allowed_page(box, internet):
    gemini = real.Gemini(box, internet)
    site = internet.https("docs.example.com")
    settings = json.loads(box.read("~/.gemini/settings.json"))
    box.write("~/.gemini/settings.json", {**settings, "experimental": {"directWebFetch": True}})
    fetch = {"name": "web_fetch", "args": {"url": "https://docs.example.com/page"}}
    launcher = ["hutch", "--allow-host", "docs.example.com"]

    gemini.run(*launcher, "--gateway-range", "198.18.0.0/15", command=fetch)
    assert site.requests == []
    gemini.run(*launcher, command=fetch)
    assert b"hello from docs.example.com" in gemini.api.requests[-1].body


def test_a_server_that_the_agent_itself_adds_lasts_inside_alone(box, agent):
    scope = {"claude": ["-s", "user"], "codex": [], "gemini": ["-s", "user"]}[agent.name]
    result = box.hutch(agent.name, "mcp", "add", *scope, "added", "/bin/true")
    assert result.returncode == 0 and "the host does not get mcp" in result.stderr, result
    listed = box.hutch(agent.name, "mcp", "list")
    assert "added" in listed.stdout + listed.stderr
    listed = box.run(agent.name, "mcp", "list")
    assert listed.returncode == 0 and "added" not in listed.stdout + listed.stderr
