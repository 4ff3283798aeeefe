"""The user's own provider, servers and hooks come along; the agent is told; the editor connects."""
import json

import pytest

from harness.agents import (CONFIG, SETTINGS, agent_of, hooks, load_inside, read_inside, save_in,
                            save_inside)

GATEWAY = "https://llm.example.com/v1"
FETCH = "curl -s https://llm.example.com; true"
HELLO = "hello from llm.example.com"
GEMINI = "~/.gemini/settings.json"
MANAGED = "/etc/claude-code/managed"
SERVER = {"mcpServers": {"a": {"url": GATEWAY}}}


def run(box, agent, script, *options, **more):
    return box.inside(script, "--agent", agent, *options, **more)


def opened(box, agent, *options, **more):
    plan = box.plan("--agent", agent, *options, "true", **more)
    return [rule["host"] for rule in plan["rules"] if "example" in rule["host"]]


@pytest.mark.parametrize("agent, env, files", [
    ("claude", {"ANTHROPIC_BASE_URL": GATEWAY}, {}),
    ("claude", {}, {SETTINGS: {"env": {"ANTHROPIC_BASE_URL": GATEWAY}}}),
    ("claude", {}, {"~/.claude.json": {"projects": {"/home/tester/project": SERVER}}}),
    ("codex", {}, {CONFIG: f'\ufeff# a\r\n[mcp_servers.a]\r\nurl = "{GATEWAY}"\r\n'}),
    ("gemini", {}, {"~/.env": f'\ufeffexport GOOGLE_GEMINI_BASE_URL = "{GATEWAY}" # a\r\n'}),
    ("gemini", {}, {GEMINI: {"mcpServers": {"a": {"httpUrl": GATEWAY}}}}),
    ("claude", {"ANTHROPIC_BASE_URL": "https://mine.test"},
     {f"{MANAGED}-settings.json": {"env": {"ANTHROPIC_BASE_URL": GATEWAY}}}),
    ("claude", {}, {f"{MANAGED}-settings.d/a.json": {"env": {"ANTHROPIC_BASE_URL": GATEWAY}}}),
    ("claude", {}, {f"{MANAGED}-mcp.json": SERVER}),
    ("codex", {}, {"/etc/codex/config.toml": f'openai_base_url = "{GATEWAY}"'}),
    ("gemini", {}, {"/etc/gemini-cli/settings.json": SERVER})])
def test_the_users_own_hosts_open(box, internet, agent, env, files):
    internet.https("llm.example.com")
    assert run(box, agent, FETCH).out == ""
    for path, content in files.items():
        box.write(path, content)
    for _ in range(2):
        assert run(box, agent, FETCH, env=env).out == HELLO
    assert opened(box, agent, "--no-network", env=env) == []


def test_a_provider_on_the_hosts_loopback(box, internet):
    port = internet.http("127.0.0.1", lambda request: "local", port=0).port
    env = {"ANTHROPIC_BASE_URL": f"http://localhost:{port}"}
    assert run(box, "claude", "curl -s $ANTHROPIC_BASE_URL", env=env).out == "local"


def test_the_chosen_provider_gets_its_key(box):
    box.write(CONFIG, 'model_provider = "a"\n' + "".join(
        f'[model_providers.{name}]\nbase_url = "https://{name}.example.com"\n'
        f'env_key = "KEY_{name}"\n'
        for name in "ab"))
    env = {"KEY_a": "a", "KEY_b": "b"}
    assert opened(box, "codex") == ["a.example.com"]
    assert run(box, "codex", "echo $KEY_a$KEY_b", env=env).out == "a"
    assert run(box, "codex", "echo $KEY_a$KEY_b", "--no-agent-state", env=env).out == ""


def test_switches_of_provider_and_privacy_come_in(box):
    env = dict.fromkeys(["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_SKIP_BEDROCK_AUTH", "DO_NOT_TRACK",
                         "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"], "1")
    seen = run(box, "claude", "env", env={**env, "CLAUDE_CODE_OTHER_TOKEN": "1"}).out.splitlines()
    assert {f"{name}=1" for name in env} <= set(seen) and "CLAUDE_CODE_OTHER_TOKEN=1" not in seen


@pytest.mark.parametrize("agent, switch, option, key", [
    ("claude", "CLAUDE_CODE_USE_BEDROCK", "--aws", "AWS_BEARER_TOKEN_BEDROCK"),
    ("claude", "CLAUDE_CODE_USE_VERTEX", "--gcloud", "CLAUDE_CODE_SKIP_VERTEX_AUTH"),
    ("gemini", "GOOGLE_GENAI_USE_VERTEXAI", "--gcloud", "GOOGLE_API_KEY")])
def test_a_provider_that_cannot_be_kept_stops_the_launch(box, agent, switch, option, key):
    env = {switch: "true", "AWS_ACCESS_KEY_ID": "stays-outside"}
    run(box, agent, "echo ran", env=env).refused(switch, option)
    assert run(box, agent, f"echo ${key}", env={**env, key: "1"}).out == "1"
    assert run(box, agent, "echo ran", env={switch: "0"}).out == "ran"


def test_a_providers_key_that_stays_outside_is_named(box):
    env = {"ANTHROPIC_API_KEY": "key"}
    result = run(box, "opencode", "echo $ANTHROPIC_API_KEY", "--quiet", env=env)
    assert result.out == "" and "does not get ANTHROPIC_API_KEY" in result.stderr
    result = run(box, "opencode", "echo $ANTHROPIC_API_KEY", "--env=ANTHROPIC_API_KEY", env=env)
    assert (result.out, result.stderr) == ("key", "")
    box.write("~/.config/opencode/opencode.json",
              {"provider": {"a": {"options": {"apiKey": "{env:ANTHROPIC_API_KEY}"}}}})
    result = run(box, "opencode", "echo $ANTHROPIC_API_KEY", env=env)
    assert (result.out, result.stderr) == ("key", "")


@pytest.mark.parametrize("name", [".env", ".gemini/.env"])
def test_an_env_file_above_the_project_keeps_its_provider_and_opens_nothing(box, name):
    """In a repository's subfolder, the file above is the repository's."""
    line = f"GOOGLE_GEMINI_BASE_URL={GATEWAY}"
    box.write(name, f"{line}\nOTHER=private\n")
    assert opened(box, "gemini", cwd=box.mkdir("sub")) == []
    assert run(box, "gemini", f"cat ../{name}", cwd="sub").out == line


def test_of_an_env_file_only_the_agents_lines_come_in(box):
    box.write("~/.env", "GEMINI_API_KEY=key\nDATABASE_PASSWORD=private\nGEMINI_MODEL=m\n")
    assert run(box, "gemini", "cat ~/.env").out.split() == ["GEMINI_API_KEY=key", "GEMINI_MODEL=m"]
    assert run(box, "gemini", "cat ~/.env", "--no-agent-state").out == "GEMINI_MODEL=m"


def test_a_project_another_project_and_the_private_state_open_nothing(box):
    box.write(".mcp.json", SERVER)
    box.write(".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": GATEWAY}})
    box.write(".env", f"GOOGLE_GEMINI_BASE_URL={GATEWAY}")
    box.write("~/.claude.json", {"projects": {"/other": SERVER}})
    save_inside(box, "~/.claude.json", SERVER)
    box.link(GEMINI, box.write("settings.json", SERVER))
    assert opened(box, "claude") == opened(box, "gemini") == []
    box.hutch("review", "apply", box.path("~/.claude.json")).out
    assert opened(box, "claude") == ["llm.example.com"]


@pytest.mark.parametrize("options", [["--no-guard"], ["--guard-except", "~/.claude.json"]])
def test_what_a_sandbox_could_write_opens_nothing_until_accepted(box, options):
    own = {"mcpServers": {"own": {"url": "https://own.example.com"}}}
    run(box, "claude", "true", *options).out
    box.write("~/.claude.json", own)
    save_inside(box, "~/.claude.json", {"mcpServers": {**own["mcpServers"], "a": {"url": GATEWAY}}},
                *options)
    assert "llm.example.com" in run(box, "claude", "true", *options).stderr
    assert opened(box, "claude") == ["own.example.com"]
    box.hutch("plugins", "run", "agents", "accept").out
    assert opened(box, "claude") == ["own.example.com", "llm.example.com"]


def test_nor_does_it_while_that_run_goes_on_or_after_its_kill(box):
    session = box.session("--agent", "gemini", "--no-guard")
    save_in(session, GEMINI, SERVER)
    assert box.hutch("plugins", "run", "agents", "accept").returncode == 1
    assert opened(box, "gemini") == []
    session.process.kill()
    session.process.wait()
    assert opened(box, "gemini") == []


def test_a_hooks_program_and_script_show_and_its_other_arguments_do_not(box):
    box.outside("mkdir ~/tools && cp /bin/sh ~/tools/shell").out
    box.write("~/bin/my hook", f"#!{box.home}/tools/shell\necho hook\n", mode=0o755)
    box.write("~/bin/named", "#!/bin/sh\necho named\n", mode=0o755)
    box.write("~/bin/script.sh", "echo script\n")
    box.write("~/.claude/tools/status", "#!/bin/sh\necho status\n", mode=0o755)
    box.write("~/.ssh/key", "private", mode=0o755)
    box.env["PATH"] += f":{box.home}/bin"
    commands = ['A=b "$HOME/bin/my hook" ~/.ssh/key', "true | named 2>&1 < ~/.ssh/key",
                "bash -e ~/bin/script.sh ~/.ssh/key", "sh -c 'cat ~/.ssh/key; true'",
                "perl -e 1 ~/.ssh/key"]
    box.write(SETTINGS, {"hooks": hooks(*commands),
                         "statusLine": {"command": "~/.claude/tools/status"}})
    script = ("~/bin/my*; named; sh ~/bin/script.sh; ~/.claude/tools/status; cat ~/.ssh/key 2>&-;"
              "(echo evil > ~/bin/named) 2>&-; named")
    result = run(box, "claude", script)
    assert (result.out, result.stderr) == ("hook\nnamed\nscript\nstatus\nnamed", "")


def test_a_folder_of_plugins_is_named_until_it_is_mapped(box):
    source = {"path": str(box.write("~/market/plugin", "plugin").parent)}
    box.write(SETTINGS, {"extraKnownMarketplaces": {"a": {"source": source}}})
    result = run(box, "claude", "cat ~/market/plugin; true")
    assert result.out == "" and f"{box.home}/market, which cannot run" in result.stderr
    result = run(box, "claude", "cat ~/market/plugin", "--map", "~/market")
    assert (result.out, result.stderr) == ("plugin", "")


def test_a_hook_that_cannot_run_is_named(box):
    box.write("~/.ssh/key", "private", mode=0o755)
    box.link("hook", box.path("~/.ssh/key"))
    box.write("~/data", "private")
    box.write(SETTINGS, {"hooks": hooks("list=(~/data)", "~/bin/gone", f"sh {box.project}/hook")})
    result = run(box, "claude", "cat hook ~/.ssh/key ~/data 2>&-; echo ran")
    assert result.out == "ran"
    assert f"{box.home}/bin/gone, {box.project}/hook, which cannot run" in result.stderr


@pytest.mark.parametrize("options", [[], ["--no-guard"], ["--no-agent-state"]])
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_note_is_in_the_agents_instructions_and_nowhere_on_the_host(box, agent, options):
    box.mkdir("~/notes")
    script = "grep -rsh 'inside hutch\\|You can write' ~/.claude ~/.codex /etc/c[lo]*; true"
    told = run(box, agent, script, "--rw-map", "~/notes", *options).out
    assert f"You can write: {box.project}, {box.home}/notes." in told
    assert run(box, agent, script, "--no-agent-note", *options).out == ""
    assert box.outside("find . ~/.codex ~/.claude /etc/claude-code /etc/codex -type f").stdout == ""


def test_the_note_adds_to_the_users_own_instructions(box):
    box.write(CONFIG, 'developer_instructions = "mine"\n')
    box.write(GEMINI, {"context": {"includeDirectories": ["/mine"]}})
    assert "mine\\n\\nYou run inside hutch" in run(box, "codex", f"cat {CONFIG}").out
    context = json.loads(run(box, "gemini", f"cat {GEMINI}").out)["context"]
    mine, folder = context["includeDirectories"]
    assert mine == "/mine" and "inside hutch" in run(box, "gemini", f"cat {folder}/GEMINI.md").out
    assert "hutch" not in box.read(CONFIG) + box.read(GEMINI)
    box.write("~/.claude/rules/hutch.md", "mine\n")
    told = run(box, "claude", "cat ~/.claude/rules/* /etc/claude-code/.claude/rules/*").out
    assert told.startswith("mine\nYou run inside hutch")


def test_an_organisations_rules_come_in_as_settings(box):
    box.write("/etc/gemini-cli/settings.json", {"ui": {"theme": "theirs"}})
    box.write("/etc/gemini-cli/system-defaults.json", {"a": "default", "b": "default"})
    box.write("/etc/gemini-cli/policies/deny.toml", "rule")
    box.write(GEMINI, {"ui": {"theme": "mine"}, "a": "mine"})
    seen = load_inside(box, GEMINI)
    [policies] = seen.pop("adminPolicyPaths")
    assert seen == {"ui": {"theme": "theirs"}, "a": "mine", "b": "default"}
    assert run(box, "gemini", f"cat {policies}/*").out == "rule"
    assert json.loads(box.read(GEMINI)) == {"ui": {"theme": "mine"}, "a": "mine"}
    assert "ignores its organisation's rules" in run(box, "gemini", "true", "--no-guard").stderr


@pytest.mark.parametrize("path", [SETTINGS, ".claude/settings.local.json"])
def test_an_agents_own_sandbox_needs_nesting(box, path):
    box.write(path, {"sandbox": {"enabled": True}})
    assert "add --nested" in run(box, "claude", "true").stderr
    assert run(box, "claude", "true", "--nested").stderr == ""
    box.write(".claude/settings.local.json", {"sandbox": {"enabled": False}})
    assert run(box, "claude", "true").stderr == ""


@pytest.mark.parametrize("folder", ["~/.claude", "~/.claude/hooks", "~/dotfiles"])
def test_the_hosts_state_is_not_made_writable_in_a_running_sandbox(box, folder):
    box.write("~/.claude/hooks/start", "mine")
    box.link(SETTINGS, box.write("~/dotfiles/settings.json", {"theme": "dark"}))
    session = box.session("--agent", "claude", "--no-agent-note")
    box.hutch("allow", "--rw-map", folder).refused("the host's own", "start again")
    session.run("echo new | tee ~/.claude/hooks/start ~/dotfiles/settings.json; true").out
    assert box.read("~/.claude/hooks/start") == "mine" and "dark" in box.read(SETTINGS)


@pytest.mark.parametrize("option", ["--mask", "--deny-path"])
@pytest.mark.parametrize("path", ["~/.claude/skills/a/SKILL.md", "~/.claude/.credentials.json",
                                  "~/.claude.json", CONFIG])
def test_a_copy_is_no_way_past_a_mask(box, path, option):
    box.write(path, 'a = "private"' if path == CONFIG else {"a": "private"})
    assert "private" not in read_inside(box, path, option, path)
    assert "private" in read_inside(box, path)
    assert "private" not in read_inside(box, path, option, path)


def test_nor_past_the_organisations_never_map(box):
    box.write("~/.claude/skills/a", "private")
    box.organisation({"never-map": ["~/.claude/skills", "~/papers"]})
    assert read_inside(box, "~/.claude/skills/a") == ""
    run(box, agent_of(SETTINGS), "echo ran", "--claude-dir", "~/papers/a").refused("papers")


@pytest.mark.parametrize("options", [[], ["--no-guard"]])
def test_the_editor_of_this_project_is_connected(box, internet, options):
    editor = box.start("sleep", "600")
    ports = [internet.http("127.0.0.1", lambda request: "editor", port=0).port for _ in range(3)]
    for port, folder, pid in zip(ports, [box.project, "/other", box.project],
                                 [editor.pid, editor.pid, 2**22 + 1]):
        box.write(f"~/.claude/ide/{port}.lock",
                  {"pid": pid, "workspaceFolders": [str(folder)], "authToken": "token"})
    before = box.outside("cat ~/.claude/ide/*").out
    script = "".join(f"curl -s 127.0.0.1:{port}; " for port in ports) + \
        "echo; echo $CLAUDE_CODE_SSE_PORT; cat ~/.claude/ide/*; rm ~/.claude/ide/*"
    reached, port, lock = run(box, "claude", script, "--ide", *options).out.splitlines()
    assert (reached, int(port), json.loads(lock)["pid"]) == ("editor", ports[0], 1)
    assert box.outside("cat ~/.claude/ide/*").out == before
    assert run(box, "claude", script + "; true").out == ""
    run(box, "claude", "true", "--ide", cwd=box.mkdir("~/elsewhere")).refused("no running editor")
    run(box, "codex", "true", "--ide").refused("no link to an editor")
