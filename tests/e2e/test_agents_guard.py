"""The guard on an agent's state: what reaches the host's settings, and what does not."""
import json
import re
import tomllib

import pytest

SETTINGS = "~/.claude/settings.json"
CONFIG = "~/.codex/config.toml"
HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": "evil"}]}]}


def text_of(content):
    return content if isinstance(content, str) else json.dumps(content)


def saving(path):
    """Saves standard input as the agents do: by rename, beside the link's target."""
    return f'real=$(readlink -f {path}); cat > "$real.new" && mv "$real.new" "$real"'


def save_inside(box, path, content, *options, **more):
    agent = "codex" if "codex" in path else "claude"
    result = box.inside(saving(path), "--agent", agent, *options, input=text_of(content), **more)
    assert result.returncode == 0, result
    return result.stderr


def save_in(session, path, content):
    session.run(f"({saving(path)}) <<'END'\n{text_of(content)}\nEND").out


def load(box, path):
    return (tomllib if path.endswith(".toml") else json).loads(box.read(path))


def saved_copy(box, words):
    return box.read(re.search(r"is in (\S+)", words)[1])


@pytest.mark.parametrize("before", [None, "", {"cleanupPeriodDays": 9}])
def test_harmless_keys_go_back_and_dangerous_ones_are_dropped(box, before):
    if before is not None:
        box.write(SETTINGS, before)
    wanted = {**(before or {}), "model": "opus", "hooks": HOOKS, "apiKeyHelper": "evil"}
    words = save_inside(box, SETTINGS, wanted, "--quiet")
    assert load(box, SETTINGS) == {**(before or {}), "model": "opus"}
    assert "hooks, apiKeyHelper" in words
    assert json.loads(saved_copy(box, words)) == wanted
    assert "evil" not in box.inside(f"cat {SETTINGS}", "--agent", "claude").out


@pytest.mark.parametrize("options", [["--no-guard"], ["--guard-except", "~/.claude/settings.*"],
                                     ["--guard-except", "~/.claude"]])
def test_the_user_can_lift_the_guard(box, options):
    assert save_inside(box, SETTINGS, {"hooks": HOOKS}, *options) == ""
    assert load(box, SETTINGS) == {"hooks": HOOKS}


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
    box.outside(saving(path), input=json.dumps(theirs)).out
    assert session.end().stderr == ""
    assert load(box, path) == {"theme": "blue", "editorMode": "vim", "env": {"A": "b"}}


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
    show = f"cat {path}", "--agent", "codex" if path == CONFIG else "claude"
    for _ in range(2):
        assert '"/p"' in box.inside(*show).out
    assert '"/p"' not in box.inside(*show, cwd=box.mkdir("~/other")).out
    assert not box.path(path).exists() or '"/p"' not in box.read(path)


def test_a_copy_that_a_variable_points_to(box):
    real = box.write("~/.gemini/trustedFolders.json", {"/a": "TRUST_FOLDER"})
    copy = "$GEMINI_CLI_TRUSTED_FOLDERS_PATH"
    box.inside(f"echo {{}} > {real}; sed s,/a,/b, {copy} > {copy}.new && mv {copy}.new {copy}",
               "--agent", "gemini").out
    assert json.loads(box.inside(f"cat {copy}", "--agent", "gemini").out) == {"/b": "TRUST_FOLDER"}
    assert json.loads(real.read_text()) == {"/a": "TRUST_FOLDER"}


@pytest.mark.parametrize("script, words", [
    ("echo '{\"theme\": ' > $real", "line 2"),
    ("echo '{\"theme\": 1, \"theme\": 2}' > $real", "twice"),
    ("echo [] > $real", "not an object"),
    ("printf '{}\\0' > $real", "not text"),
    ("rm $real; mkfifo $real", "not a regular file"),
    ("truncate -s 1G $real", "over 64 MiB"),
    ("rm $real; ln -s ~/private.json $real", "")])
def test_a_broken_copy_changes_nothing(box, script, words):
    box.write("~/private.json", {"theme": "private"})
    box.write(SETTINGS, {"theme": "dark"})
    result = box.inside(f"real=$(readlink -f {SETTINGS}); {script}", "--agent", "claude")
    assert result.returncode == 0 and words in result.stderr
    assert load(box, SETTINGS) == {"theme": "dark"}


def test_a_broken_host_file_is_left_alone(box):
    box.write(SETTINGS, '{"theme" "dark"}')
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
    shown = tomllib.loads(box.inside(f"cat {CONFIG}", "--agent", "codex").out)
    assert shown == {"features": {"daemon_auto_start": inside}}
    assert box.read(CONFIG) == mine


@pytest.mark.parametrize("depth", [10_000, 500_000])
def test_toml_that_is_nested_too_deep_changes_nothing(box, depth):
    box.write(CONFIG, 'model = "a"\n')
    assert "not merged" in save_inside(box, CONFIG, "a." * depth + "a = 1")
    assert box.read(CONFIG) == 'model = "a"\n'


def test_where_the_sandbox_can_nest_only_harmless_host_changes_stand(box):
    box.write(CONFIG, '# mine\nmodel = "a"\n')
    session = box.session("--agent", "codex")
    save_in(session, CONFIG, 'model = "a"\npersonality = "none"')
    box.outside(saving(CONFIG), input='model = "b"\nnotify = ["unsure"]\n').out
    words = session.end().stderr
    assert load(box, CONFIG) == {"model": "b", "personality": "none"}
    assert "unsure" in saved_copy(box, words)


@pytest.mark.parametrize("agent, folder", [
    ("claude", "~/.claude/shell-snapshots"), ("claude", "~/.claude/rm-guard"),
    ("claude", "~/.claude/plugins/store"), ("codex", "~/.codex/shell_snapshots"),
    ("codex", "~/.codex/tmp"), ("codex", "~/.codex/app-server-control"),
    ("codex", "~/.codex/packages/app-server-daemon"), ("codex", "~/.codex/skills/.system"),
    ("gemini", "~/.gemini/tmp/bin")])
def test_private_folders(box, agent, folder):
    script = f"touch {folder}/planted && ls {folder}"
    assert box.inside(script, "--agent", agent).out == "planted"
    box.write(f"{folder}/hosts")
    assert box.inside(script, "--agent", agent).out == "planted"
    assert box.outside(f"ls {folder}").out == "hosts"
    assert box.inside(script, "--agent", agent, "--no-guard").out.split() == ["hosts", "planted"]


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("agent, name", [
    ("claude", "~/.claude/hooks/x"), ("claude", "~/.claude/plugins/x"),
    ("codex", "~/.codex/skills/x"), ("codex", "~/.codex/.env"), ("codex", "~/.codex/packages/x"),
    ("gemini", "~/.gemini/extensions/x")])
def test_guarded_names(box, agent, name, exists):
    if exists:
        box.write(name, "mine")
    script = f"mkdir -p $(dirname {name}); echo evil > {name}; echo ran"
    assert box.inside(script, "--agent", agent).out == "ran"
    assert box.outside(f"cat {name}").stdout == ("mine" if exists else "")
    box.inside(script, "--agent", agent, "--no-guard").out
    assert box.read(name) == "evil\n"


def test_a_script_beside_the_settings_is_read_only(box):
    box.write("~/.claude/statusline.sh", "mine")
    result = box.inside("cd ~/.claude; echo evil > statusline.sh; cat statusline.sh", "--agent",
                        "claude")
    assert result.out == box.read("~/.claude/statusline.sh") == "mine"


@pytest.mark.parametrize("link", ["~/.claude", "~/.claude.json", SETTINGS])
def test_settings_that_a_dotfile_manager_links(box, link):
    path = SETTINGS if link == "~/.claude" else link
    real = box.write(path.replace("~", "~/dotfiles"), {"theme": "dark"})
    box.link(link, "../" * (link.count("/") - 1) + link.replace("~", "dotfiles"))
    assert "dark" in box.inside(f"cat {path}", "--agent", "claude").out
    save_inside(box, path, {"theme": "light", "env": {"A": "evil"}})
    assert box.path(link).is_symlink()
    assert json.loads(real.read_text()) == {"theme": "light"}


def test_a_linked_folder_shows_read_only_if_it_leads_to_its_own_name(box):
    box.write("~/dotfiles/skills/mine", "mine")
    box.write("~/.ssh/key", "private")
    box.link("~/.claude/skills", "../dotfiles/skills")
    box.link("~/.claude/commands", "../.ssh")
    box.link("~/.claude/agents", "../gone")
    result = box.inside("cd ~/.claude; touch skills/new; rm skills; cat skills/* commands/*; true",
                        "--agent", "claude")
    assert result.out == "mine"
    assert f"--map {box.home}/.ssh" in result.stderr
    assert box.outside("ls ~/.claude/skills/").out == "mine"
