"""An agent's private state: copies of skills and plugins, the login, and the project's history."""
import json

import pytest

from harness.agents import held, load, load_inside, read_inside, save_in, save_inside, save_outside
from harness.box import wait_for

LOGIN = "~/.claude/.credentials.json"
HISTORY = "~/.claude/projects/-home-tester-project"
SKILL = "~/.claude/skills/mine/SKILL.md"


def claude(box, script, *options, **more):
    return box.inside(script, "--agent", "claude", *options, **more)


def test_a_new_skill_lasts_inside_until_the_user_decides(box):
    for name in ("kept", "unwanted"):
        assert f"skills/{name}" in save_inside(box, f"~/.claude/skills/{name}/SKILL.md", name)
    later = claude(box, "cat ~/.claude/skills/*/SKILL.md")
    assert (later.out, later.stderr) == ("keptunwanted", "")
    assert not box.path("~/.claude/skills").exists()
    assert held(box) == ["~/.claude/skills/kept", "~/.claude/skills/unwanted"]
    box.hutch("review", "apply", box.path("~/.claude/skills/kept")).out
    box.hutch("review", "discard", box.path("~/.claude/skills/unwanted")).out
    assert box.outside("cat ~/.claude/skills/*/SKILL.md").out == "kept"
    later = claude(box, "cat ~/.claude/skills/*/SKILL.md")
    assert (later.out, later.stderr, held(box)) == ("kept", "", [])


def test_each_launch_brings_in_what_the_host_changed(box):
    for text in ("one", "two"):
        box.write(SKILL, text, mode=0o755)
        assert claude(box, f"test -x {SKILL} && cat {SKILL}").out == text
    claude(box, f"rm {SKILL}").out
    assert read_inside(box, SKILL) == box.read(SKILL) == "two"
    box.outside("rm -r ~/.claude/skills/mine").out
    assert claude(box, "ls ~/.claude/skills").out == ""


def test_a_changed_copy_yields_to_the_hosts_change_and_is_saved(box):
    box.write(SKILL, "one")
    claude(box, f"printf six > {SKILL}").out
    assert (read_inside(box, SKILL), box.read(SKILL), held(box)) == ("six", "one", [SKILL])
    box.hutch("review", "discard", box.path(SKILL)).out
    assert claude(box, f"cat {SKILL}; printf ten > {SKILL}").out == "one"
    box.write(SKILL, "two")
    result = claude(box, f"cat {SKILL}")
    assert result.out == "two" and "both sides" in result.stderr
    assert "+ten" in box.hutch("review", "diff", box.path(SKILL)).stdout


@pytest.mark.parametrize("path", ["~/.claude/hooks/start.sh", "~/.codex/rules/default.rules",
                                  "~/.gemini/extensions/new"])
def test_what_runs_and_lasts_only_inside_is_named_at_launch(box, path):
    save_inside(box, path, "evil")
    assert path in box.inside("true", "--agent", path.split("/")[1][1:]).stderr
    assert not box.path(path).exists()


def test_what_can_be_huge_is_shown_read_only(box):
    box.write("~/.claude/plugins/cache/tool/run", "plugin\n")
    box.write("~/.claude/plugins/installed.json", "list\n")
    box.write("~/.claude/skills/big/data", "x" * (17 << 20))
    script = ("cd ~/.claude; cat plugins/cache/tool/run plugins/installed.json;"
              "wc -c <skills/big/data;"
              "for f in plugins/cache/tool/new plugins/installed.json skills/big/new skills/new;"
              "do touch $f 2>/dev/null && echo $f; done; true")
    assert claude(box, script).out.split() == ["plugin", "list", str(17 << 20),
                                               "plugins/installed.json", "skills/new"]
    assert int(box.outside("du -sk ~/.local/state/hutch").out.split()[0]) < 1024


@pytest.mark.parametrize("count, added", [(2, "new"), (40, "")])
def test_a_plugin_can_be_added_beside_the_hosts(box, count, added):
    for number in range(count):
        box.write(f"~/.claude/plugins/cache/market/{number}/1.0/run", "x")
    script = "cd ~/.claude/plugins/cache/market; mkdir new && printf new > new/run; cat */1.0/run"
    assert claude(box, script).out == "x" * count
    assert read_inside(box, "~/.claude/plugins/cache/market/new/run") == added
    assert not box.path("~/.claude/plugins/cache/market/new").exists()


def test_a_link_is_followed_only_to_its_own_name(box):
    box.write("~/dotfiles/skills/mine", "mine")
    box.write("~/.ssh/key", "private")
    box.write("~/secret/hooks/key", "private")
    box.link("~/.claude/skills", "../dotfiles/skills")
    box.link("~/.claude/commands", "../.ssh")
    box.link("hooks", "../secret/hooks")
    box.link("~/.claude/hooks", "../project/hooks")
    script = "cd ~/.claude; cat skills/* commands/* hooks/*; touch skills/new"
    result = claude(box, script)
    assert result.out == "mine" and f"--map {box.home}/.ssh" in result.stderr
    assert box.outside("ls ~/.claude/skills/").out == "mine"
    assert claude(box, script, "--map", "~/.ssh").out == "mineprivate"


def test_a_link_of_the_sandboxs_leads_no_copy_or_mount_astray(box):
    box.mkdir("~/elsewhere")
    claude(box, "cd ~/.claude; rm -rf skills plugins; ln -s ~/elsewhere skills;"
                "ln -s /etc plugins").out
    box.write(SKILL, "mine")
    box.write("~/.claude/plugins/ssl/planted", "plugin")
    assert claude(box, f"cat {SKILL}; test ! -e /etc/ssl/planted").out == "mine"
    assert list(box.path("~/elsewhere").iterdir()) == []
    assert claude(box, "cat ~/.claude/plugins/ssl/planted; chmod 0 ~/.claude").out == "plugin"
    assert read_inside(box, SKILL) == "mine"


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("excepted, path", [("~/.claude/skills", SKILL), ("~/.claude/NAME",) * 2])
def test_an_exception_is_the_hosts_own(box, excepted, path, exists):
    if exists:
        box.write(path, "old")
    script = (f"cat {path} 2>/dev/null; mkdir -p $(dirname {path}); echo new > {path};"
              "echo other > ~/.claude/other")
    result = claude(box, script, "--guard-except", excepted)
    assert (result.out, result.stderr) == ("old" if exists else "", "")
    assert box.read(path) == "new\n" and not box.path("~/.claude/other").exists()


def test_a_map_of_the_hosts_folder_is_still_guarded(box):
    box.write("~/.claude/hooks/x", "mine")
    script = "echo evil > ~/.claude/hooks/x; echo ran > ~/.claude/other"
    claude(box, script, "--rw-map", "~/.claude", "--no-agent-note").out
    assert (box.read("~/.claude/hooks/x"), box.read("~/.claude/other")) == ("mine", "ran\n")


def login(number, **more):
    tokens = {"accessToken": f"access-{number}", "refreshToken": f"refresh-{number}"}
    return {"claudeAiOauth": {**tokens, "expiresAt": number, "scopes": ["a"], **more}}


EMPTIED = login(1, accessToken="", refreshToken="")


def has(session, wanted):
    """Waits for a login inside; with None, for there to be none."""
    text = "" if wanted is None else json.dumps(wanted).replace(" ", "")
    wait_for(lambda: session.run(f"cat {LOGIN} 2>/dev/null | tr -d ' \\n'").out == text)


def test_a_login_is_carried_to_the_host_and_every_sandbox_as_it_changes(box):
    box.write(LOGIN, login(1), mode=0o600)
    sessions = [box.session("--agent", "claude", cwd=folder)
                for folder in (".", box.mkdir("~/other"))]
    save_in(sessions[0], LOGIN, login(2))
    wait_for(lambda: load(box, LOGIN) == login(2))
    has(sessions[1], login(2))
    save_outside(box, LOGIN, login(3))
    for session in sessions:
        has(session, login(3))
    assert [session.end().stderr for session in sessions] == ["", ""]
    assert load(box, LOGIN) == login(3)


@pytest.mark.parametrize("path, given, crossing", [
    (LOGIN, {**login(1, url="evil", idToken={"a": 1}), "mcpOAuth": {"a": {"accessToken": "b"}}},
     login(1)),
    ("~/.codex/auth.json", {"tokens": {"access_token": "a", "url": "evil"}, "command": "evil"},
     {"tokens": {"access_token": "a"}}),
    ("~/.gemini/oauth_creds.json", {"refresh_token": "a", "token_url": "evil"},
     {"refresh_token": "a"})], ids=["claude", "codex", "gemini"])
def test_of_a_first_login_only_the_listed_keys_cross(box, path, given, crossing):
    assert save_inside(box, path, given) == ""
    assert (load(box, path), load_inside(box, path)) == (crossing, given)
    assert box.path(path).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("script", [f": > {LOGIN}", f"rm {LOGIN}", f"echo {{ > {LOGIN}",
                                    f"echo '{json.dumps(EMPTIED)}' > {LOGIN}"])
def test_a_lost_login_never_goes_to_the_host_and_the_good_one_returns(box, script):
    box.write(LOGIN, login(1))
    session = box.session("--agent", "claude")
    session.run(script).out
    has(session, login(1))
    session.end()
    assert load(box, LOGIN) == login(1)


def test_a_login_file_with_no_login_yet_is_left_to_the_agent(box):
    assert save_inside(box, LOGIN, {}) == ""
    assert read_inside(box, LOGIN) == "{}" and not box.path(LOGIN).exists()


def test_the_good_login_returns_to_a_host_that_lost_a_race(box):
    box.write(LOGIN, login(1))
    session = box.session("--agent", "claude")
    save_in(session, LOGIN, login(2))
    wait_for(lambda: load(box, LOGIN) == login(2))
    save_outside(box, LOGIN, EMPTIED)
    wait_for(lambda: load(box, LOGIN) == login(2))
    has(session, login(2))


def test_a_logout_on_the_host_reaches_the_sandbox(box):
    box.write(LOGIN, login(1))
    session = box.session("--agent", "claude")
    box.path(LOGIN).unlink()
    has(session, None)
    session.end()
    assert not box.path(LOGIN).exists()


def test_history_crosses_both_ways_and_other_projects_is_absent(box):
    box.write(f"{HISTORY}/outer.jsonl", "outer\n")
    other = box.write("~/.claude/projects/-home-tester-other/a.jsonl", "other")
    box.write("~/.claude/history.jsonl", "other")
    box.write("~/private", "private")
    script = f"""cd {HISTORY}; ls ..; grep -rs other ~/.claude/projects ~/.claude/*.jsonl
        echo more >> outer.jsonl; mkdir memory; echo note > memory/MEMORY.md; chmod +x memory/*
        ln -s ~/private link.jsonl; ln -s ~ folder; mkfifo fifo
        mkdir {other.parent}; echo x >{other}"""
    result = claude(box, script)
    assert (result.out, result.stderr) == ("-home-tester-project", "")
    assert box.outside(f"cd {HISTORY}; find . ! -type d -printf '%P %m\n' | sort").out.split() == [
        "memory/MEMORY.md", "600", "outer.jsonl", "600"]
    assert (box.read(f"{HISTORY}/outer.jsonl"), other.read_text()) == ("outer\nmore\n", "other")
    box.outside(f"echo last >> {HISTORY}/outer.jsonl").out
    assert read_inside(box, f"{HISTORY}/outer.jsonl").split() == ["outer", "more", "last"]


def java_hash(text):
    value = 0
    units = text.encode("utf-16-be")
    for at in range(0, len(units), 2):
        value = (value * 31 + int.from_bytes(units[at:at + 2], "big")) % 2**32
    value, digits = min(value, 2**32 - value), ""
    while value:
        value, digit = divmod(value, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits


@pytest.mark.parametrize("name, dashed", [
    ("a.b_é😀", "a-b----"), ("é" * 100 + "/" + "x" * 99, None)], ids=["short", "long"])
def test_the_name_of_a_projects_history(box, name, dashed):
    project = box.mkdir(f"~/{name}")
    dashed = f"-home-tester-{dashed}" if dashed else \
        ("-home-tester-" + "-" * 101 + "x" * 99)[:200] + "-" + java_hash(str(project))
    box.write(f"~/.claude/projects/{dashed}/a.jsonl", "found")
    assert claude(box, "cat ~/.claude/projects/*/a.jsonl", cwd=project).out == "found"


def test_a_worktree_has_its_repositorys_memory_and_cannot_claim_anothers(box):
    box.outside("git init -q && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a"
                " && git worktree add -q ../side").out
    box.write(f"{HISTORY}/memory/MEMORY.md", "memory")
    box.write(f"{HISTORY}/session.jsonl", "session")
    box.write("~/thief/.git", box.read("~/side/.git"))
    script = "cd ~/.claude; cat projects/*/memory/* projects/*/*.jsonl; true"
    assert claude(box, script, cwd="~/side").out == "memory"
    assert claude(box, script, "--no-git", cwd="~/thief").stdout == ""


def rollout(folder):
    return json.dumps({"payload": {"cwd": str(folder)}}) + "\n"


def test_where_projects_are_mixed_the_first_line_decides(box):
    day = "~/.codex/sessions/2026/01/02"
    box.write(f"{day}/ours", rollout(box.project))
    box.write(f"{day}/theirs", rollout("/other"))
    script = (f"cd {day}; ls; tee new theirs >/dev/null; "
              f"echo '{rollout('/other').strip()}' > planted")
    assert box.inside(script, "--agent", "codex", input=rollout(box.project)).out == "ours"
    assert box.outside(f"ls {day}").out.split() == ["new", "ours", "theirs"]
    assert box.read(f"{day}/theirs") == rollout("/other")
    for line in ("one", "two"):
        box.outside(f"echo {line} >> {day}/ours").out
        assert read_inside(box, f"{day}/ours").endswith(line)


@pytest.mark.parametrize("known", [False, True])
def test_the_hosts_files_name_a_project_that_has_a_namesake(box, known):
    box.write("~/.gemini/tmp/project/.project_root", "/other/project")
    box.write("~/.gemini/tmp/project/chats/a", "other")
    if known:
        box.write("~/.gemini/projects.json", {"projects": {str(box.project): "project-7"}})
    name = "project-7" if known else "project-1"
    script = (f"cd ~/.gemini/tmp; ls; mkdir -p {name}/chats project/chats; "
              f"echo new | tee {name}/chats/a project/chats/a >/dev/null")
    assert box.inside(script, "--agent", "gemini").out == name
    assert box.read(f"~/.gemini/tmp/{name}/chats/a") == "new\n"
    assert box.read("~/.gemini/tmp/project/chats/a") == "other"
    assert load_inside(box, "~/.gemini/projects.json") == {"projects": {str(box.project): name}}
