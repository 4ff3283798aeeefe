"""Starting with an agent's state: next to a bare launch, and with much of it next to none."""
import json
import os

from harness import machine
from measure import race

FILES = int(os.environ.get("HUTCH_BENCH_FILES", 50_000))
ROUNDS = min(200, FILES // 25)


def repository(box, name, files):
    box.outside(f"git init -q {name} && cd {name} && seq {files // 100} | xargs -r mkdir && "
                "for d in *; do [ -d $d ] && (cd $d; seq 100 | xargs touch); done; echo x >file &&"
                "git add . && git -c gc.auto=0 -c user.name=a -c user.email=a@b commit -qm first",
                timeout=900).out
    return box.path(name)


def test_an_agents_start(box, figures):
    """With a login, settings, a skill and a session, as a user has them."""
    project = repository(box, "a", 0)
    box.write("~/.claude/.credentials.json", {"claudeAiOauth": {"accessToken": "a"}})
    box.write("~/.claude/settings.json", {"model": "a", "permissions": {"allow": ["Read"]}})
    box.write("~/.claude.json", {"theme": "dark", "projects": {str(project): {"allowedTools": []}}})
    box.write(f"~/.claude/projects/{str(project).replace('/', '-')}/a.jsonl", "{}\n")
    box.write("~/.codex/auth.json", {"OPENAI_API_KEY": "a"})
    box.write("~/.codex/config.toml", 'model = "a"\n')
    box.write("~/.codex/sessions/2026/01/01/a.jsonl",
              json.dumps({"payload": {"cwd": str(project)}}) + "\n")
    agents = {name: ["hutch", "--agent", name, "true"] for name in ("claude", "codex")}
    for name in agents:
        box.write(f"~/.{name}/skills/a/SKILL.md", "a")
    seconds = race(box, {"bare": ["hutch", "true"], **agents}, ROUNDS, cwd=project)
    for name in agents:
        figures.add(f"start: --agent {name}, to a bare launch", seconds[name] / seconds["bare"],
                    f"{seconds[name] * 1000:.2f} ms, {seconds['bare'] * 1000:.2f} ms")


def test_a_start_with_much_state_in_a_large_project(box, figures):
    """Half of the 1 GiB is plugins, and half other projects' history."""
    content = b"x" * (2**30 // 50_000)
    for number in range(FILES):
        kind = "plugins/cache/tool" if number % 2 else "projects/-home-tester-other"
        box.write(f"~/full/{kind}-{number // 200}/{number}.jsonl", content)
    launches = {name: ["env", "-C", str(repository(box, name, files)),
                       f"CLAUDE_CONFIG_DIR={machine.HOME}/{name}",
                       "hutch", "--agent", "claude", "true"]
                for name, files in [("empty", 0), ("full", 2 * FILES)]}
    os.sync()
    seconds = race(box, launches, ROUNDS)
    figures.add(f"start: {FILES} files of state and {2 * FILES} of project, to none",
                seconds["full"] / seconds["empty"],
                f"{seconds['full'] * 1000:.2f} ms, {seconds['empty'] * 1000:.2f} ms")
