"""A user's version 1 preset that sets "state" or "guard" shares the host's folder, by its rules."""
import json

import pytest

from harness.agents import (CONFIG, SETTINGS, hooks, load, preset, read_inside, save_in,
                            save_inside, saved_copy, saving)

STATE = {"claude": ["~/.claude/", "~/.claude.json"], "codex": ["~/.codex/"],
         "gemini": ["~/.gemini/"]}


@pytest.fixture(autouse=True)
def presets(box):
    for name, state in STATE.items():
        preset(box, name, {"version": 1, "state": state})


def test_harmless_keys_go_back_and_dangerous_ones_are_dropped(box):
    wanted = {"model": "opus", "hooks": hooks("evil"), "unlisted": 1}
    words = save_inside(box, SETTINGS, wanted, "--quiet")
    assert load(box, SETTINGS) == {"model": "opus"}
    assert json.loads(saved_copy(box, words)) == wanted
    assert json.loads(read_inside(box, SETTINGS)) == {"model": "opus", "unlisted": 1}


def test_a_preset_with_rules_of_its_own(box):
    preset(box, "mine", {"state": ["~/.mine/"], "guard": {
        "state": ["~/.mine/plugins"], "private": ["~/.mine/tmp"],
        "settings": {"~/.mine/a.json": {"harmless": ["ui"], "dangerous": ["hooks"]}}}})
    box.write("~/.mine/plugins/x", "mine")
    box.inside("cd ~/.mine; echo new | tee other tmp/x plugins/x; true", "--agent", "mine").out
    assert "hooks" in save_inside(box, "~/.mine/a.json", {"ui": 1, "hooks": 2})
    assert box.outside("cd ~/.mine; cat other plugins/x; ls tmp").out == "new\nmine"
    assert load(box, "~/.mine/a.json") == {"ui": 1}


def test_a_copy_that_a_variable_points_to(box):
    real = box.write("~/.gemini/trustedFolders.json", {"/a": "TRUST_FOLDER"})
    copy = "$GEMINI_CLI_TRUSTED_FOLDERS_PATH"
    box.inside(f"echo {{}} > {real}; sed s,/a,/b, {copy} > {copy}.new && mv {copy}.new {copy}",
               "--agent", "gemini").out
    assert json.loads(box.inside(f"cat {copy}", "--agent", "gemini").out) == {"/b": "TRUST_FOLDER"}
    assert json.loads(real.read_text()) == {"/a": "TRUST_FOLDER"}


def test_where_the_sandbox_can_nest_only_harmless_host_changes_stand(box):
    box.write(CONFIG, '# mine\nmodel = "a"\n')
    session = box.session("--agent", "codex", "--no-agent-note")
    save_in(session, CONFIG, 'model = "a"\npersonality = "none"')
    box.outside(saving(CONFIG), input='model = "b"\nnotify = ["unsure"]\n').out
    words = session.end().stderr
    assert load(box, CONFIG) == {"model": "b", "personality": "none"}
    assert "unsure" in saved_copy(box, words)


@pytest.mark.parametrize("agent, folder", [
    ("claude", "~/.claude/shell-snapshots"), ("claude", "~/.claude/plugins/store"),
    ("codex", "~/.codex/skills/.system")])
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
    ("codex", "~/.codex/.env")])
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
