"""An agent's settings files: what reaches the host, what lasts inside, and who decides."""
import json
import shutil
import tomllib

import pytest

from harness import machine
from harness.agents import (CONFIG, SETTINGS, held, hooks, load, load_inside, read_inside, save_in,
                            save_inside, save_outside, saved_copy, saving)

HOOKS = hooks("evil")
SERVER = '[mcp_servers.x]\ncommand = "evil"\n'


@pytest.mark.parametrize("before", [None, "", {"cleanupPeriodDays": 9}])
def test_harmless_keys_go_back_and_dangerous_ones_last_inside(box, before):
    if before is not None:
        box.write(SETTINGS, before)
    wanted = {**(before or {}), "model": "opus", "hooks": HOOKS, "apiKeyHelper": "evil"}
    assert "hooks, apiKeyHelper" in save_inside(box, SETTINGS, wanted, "--quiet")
    assert load(box, SETTINGS) == {**(before or {}), "model": "opus"}
    later = box.inside(f"cat {SETTINGS}", "--agent", "claude")
    assert json.loads(later.out) == wanted
    [line] = later.stderr.splitlines()
    assert f"hooks, apiKeyHelper in {SETTINGS}" in line
    assert "evil" not in read_inside(box, SETTINGS, cwd=box.mkdir("~/other"))


@pytest.mark.parametrize("verdict", ["apply", "discard"])
@pytest.mark.parametrize("path, before, added", [
    (SETTINGS, '{"theme": "dark"}', {"theme": "dark", "hooks": HOOKS, "unlisted": 1}),
    ("~/.claude.json", '{"theme": "dark", "projects": {"/other": {"a": 1}}}',
     {"theme": "dark", "mcpServers": {"x": {"command": "evil"}}, "unlisted": 1}),
    (CONFIG, "# mine\n", "unlisted = 1\nfeatures.daemon_auto_start = false\n" + SERVER)],
    ids=["json", "loose", "toml"])
def test_the_user_decides_on_dropped_keys(box, path, before, added, verdict):
    box.write(path, before)
    save_inside(box, path, added)
    assert held(box) == [path]
    assert "evil" in box.hutch("review", "diff", box.path(path)).stdout
    box.hutch("review", verdict, box.path(path)).out
    assert ("evil" in box.read(path)) == (verdict == "apply")
    assert "unlisted" not in box.read(path)
    assert all(word in box.read(path) for word in ("/other", "# mine", "dark") if word in before)
    later = box.inside(f"cat {path}", "--agent", "codex" if path == CONFIG else "claude")
    assert ("evil" in later.out, "unlisted" in later.out) == (verdict == "apply", True)
    assert (later.stderr, held(box)) == ("", [])


def test_under_a_strict_guard_dangerous_keys_do_not_last_inside_either(box):
    box.write("~/.claude/skills/mine/SKILL.md", "mine")
    assert "hooks" in save_inside(box, SETTINGS, {"hooks": HOOKS, "a": 1}, "--guard-strict")
    assert load_inside(box, SETTINGS, "--guard-strict") == {"a": 1}
    assert held(box) == [SETTINGS]
    script = "cd ~/.claude/skills/mine; echo evil > SKILL.md; cat SKILL.md"
    assert box.inside(script, "--agent", "claude", "--guard-strict").out == "mine"


@pytest.mark.parametrize("path, options", [
    (SETTINGS, ["--no-guard"]), (SETTINGS, ["--guard-except", "~/.claude/settings.*"]),
    (SETTINGS, ["--guard-except", "~/.claude"]),
    ("~/.claude.json", ["--guard-except", "~/.claude.json"])])
def test_the_user_can_lift_the_guard(box, path, options):
    save_inside(box, path, {"env": {"A": "earlier"}})
    assert "earlier" not in read_inside(box, path, *options)
    assert "hooks" not in save_inside(box, path, {"hooks": HOOKS}, *options)
    assert load(box, path) == {"hooks": HOOKS}


def test_a_dropped_key_is_an_event(box):
    box.run("sh", "-c", 'hutch --status-fd 3 --agent claude sh -c "$0" 3>~/events',
            saving("~/.claude.json"),
            input=json.dumps({"projects": {"/p": {"mcpServers": {"a": {"command": "evil"}}}}})).out
    events = [json.loads(line) for line in box.read("~/events").splitlines()]
    assert [event for event in events if event["event"] == "guard"] == [
        {"event": "guard", "plugin": "agents", "path": str(box.path("~/.claude.json")),
         "action": "dropped", "key": 'projects."/p".mcpServers'}]


def test_a_restriction_cannot_be_removed(box):
    before = '{"permissions": {"deny": ["Bash"]},\n\n"theme": "dark"}'
    box.write(SETTINGS, before)
    assert "permissions" in save_inside(box, SETTINGS, {"theme": "dark"})
    box.inside(f"rm -f {SETTINGS}; mv {SETTINGS} ~/.claude/x; true", "--agent", "claude").out
    assert box.read(SETTINGS) == before


@pytest.mark.parametrize("path", [SETTINGS, "~/.claude.json"])
def test_the_hosts_changes_meanwhile_are_kept(box, path):
    box.write(path, {"theme": "dark", "editorMode": "normal", "verbose": True})
    session = box.session("--agent", "claude")
    save_in(session, path, {"theme": "light", "editorMode": "vim"})
    theirs = {"theme": "blue", "editorMode": "normal", "verbose": True, "env": {"A": "b"}}
    save_outside(box, path, theirs)
    assert session.end().stderr == ""
    merged = {"theme": "blue", "editorMode": "vim", "env": {"A": "b"}}
    assert load(box, path) == load_inside(box, path) == merged


def test_where_both_changed_a_key_the_host_wins_and_the_other_is_saved(box):
    save_inside(box, SETTINGS, {"hooks": hooks("inner"), "a": 1})
    box.write(SETTINGS, {"hooks": hooks("true")})
    result = box.inside(f"cat {SETTINGS}", "--agent", "claude")
    assert json.loads(result.out) == {"hooks": hooks("true"), "a": 1}
    assert "inner" in saved_copy(box, result.stderr)


def test_changes_outlast_a_kill(box):
    session = box.session("--agent", "claude")
    save_in(session, SETTINGS, {"model": "opus", "hooks": HOOKS})
    session.process.kill()
    session.process.wait()
    assert f"hooks in {SETTINGS}" in box.inside("true", "--agent", "claude").stderr
    assert load(box, SETTINGS) == {"model": "opus"}


def test_only_this_projects_entry_comes_in(box):
    entry = {"hasTrustDialogAccepted": True, "mcpServers": {}, "lastSessionId": "1"}
    projects = {str(path): entry for path in (box.project, box.home, box.path("~/other"))}
    box.write("~/.claude.json", {"projects": projects, "githubRepoPaths": {"a/b": ["/other"]}})
    seen = {"projects": {str(box.project): entry, str(box.home): {"hasTrustDialogAccepted": True}}}
    assert load_inside(box, "~/.claude.json") == seen
    save_inside(box, "~/.claude.json", {**seen, "theme": "dark"})
    assert load(box, "~/.claude.json")["projects"] == projects


def test_the_keys_that_the_first_release_kept_move_into_the_private_state(box):
    stored = box.mkdir("~/.local/state/hutch/agents") / "inside"
    shutil.copytree(machine.SOURCE / "tests/e2e/stored/agents/0.1.0/inside", stored)
    set_aside = box.path("~/.local/state/hutch/guard")
    shutil.copytree(machine.SOURCE / "tests/e2e/stored/guard/0.1.0", set_aside)
    box.run("chown", "-R", f"{machine.UID}", stored, set_aside, root=True).out
    box.write("~/.claude.json", {"theme": "dark"})
    box.write(CONFIG, 'model = "a"\n')
    project = str(box.project)
    for _ in range(2):
        assert load_inside(box, "~/.claude.json") == {
            "theme": "dark", "projects": {project: {"hasTrustDialogAccepted": True}}}
        assert load_inside(box, CONFIG)["projects"] == {project: {"trust_level": "trusted"}}
        assert load_inside(box, "~/.gemini/trustedFolders.json") == {project: "TRUST_FOLDER"}
        assert list(stored.iterdir()) == []
    assert (load(box, "~/.claude.json"), load(box, CONFIG)) == ({"theme": "dark"}, {"model": "a"})
    assert box.read(set_aside / "4be52f29/1-.mcp.json") == "planted\n"


def test_two_runs_both_count(box):
    sessions = [box.session("--agent", "claude") for _ in range(2)]
    save_in(sessions[0], "~/.claude.json", {"theme": "dark"})
    save_in(sessions[1], "~/.claude.json", {"userID": "1"})
    for session in sessions:
        session.end()
    assert load(box, "~/.claude.json") == {"theme": "dark", "userID": "1"}


@pytest.mark.parametrize("path, trust", [
    ("~/.claude.json", {"projects": {"/p": {"hasTrustDialogAccepted": True, "mcpServers": {}}}}),
    (CONFIG, '[projects."/p"]\ntrust_level = "trusted"\n')])
def test_unlisted_keys_last_in_this_projects_sandboxes_alone(box, path, trust):
    assert save_inside(box, path, trust) == ""
    for _ in range(2):
        assert '"/p"' in read_inside(box, path)
    assert '"/p"' not in read_inside(box, path, cwd=box.mkdir("~/other"))
    assert not box.path(path).exists() or '"/p"' not in box.read(path)


@pytest.mark.parametrize("path", [SETTINGS, "~/.claude.json"])
@pytest.mark.parametrize("script, words", [
    (": > $f", "it is empty"),
    ("echo {} > $f", "it is empty"),
    ("echo '{\"theme\": ' > $f", "line 2"),
    ("echo '{\"theme\": 1, \"theme\": 2}' > $f", "twice"),
    ("echo [] > $f", "not an object"),
    ("printf '{}\\0' > $f", "not text"),
    ("rm $f; mkfifo $f", "not a regular file"),
    ("rm $f; mkdir $f", "not a regular file"),
    ("truncate -s 1G $f", "over 64 MiB"),
    ("rm $f; ln -s ~/private.json $f", "")])
def test_a_broken_copy_changes_nothing_and_the_good_one_returns(box, path, script, words):
    box.write("~/private.json", {"theme": "private"})
    good = {"theme": "dark", "oauthAccount": {"a": "b"}}
    box.write(path, good)
    save_inside(box, path, {**good, "unlisted": 1})
    result = box.inside(f"f=$(echo {path}); {script}", "--agent", "claude")
    assert result.returncode == 0 and words in result.stderr
    assert load(box, path) == good
    assert load_inside(box, path) == {**good, "unlisted": 1}


def test_an_emptied_file_is_broken_without_the_guard_too(box):
    box.write("~/.claude.json", {"theme": "dark"})
    assert "it is empty" in save_inside(box, "~/.claude.json", "", "--no-guard")
    assert load(box, "~/.claude.json") == {"theme": "dark"}


def test_a_broken_host_file_is_left_alone(box):
    box.write(SETTINGS, '{"theme" "dark"}')
    result = box.inside(f"cat {SETTINGS}", "--agent", "claude")
    assert result.out == '{"theme" "dark"}' and "settings.json: line 1: " in result.stderr
    words = save_inside(box, SETTINGS, {"theme": "light"})
    assert box.read(SETTINGS) == '{"theme" "dark"}'
    assert "light" in saved_copy(box, words)


def test_json_comments_are_not_lost(box):
    before = '\ufeff{\r\n    // why\r\n    "theme": "dark",\r\n}'
    box.write(SETTINGS, before, mode=0o640)
    words = save_inside(box, SETTINGS, {"theme": "light"})
    assert box.read(SETTINGS) == '{\n    "theme": "light"\n}\n'
    assert box.path(SETTINGS).stat().st_mode & 0o777 == 0o640
    assert "// why" in saved_copy(box, words)


@pytest.mark.parametrize("before, inside, after", [
    ("", 'model = "b"\nnotify = ["evil"]', 'model = "b"\n'),
    ('# mine\nmodel = "é"  # why\n', 'model = "b"\n[mcp_servers.x]\ncommand = "evil"',
     '# mine\nmodel = "b"  # why\n'),
    ('\ufeffmodel = "a"\r\n[tui] # ui\r\nx = 1', 'model = "b"\n[tui]\nx = 1\ntheme = "t"',
     '\ufeffmodel = "b"\r\n[tui] # ui\r\ntheme = "t"\r\nx = 1\r\n'),
    ('# a\nmodel = """\na"""\n# b\n', "[tui]\nstatus_line = ['a', \"b\\n\"]",
     '# a\n# b\n\n[tui]\nstatus_line = ["a", "b\\n"]\n'),
    ("tui.x = 1 # a\n", "tui.x = 1\ntui.theme = 't'", 'tui.theme = "t"\ntui.x = 1 # a\n'),
    ("tui = { x = 1 } # a\n", "[tui]\nx = 1\ntheme = 't'", 'tui = { theme = "t", x = 1 } # a\n'),
    ("[notice]\n", "[notice.model_migrations]\n'a.1' = 'b'",
     '[notice]\n\n[notice.model_migrations]\n"a.1" = "b"\n'),
    ("", "model = \"a\\\"\\nnotify = ['evil']\"", "model = \"a\\\"\\nnotify = ['evil']\"\n")])
def test_toml_keeps_its_comments_and_layout(box, before, inside, after):
    box.write(CONFIG, before)
    assert "not merged" not in save_inside(box, CONFIG, inside)
    assert box.path(CONFIG).read_bytes().decode() == after


@pytest.mark.parametrize("mine, inside", [("", False), ("features.daemon_auto_start = true", True)])
def test_a_presets_value_for_the_inside_yields_to_the_users(box, mine, inside):
    box.write(CONFIG, mine)
    shown = tomllib.loads(read_inside(box, CONFIG))
    assert shown == {"features": {"daemon_auto_start": inside}}
    assert box.read(CONFIG) == mine


@pytest.mark.parametrize("depth", [10_000, 500_000])
def test_toml_that_is_nested_too_deep_changes_nothing(box, depth):
    box.write(CONFIG, 'model = "a"\n')
    assert "not merged" in save_inside(box, CONFIG, "a." * depth + "a = 1")
    assert box.read(CONFIG) == 'model = "a"\n'


@pytest.mark.parametrize("link", ["~/.claude", "~/.claude.json", SETTINGS])
def test_settings_that_a_dotfile_manager_links(box, link):
    path = SETTINGS if link == "~/.claude" else link
    real = box.write(path.replace("~", "~/dotfiles"), {"theme": "dark"})
    box.link(link, "../" * (link.count("/") - 1) + link.replace("~", "dotfiles"))
    assert "dark" in box.inside(f"cat {path}", "--agent", "claude").out
    save_inside(box, path, {"theme": "light", "env": {"A": "evil"}})
    assert box.path(link).is_symlink()
    assert json.loads(real.read_text()) == {"theme": "light"}
