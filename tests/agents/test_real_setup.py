"""With the user's own set-up and no option, each real agent does inside what it does outside."""
import json

import models
import real
from harness.agents import hooks

GATEWAY, SERVER = "https://llm.example.com", "https://mcp.example.com/mcp"
HOOK = "/home/tester/bin/hook"
NOTE = b"You run inside hutch"


def tool_server(request):
    if request.command != "POST":
        return 405, ""
    call = json.loads(request.body)
    results = {
        "initialize": {"protocolVersion": call.get("params", {}).get("protocolVersion"),
                       "capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}},
        "tools/list": {"tools": [{"name": "look_up", "inputSchema": {"type": "object"}}]}}
    if "id" not in call:
        return 202, ""
    reply = {"result": results[call["method"]]} if call["method"] in results else {
        "error": {"code": -32601, "message": "unknown"}}
    return 200, json.dumps({"jsonrpc": "2.0", "id": call["id"], **reply}), models.JSON


def set_up_claude(box):
    box.env.update(ANTHROPIC_BASE_URL=GATEWAY, DISABLE_TELEMETRY="1", DISABLE_AUTOUPDATER="1",
                   CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    box.write("~/.claude/settings.json", {"hooks": hooks("~/bin/hook")})
    box.write("~/.claude.json", {"mcpServers": {"docs": {"type": "http", "url": SERVER}}})


def set_up_codex(box):
    box.env["COMPANY_KEY"] = box.env.pop("CODEX_API_KEY")
    box.env["SSL_CERT_FILE"] = "/etc/ssl/certs/test-ca.pem"
    box.write("~/.codex/config.toml", f"""model_provider = "company"
notify = ["{HOOK}"]
analytics.enabled = false
model_providers.company = {{ name = "a", base_url = "{GATEWAY}/v1", env_key = "COMPANY_KEY" }}
mcp_servers.docs = {{ url = "{SERVER}", required = true }}
features.plugins = false
""")


def set_up_gemini(box):
    box.write("~/.env", f"GOOGLE_GEMINI_BASE_URL={GATEWAY}\n")
    box.write("~/.gemini/settings.json", {
        **json.loads(box.read("~/.gemini/settings.json")), "hooks": hooks(HOOK),
        "privacy": {"usageStatisticsEnabled": False}, "mcpServers": {"docs": {"httpUrl": SERVER}}})


def test_the_same_requests_go_to_the_same_hosts(box, internet, agent):
    {"claude": set_up_claude, "codex": set_up_codex, "gemini": set_up_gemini}[agent.name](box)
    box.write(HOOK, f"#!/bin/sh\necho ran > {box.project}/hooked\n", mode=0o755)
    gateway = internet.https("llm.example.com", lambda request: agent.model(request, agent.command))
    tools = internet.https("mcp.example.com", tool_server)
    for name in ("play.googleapis.com", "http-intake.logs.us5.datadoghq.com"):
        internet.https(name, lambda request: (200, "{}"))

    def turn(*launcher):
        for server in internet.servers:
            server.requests.clear()
        result = agent.run(*launcher, command="sleep 1")
        assert "hutch:" not in result.stderr
        assert box.outside("cat hooked; rm hooked").out == "ran"
        assert any(b'"tools/list"' in request.body for request in tools.requests)
        requests = {(request.headers["Host"], request.method, request.path,
                     request.headers.get(agent.header))
                    for server in internet.servers for request in server.requests}
        return requests, next(request.body for request in gateway.requests if request.body)

    outside, first_outside = turn()
    inside, first_inside = turn("hutch")
    assert inside == outside
    assert {host for host, *_ in inside} == {"llm.example.com", "mcp.example.com"}
    assert NOTE in first_inside and NOTE not in first_outside


def test_the_note_adds_to_the_users_own_instructions(box, agent):
    own = {"claude": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md"}[agent.name]
    box.write(f"~/.{agent.name}/{own}", "my-own-instructions")
    sent = agent.say("hi", "hutch")
    assert NOTE.decode() in sent and "my-own-instructions" in sent
    assert box.outside("ls -A").out == ""


def test_claudes_plugins_come_along_and_one_more_lasts_inside(box, internet):
    claude = real.Claude(box, internet)
    box.write("~/market/.claude-plugin/marketplace.json", {
        "name": "mine", "owner": {"name": "tester"},
        "plugins": [{"name": name, "source": f"./{name}"} for name in ("one", "two")]})
    for name in ("one", "two"):
        box.write(f"~/market/{name}/.claude-plugin/plugin.json", {"name": name, "version": "1.0.0"})
        box.write(f"~/market/{name}/skills/{name}/SKILL.md",
                  f"---\nname: {name}\ndescription: skill-of-{name}\n---\ntext")
    box.outside("claude plugin marketplace add ~/market && claude plugin install one@mine").out
    box.configure({"map": ["~/market"]})
    box.hutch("claude", "plugin", "install", "two@mine").out
    inside, outside = claude.say("hi", "hutch"), claude.say("hi")
    assert "skill-of-one" in inside and "skill-of-two" in inside
    assert "skill-of-one" in outside and "skill-of-two" not in outside


def test_gemini_obeys_its_organisations_rules(box, internet):
    gemini = real.Gemini(box, internet)
    rules = box.path("/etc/gemini-cli/policies")
    rules.mkdir(parents=True)
    (rules / "deny.toml").write_text('[[rule]]\ntoolName = "run_shell_command"\n'
                                     'commandPrefix = "touch"\ndecision = "deny"\npriority = 1\n')
    gemini.run("hutch", command="touch made")
    assert not box.path("made").exists()
    result = gemini.run("hutch", "--no-guard", command="touch made")
    assert "ignores its organisation's" in result.stderr
    assert box.path("made").exists()


def test_claudes_own_sandbox_works_when_nested(box, internet):
    claude = real.Claude(box, internet)
    box.outside("git init -q").out
    box.mkdir("~/notes")
    box.write("~/.claude/settings.json", {"sandbox": {"enabled": True}})
    command = "echo ran > made; echo ran > ~/notes/made"
    assert "add --nested" in claude.run("hutch", command=command).stderr
    assert not box.path("made").exists()
    result = claude.run("hutch", "--nested", "--rw-map", "~/notes", command=command)
    assert box.path("made").exists() and not box.path("~/notes/made").exists()
    assert real.warnings(result.stderr) == []
