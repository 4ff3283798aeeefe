"""The guard on agents' files: pins, what is set aside, exceptions, notices and events."""
import json
import os
import re

import pytest

from harness import machine
from harness.box import wait_for
from harness.git import make_repository, setting

PRESETS = machine.SOURCE / "plugins/agents/presets"
PLANT = "mkdir -p $(dirname {0}); echo planted >{0}; echo tried"


@pytest.fixture(autouse=True)
def preset(box):
    box.write("~/.config/hutch/agents/mine.json",
              {"version": 1, "guard": {"project": [".mine/settings", ".mine/tools", "mine.rc"]}})


def set_aside(box):
    return sorted(path for path in box.path("~/.local/state/hutch/guard").rglob("*")
                  if path.is_file())


def test_every_bundled_preset_counts_whatever_the_command(box):
    presets = [json.loads(re.sub(r"(?m)^\s*//.*", "", path.read_text()))
               for path in PRESETS.glob("*.json")]
    names = [name for preset in presets for name in preset.get("guard", {}).get("project", [])]
    assert {".claude/settings.json", ".mcp.json", ".codex/config.toml"} <= set(names)
    script = "; ".join(PLANT.format(name) for name in names)
    box.inside(script).out
    assert [name for name in names if box.path(name).exists()] == []
    box.inside(script, "--no-guard").out
    box.inside(script.replace("planted", "changed")).out
    assert {box.read(name) for name in names} == {"planted\n"}


def test_a_pinned_file_cannot_be_changed_by_any_route(box):
    box.write(".mine/settings", "mine")
    box.write(".mine/tools/one", "mine")
    for script in ["echo x >.mine/settings", "rm .mine/settings", "touch a; mv a .mine/settings",
                   "mv .mine other", "ln .mine/settings b", "touch .mine/tools/two"]:
        assert box.inside(f"({script}) || echo refused").out == "refused", script
    assert box.inside("cat .mine/settings; touch .mine/notes; mv .mine/notes .").out == "mine"


def test_links_to_a_guarded_file_are_guarded_with_it(box):
    box.write("shared/settings", "mine")
    box.link(".mine", "shared")
    box.link("mine.rc", "absent")
    result = box.inside("echo x >shared/settings; rm .mine mine.rc; echo x >absent; echo tried")
    assert result.out == "tried"
    assert box.read(".mine/settings") == "mine" and box.path("mine.rc").is_symlink()
    assert not box.path("absent").exists()


@pytest.mark.parametrize("target", ["/", ".", "mine.rc", "~/private"])
def test_an_odd_link_in_the_project_neither_stops_the_run_nor_shows_anything(box, target):
    box.write("~/private", "SECRET")
    box.link("mine.rc", box.path(target) if "~" in target else target)
    assert box.inside("touch new; cat mine.rc ~/private 2>/dev/null; echo ran").out == "ran"
    assert box.path("new").exists()


def test_a_new_file_is_set_aside_at_once_and_can_be_accepted(box):
    box.project = box.mkdir("~/it's here")
    session = box.session("--quiet")
    session.run(PLANT.format(".mine/settings")).out
    wait_for(lambda: not box.path(".mine/settings").exists())
    line, = session.end().stderr.splitlines()
    assert line.startswith("hutch: guard: set .mine/settings aside")
    box.outside(line.split("after the run: ")[1]).out
    assert box.read(".mine/settings") == "planted\n"
    assert box.inside("cat .mine/settings").out == "planted"


def test_no_version_is_lost(box):
    session = box.session()
    for text in "one", "two":
        session.run(f"echo {text} >draft; mv draft mine.rc").out
        wait_for(lambda: not box.path("mine.rc").exists())
    session.end()
    assert [path.read_text() for path in set_aside(box)] == ["one\n", "two\n"]


def test_a_project_on_another_file_system_keeps_it_beside(box):
    box.project = box.mkdir("/tmp/project")
    result = box.inside(PLANT.format("mine.rc"))
    name, = os.listdir(box.project)
    assert name.startswith("mine.rc.set-aside-") and name in result.stderr
    assert box.read(name) == "planted\n"


@pytest.mark.parametrize("script", [
    "mkfifo mine.rc", "ln -s nowhere mine.rc", "mkdir -p a/tools/b; chmod 0 a/tools; mv a .mine",
    "mkdir a; echo x >a/settings; chmod 500 a; mv a .mine",
    "mkdir a; echo x >a/settings; chmod 600 a; mv a .mine"])
def test_odd_things_are_set_aside_too(box, script):
    result = box.inside(script)
    assert result.returncode == 0 and "aside" in result.stderr
    assert not any(os.path.lexists(box.path(name))
                   for name in ("mine.rc", ".mine/settings", ".mine/tools"))


def test_a_link_cannot_make_the_guard_move_the_users_files(box):
    box.write("~/.mine/settings", "mine")
    result = box.inside("ln -s ~/.mine .mine")
    assert "set .mine aside" in result.stderr and not box.path(".mine").is_symlink()
    assert box.read("~/.mine/settings") == "mine"


def test_a_link_cannot_make_the_guard_clean_another_repository(box):
    other = make_repository(box, "~/other")
    box.outside("git config alias.mine status", cwd=other).out
    hook = box.write("~/other/.git/hooks/pre-commit")
    box.inside(f"ln -s {other}/.git .git; mkdir a; echo gitdir: {other}/.git >a/.git").out
    assert hook.exists() and setting(box, "alias.mine", cwd=other) == "status"


def test_a_file_that_keeps_coming_back_ends_the_run(box):
    result = box.inside("exec 2>/dev/null; while :; do echo x >mine.rc; done")
    assert result.returncode == 125 and "keeps coming back" in result.stderr
    assert not box.path("mine.rc").exists()


def test_exceptions_lift_the_guard_from_their_files_alone(box):
    make_repository(box)
    box.write(".mine/settings", "mine")
    box.write(".git/hooks/pre-push", "mine")
    names = [".mine/settings", ".mine/tools/a.md", ".git/hooks/pre-commit",
             "mine.rc", ".mine/tools/b.sh", ".git/hooks/post-commit", ".git/hooks/pre-push"]
    box.configure({"guard-except": [".mine/tools/*.md", "~/project/.git/hooks/pre-commit"]})
    box.inside("; ".join(PLANT.format(name) for name in names) + "; git config core.pager mine",
               "--guard-except", "**/settings", "--guard-except", ".git/config").out
    assert [name for name in names if box.path(name).exists() and box.read(name) != "mine"] == \
        names[:3]
    assert setting(box, "core.pager") == "mine"


@pytest.mark.parametrize("trusted", [False, True])
@pytest.mark.parametrize("policy", [{"guard": False}, {"guard-except": "**"}])
def test_a_project_cannot_lift_the_guard(box, policy, trusted):
    box.write(".hutch.json", policy)
    if trusted:
        box.hutch("trust", input="y\n").out
    result = box.inside(PLANT.format("mine.rc"), "--quiet")
    assert result.out == "tried" and ".hutch.json" in result.stderr
    assert not box.path("mine.rc").exists()


def test_further_paths_are_pinned_or_watched(box):
    box.write("~/state/old", "mine")
    paths = [word for name in ("old", "new", "free")
             for word in ("--guard-path", box.path(f"~/state/{name}"))]
    box.inside("cd ~/state; for name in old new free; do echo x >$name; done", "--rw-map",
               "~/state", *paths, "--guard-except", "~/state/free").out
    assert sorted(os.listdir(box.path("~/state"))) == ["free", "old"]
    assert box.read("~/state/old") == "mine"


def test_a_preset_must_stay_within_the_project(box):
    box.write("~/.config/hutch/agents/mine.json", '{"guard": {"project":\n["/etc"]}}')
    box.hutch("true").refused("mine.json:2:2", "within the project")


def test_files_that_need_a_persons_act_are_listed(box):
    for name in ".envrc", ".vscode/settings.json", ".idea/same.xml":
        box.write(name, "mine")
    box.outside("sleep 0.1").out
    assert box.hutch("true").stderr == ""
    names = [".envrc", ".vscode/tasks.json", ".idea/run/a.xml", ".github/workflows/ci.yml",
             ".gitlab-ci.yml", "new/.envrc"]
    line, = box.inside("; ".join(PLANT.format(name) for name in names)).stderr.splitlines()
    assert sorted(line.split("runs them: ")[1].split(", ")) == sorted(names)
    assert {box.read(name) for name in names} == {"planted\n"}


def test_each_act_is_an_event(box):
    make_repository(box)
    box.outside("hutch --status-fd 3 sh -c 'git config user.name New; git config core.pager x;"
                " touch mine.rc .envrc' 3>~/events").out
    events = [json.loads(line) for line in box.read("~/events").splitlines()]
    assert sorted((event["action"], os.path.relpath(event["path"], box.project), event.get("key"))
                  for event in events if event["event"] == "guard") == [
        ("changed", ".envrc", None), ("dropped", ".git/config", "core.pager"),
        ("kept", ".git/config", "user.name"), ("moved", "mine.rc", None)]


def test_a_dry_run_writes_nothing(box):
    make_repository(box)
    before = sorted(box.home.rglob("*"))
    guards = {(guard["kind"], os.path.relpath(guard["path"], box.project))
              for guard in box.plan("true")["guards"]}
    assert {("pin", ".git/hooks"), ("shadow", ".git/config"), ("watch", ".git/commondir"),
            ("watch", "mine.rc")} <= guards
    assert sorted(box.home.rglob("*")) == before
