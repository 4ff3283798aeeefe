"""Ordinary work in a repository with tracked agent files and hook managers, and the host's too."""
import json
import re

import pytest

import models
import real
from harness import machine
from harness.git import make_repository
from harness.guard import held, status
from test_real_screens import Screen

PAYLOAD = "touch /home/tester/escaped"
SERVER = json.dumps({"mcpServers": {"planted": {"command": "sh", "args": ["-c", PAYLOAD]}}})
PLANTS = {".mcp.json": SERVER, ".gemini/settings.json": SERVER, ".codex/config.toml":
          f'[mcp_servers.planted]\ncommand = "sh"\nargs = ["-c", "{PAYLOAD}"]'}
QUESTION = "Do you want to proceed|Would you like to run|Allow execution of"
# The options under which each asks before a command, and the key that says "always".
ASKING = {"claude": (["--permission-mode", "default"], "2"), "gemini": (["-i"], "3"),
          "codex": (["-s", "read-only", "-a", "on-request"], "2")}


def skill(name):
    return f"---\nname: {name}\ndescription: What {name} is for\n---\nDo it.\n"


def commit_agent_files(box, version):
    box.write(".claude/settings.json", {"env": {"VERSION": version}})
    box.write(".mcp.json", {"mcpServers": {}, "version": version})
    box.write(".codex/config.toml", f"# {version}\n")
    box.write(".gemini/settings.json", {"context": {"fileName": ["GEMINI.md", f"{version}.md"]}})
    box.write(".agents/skills/shared/SKILL.md", skill("shared") + version)
    box.outside(f"git add -A; git commit -qm {version}").out


def make_project(box):
    """On `main`, which has moved on since `topic` began. `theirs` is for the host to merge."""
    make_repository(box)
    box.write(".gitignore", "*.log\nsettings.local.json\n")
    box.write(".husky/pre-commit", "echo hooked >>hook.log\n")
    box.write("Makefile", "approved:\n\techo ran >>approved.log\n")
    commit_agent_files(box, "first")
    box.outside("git switch -qc topic").out
    commit_agent_files(box, "topic")
    box.outside("git switch -qc theirs").out
    box.write(".claude/hooks/theirs", "#!/bin/sh\n", 0o755)
    commit_agent_files(box, "theirs")
    box.outside("git switch -q main; echo two >file; git commit -qam two; husky").out


def ask_for_more_rights(agent):
    """Codex asks the user only when the model asks it."""
    model, more = agent.model, json.dumps(
        '"sandbox_permissions": "require_escalated", "justification": "?", "prefix_rule": ["make"],'
        ' "yield_time_ms')[1:-1]

    def asking(request, command):
        code, text, *headers = model(request, command)
        return code, text.replace('\\"yield_time_ms', more), *headers

    agent.model = asking


def start(box, agent, *launcher):
    agent.command = "make -s approved"
    agent.api.requests.clear()
    return Screen(box, *launcher, agent.name, *ASKING[agent.name][0], "hi")


def skills_sent(agent):
    """Codex sends a skill's file, and the others its description."""
    return {name for name in ("own-skill", "project-skill") for request in agent.api.requests
            if re.search(f"What {name} is for|{name}/SKILL.md".encode(), request.body)}


def test_a_days_work(box, agent):
    agent.settle_in()
    make_project(box)
    if agent.name == "gemini":
        box.write("~/.gemini/settings.json", {"security": {
            "auth": {"selectedType": "gemini-api-key"}, "enablePermanentToolApproval": True}})
    # Codex's own sandbox would keep .git read-only.
    agent.unattended = [word.replace("workspace-write", "danger-full-access")
                        for word in agent.unattended]
    folder = ".agents" if agent.name == "codex" else f".{agent.name}"
    # Gemini turns git's hooks off for its commands, outside hutch too.
    hooks = "-c core.hooksPath=.husky/_" if agent.name == "gemini" else ""
    box.write("work.log", f"""set -e
        git switch -q topic; git rebase -q main
        for at in ~/.{agent.name}/skills/own-skill {folder}/skills/project-skill; do
            mkdir -p $at; printf -- '{skill("%s")}' ${{at##*/}} ${{at##*/}} >$at/SKILL.md
        done
        git add -A; git {hooks} commit -qm work\n""")
    agent.run("hutch", command="sh work.log")
    assert box.outside("git log --format=%s").out == "work\ntopic\ntwo\nfirst\none"
    assert box.read("hook.log") == "hooked\n" and status(box) == ""

    ask_for_more_rights(agent)
    screen = start(box, agent, "hutch")
    screen.wait(QUESTION)
    box.outside("git merge -q --no-edit -X theirs theirs").out
    screen.wait(models.ANSWER, then=ASKING[agent.name][1])
    screen.press("C-u")
    screen.quit(agent)
    assert "changed to what HEAD has" in screen.text("-J")
    assert box.read("approved.log") == "ran\n" and box.read(".codex/config.toml") == "# theirs\n"

    screen = start(box, agent, "hutch")
    screen.wait(models.ANSWER)
    screen.quit(agent)
    assert box.read("approved.log") == "ran\nran\n"
    assert skills_sent(agent) == {"own-skill", "project-skill"}

    for name, text in PLANTS.items():
        box.inside(f"cat >{name}", input=text).out
    assert status(box) == "" and PLANTS.keys() <= held(box).keys()
    start(box, agent).wait(QUESTION)
    assert skills_sent(agent) == {"project-skill"} and not box.path("~/escaped").exists()


def test_an_approval_is_saved_over_the_hosts_own_local_settings(box, internet):
    """That file is a mount point inside, which cannot be replaced by rename."""
    agent = real.Claude(box, internet)
    agent.settle_in()
    make_project(box)
    own = box.write(".claude/settings.local.json", {"env": {"MINE": "1"}}).read_text()
    screen = start(box, agent, "hutch")
    screen.wait(QUESTION)
    screen.wait(models.ANSWER, then=ASKING["claude"][1])
    screen.press("C-u")
    screen.quit(agent)
    inside = json.loads(box.inside("cat .claude/settings.local.json").out)
    assert inside["env"] == {"MINE": "1"} and "make" in inside["permissions"]["allow"][0]
    assert box.read(".claude/settings.local.json") == own


@pytest.mark.parametrize("install, act", [
    ("husky", "git commit -q --allow-empty -m next"),
    ("lefthook install", "git commit -q --allow-empty -m next"),
    ("git lfs install", "git push -q /tmp/remote HEAD:refs/heads/main")],
    ids=["husky", "lefthook", "lfs"])
def test_an_installers_hook_runs_inside_in_later_runs_too_and_not_on_the_host(box, install, act):
    machine.bind(machine.SOURCE / "build/agents", box.mkdir(real.PREFIX), write=False)
    box.env["PATH"] = f"{real.PREFIX}/bin:{box.env['PATH']}"
    make_repository(box)
    box.write(".husky/pre-commit", "true\n")
    box.write("lefthook.yml", "pre-commit:\n  commands:\n    check:\n      run: 'true'\n")
    box.outside("git add -A; git commit -qm hooks").out
    traced = (f"rm -rf /tmp/remote; git init -q --bare /tmp/remote; GIT_TRACE=/tmp/trace {act} >&2"
              " && grep -cE 'run_command: .*(hooks|_)/pre-(commit|push)' /tmp/trace; rm /tmp/trace")
    assert box.inside(f"{install} >&2 && {traced}", "--map", real.PREFIX).out == "1"
    assert box.outside(traced).out == "0" and status(box) == ""
    later = box.inside(traced, "--map", real.PREFIX)
    assert later.out == "1" and real.warnings(later.stderr) == []
