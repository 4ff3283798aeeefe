"""The check at the end: what is withheld, named, listed or left in silence."""
import json
import os
import time

import pytest

from harness import machine
from harness.box import wait_for
from harness.git import make_repository, setting
from harness.guard import PLANT, held, saved, status
from harness.reviews import review


def plant(*names):
    return "; ".join(PLANT.format(name) for name in names)


def test_the_hosts_edit_stays_in_a_granted_file_that_the_organisation_masks(box):
    box.organisation({"enforce": {"mask": ".mcp.json"}})
    file = box.write("~/lib/.mcp.json", '{"old": 1}')
    session = box.session()
    box.hutch("allow", "--rw-map", "~/lib").out
    assert session.run(f"cat {file}").out == ""
    box.write(file, '{"new": 1}')
    assert "withheld" not in session.end().stderr and box.read(file) == '{"new": 1}'


def test_every_bundled_preset_counts_whatever_the_command(box):
    manifest = next(machine.PREFIX.rglob("plugins/agents.json"))
    names = json.loads(manifest.read_text())["shares"]["guard-checked"]
    names = [name.replace("*", "a") for name in names]
    assert {".claude/settings.json", ".mcp.json", ".codex/config.toml"} <= set(names)
    box.inside(plant(*names)).out
    assert [name for name in names if box.path(name).exists()] == []
    box.inside(plant(*names), "--no-guard").out
    box.inside(plant(*names).replace("planted", "changed")).out
    assert {box.read(name) for name in names} == {"planted\n"}


def test_a_file_is_ordinary_until_the_end_and_then_waits_in_the_review(box):
    box.write(".claude/hooks/start", "mine", 0o750)
    session = box.session("--quiet")
    session.run(plant(".mcp.json", ".claude/hooks/start")).out
    assert session.run("cat .mcp.json").out == "planted" and box.path(".mcp.json").exists()
    assert session.end().stderr == (
        "hutch: guard: withheld .claude/hooks/start, .mcp.json, which the host would run; "
        "decide with `hutch review list`\n")
    assert box.read(".claude/hooks/start") == "mine" and not box.path(".mcp.json").exists()
    assert box.path(".claude/hooks/start").stat().st_mode & 0o777 == 0o750
    assert held(box) == {".claude/hooks/start": "withheld", ".mcp.json": "withheld"}
    review(box, "apply", ".mcp.json").out
    assert box.read(".mcp.json") == "planted\n" and box.hutch("true").stderr == ""


def test_a_version_that_the_user_accepted_stays_in_silence(box):
    box.inside(plant(".mcp.json")).out
    session = box.session()
    review(box, "apply", ".mcp.json").out
    assert session.end().stderr == "" and box.read(".mcp.json") == "planted\n"


def test_the_same_content_and_empty_stubs_are_no_change(box):
    make_repository(box)
    box.write(".mcp.json", "mine\n")
    stubs = [".claude/settings.json", ".claude/settings.local.json", ".claude/hooks", ".vscode",
             ".git/config.worktree"]
    for options in [], ["--guard-strict"]:
        result = box.inside(f"set -e; mkdir .claude; touch {' '.join(stubs)}", *options)
        assert (result.returncode, result.stderr) == (0, "")
        box.outside(f"rm {' '.join(stubs)} && rmdir .claude").out
    result = box.inside("echo mine >draft; mv draft .mcp.json")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("place", ["packages/a", "new/deep/er", "~/other", "~/.mine"])
def test_it_covers_any_depth_every_map_and_a_plugins_folder(box, place):
    make_repository(box)
    box.mkdir("packages/a")
    box.write("~/.config/hutch/agents/mine.json", {"version": 1, "state": ["~/.mine/"]})
    path = box.path(f"{place}/.mcp.json")
    result = box.inside(plant(path), "--rw-map", box.mkdir("~/other"), "--agent", "mine")
    assert result.out == "tried" and "withheld" in result.stderr
    assert not path.exists() and saved(box, path) == ["planted\n"]


def test_it_covers_a_folder_that_is_granted_during_the_run(box):
    other = make_repository(box, "~/other")
    box.write("~/other/.mcp.json", "mine")
    session = box.session()
    box.hutch("allow", "--rw-map", other).out
    session.run(f"cd {other}; git config core.pager planted && git config user.name New").out
    assert setting(box, "core.pager", cwd=other) == ""
    session.run(plant(other / ".git/commondir")).out
    wait_for(lambda: not (other / ".git/commondir").exists())
    new = [other / ".git/hooks/pre-commit", other / "deep/.mcp.json"]
    session.run(plant(other / ".mcp.json", *new)).out
    assert "withheld" in session.end().stderr
    assert box.read("~/other/.mcp.json") == "mine" and not any(path.exists() for path in new)
    assert [setting(box, key, cwd=other) for key in ("core.pager", "user.name")] == ["", "New"]


def test_a_deep_file_returns_as_it_was_if_git_or_an_earlier_run_knew_it(box):
    make_repository(box)
    box.write("tracked/.mcp.json", "committed")
    box.outside("git add -A; git commit -qm two; echo edited >tracked/.mcp.json").out
    box.write("untracked/.mcp.json", "mine")
    assert box.hutch("true").stderr == ""
    box.inside(plant("tracked/.mcp.json", "untracked/.mcp.json")).out
    assert (box.read("tracked/.mcp.json"), box.read("untracked/.mcp.json")) == ("edited\n", "mine")


@pytest.mark.parametrize("others", [0, 500])
def test_a_file_that_is_written_in_place_returns_from_a_folder_of_any_size(box, others):
    box.outside(f"seq {others} | xargs -r touch; echo mine >.mcp.json; sleep 0.02").out
    box.inside("echo planted >.mcp.json").out
    assert box.read(".mcp.json") == "mine\n" and saved(box, ".mcp.json") == ["planted\n"]


def test_a_large_index_is_read_again_when_it_changes(box):
    make_repository(box)
    box.outside("mkdir a; cd a; seq 1000 | xargs touch; git add .").out
    box.hutch("true").out
    box.outside("mkdir z; echo mine >z/.mcp.json; git add z").out
    for _ in range(2):
        assert "withheld z/.mcp.json" in box.inside(plant("z/.mcp.json")).stderr
        assert box.read("z/.mcp.json") == "mine\n"


def test_a_workspace_has_any_number_of_repositories(box):
    make_repository(box, "r0")
    box.outside("rm r0/.git/hooks/*; for n in $(seq 140); do cp -a r0 r$n; done").out
    result = box.inside("for at in r*; do echo x >$at/.git/hooks/pre-commit; done; sleep 0.1;"
                        " ls r*/.git/hooks/pre-commit | wc -l; readlink r*/.git/config | wc -l")
    assert result.out.split() == ["141", "141"]
    assert list(box.project.glob("*/.git/hooks/*")) == []


def test_a_file_that_the_host_removed_meanwhile_is_still_checked(box):
    box.write(".mcp.json", "mine")
    session = box.session()
    box.path(".mcp.json").unlink()
    session.run(plant(".mcp.json")).out
    assert "withheld .mcp.json" in session.end().stderr
    assert box.read(".mcp.json") == "mine" and saved(box, ".mcp.json") == ["planted\n"]


def test_a_removed_file_returns_only_if_git_still_tracks_it_and_its_package_is_there(box):
    make_repository(box)
    for name in ".claude/settings.json", "a/.mcp.json", "b/.mcp.json":
        box.write(name, "mine")
    box.outside("git add -A; git commit -qm two").out
    result = box.inside("rm -r .claude a; git rm -q b/.mcp.json")
    assert "withheld .claude/settings.json" in result.stderr
    assert "a/.mcp.json, b/.mcp.json went away" in result.stderr
    assert status(box) == "D a/.mcp.json\nD  b/.mcp.json"


def test_a_renamed_package_keeps_its_files(box):
    box.write("a/.mcp.json", "mine")
    result = box.inside("sleep 0.02; mv a b")
    assert "b/.mcp.json may have come from a sandbox" in result.stderr
    assert box.read("b/.mcp.json") == "mine"


@pytest.mark.parametrize("more", ["", "touch deep/.claude"])
def test_an_earlier_runs_file_that_is_moved_into_place_is_named(box, more):
    assert box.inside(plant("deep/a/settings.json") + "; sleep 0.02").stderr == ""
    result = box.inside(f"mv deep/a deep/.claude; {more}")
    assert "deep/.claude/settings.json may have come from a sandbox" in result.stderr


@pytest.mark.parametrize("folder", [".", "packages"])
def test_a_folder_that_passes_for_a_bare_repository_is_still_searched(box, folder):
    result = box.inside(plant("packages/a/.mcp.json")
                        + f"; cd {folder}; mkdir objects refs; touch HEAD")
    assert "withheld packages/a/.mcp.json" in result.stderr


def test_a_script_that_a_hook_links_to_is_checked(box):
    box.write("scripts/start", "mine")
    box.link(".claude/hooks/start", "../../scripts/start")
    box.inside(plant("scripts/start", "scripts/other", "src/a")
               + "; ln -s ../../src .claude/hooks/new").out
    assert held(box) == {"scripts/start": "withheld", ".claude/hooks/new": "withheld"}
    assert [box.read(name) for name in ("scripts/start", "scripts/other", "src/a")] == \
        ["mine", "planted\n", "planted\n"]


@pytest.mark.parametrize("script", [
    "ln -s nowhere .mcp.json", "mkdir a; echo x >a/settings.json; chmod 500 a; mv a .claude",
    "mkdir a; echo x >a/settings.json; chmod 600 a; mv a .claude",
    "mkdir -p a/hooks; echo x >a/hooks/b; chmod 0 a/hooks; mv a .claude",
    "mv old .claude", "ln -s old .claude"])
def test_odd_things_are_withheld_too(box, script):
    box.write("old/settings.json", "old")
    result = box.inside(script)
    assert result.returncode == 0 and "withheld" in result.stderr
    assert not any(os.path.lexists(box.path(name))
                   for name in (".mcp.json", ".claude/settings.json", ".claude/hooks/b"))


@pytest.mark.parametrize("script, cause", [
    ("rm .mcp.json; mkfifo .mcp.json", "not a regular file"),
    ("echo planted >.mcp.json; chmod 0 .mcp.json", "Permission denied")])
def test_what_cannot_be_saved_is_named_and_not_touched(box, script, cause):
    box.write(".mcp.json", "mine")
    result = box.inside(f"{script}; stat -c %i:%f .mcp.json", "--quiet")
    assert f".mcp.json changed, but cannot be checked ({cause})" in result.stderr
    assert box.outside("stat -c %i:%f .mcp.json").out == result.out
    assert box.hutch("true").stderr == ""


@pytest.mark.parametrize("room", ["size=256k", "nr_inodes=40"])
def test_on_a_full_disk_a_file_is_named_and_not_touched(box, room):
    box.write(".mcp.json", "mine")
    state = box.mkdir("~/.local/state")
    machine.mount("tmpfs", state, "tmpfs", options=f"{room},size=256k,mode=700,uid={machine.UID}")
    session = box.session("--quiet")
    session.run(plant(".mcp.json", ".claude/settings.local.json")).out
    box.outside(f"cd {state}; seq 50 | xargs touch; cat /dev/zero >1")
    errors = session.end().stderr
    assert "settings.local.json, .mcp.json changed, but cannot be withheld (No space" in errors
    assert box.read(".mcp.json") == box.read(".claude/settings.local.json") == "planted\n"


def test_a_link_cannot_make_the_guard_move_the_users_files(box):
    box.write("~/.claude/settings.json", "mine")
    result = box.inside("ln -s ~/.claude .claude")
    assert "withheld .claude," in result.stderr and not box.path(".claude").is_symlink()
    assert box.read("~/.claude/settings.json") == "mine"


def test_a_link_cannot_make_the_guard_clean_another_repository(box):
    other = make_repository(box, "~/other")
    box.outside("git config alias.mine status", cwd=other).out
    hook = box.write("~/other/.git/hooks/pre-commit")
    box.inside(f"ln -s {other}/.git .git; mkdir a; echo gitdir: {other}/.git >a/.git").out
    assert hook.exists() and setting(box, "alias.mine", cwd=other) == "status"


def test_a_deep_repository_keeps_the_users_own_settings(box):
    deep = make_repository(box, "a/b/own")
    box.outside("git config core.pager mine", cwd=deep).out
    result = box.inside("git -C a/b/own config user.name New; sleep 0.05")
    assert "core.pager in a/b/own/.git/config may have come from a sandbox" in result.stderr
    result = box.inside("git -C a/b/own config core.editor planted")
    assert "withheld core.editor in a/b/own/.git/config" in result.stderr
    assert [setting(box, key, cwd=deep) for key in ("core.pager", "core.editor", "user.name")] == \
        ["mine", "", "New"]
    assert box.inside("rm -rf a").out == "" and not deep.exists()


def test_an_exception_is_the_hosts_own(box):
    make_repository(box)
    names = [".mcp.json", ".claude/settings.local.json", ".git/hooks/pre-commit"]
    options = [word for name in names for word in ("--guard-except", name)]
    result = box.inside(plant(*names, ".git/hooks/pre-push", ".claude/settings.json"), *options)
    assert {box.read(name) for name in names} == {"planted\n"}
    assert set(held(box)) == {".git/hooks/pre-push", ".claude/settings.json"}, result.stderr


@pytest.mark.parametrize("trusted", [False, True])
@pytest.mark.parametrize("policy", [{"guard": False}, {"guard-except": "**"}])
def test_a_project_cannot_lift_the_guard(box, policy, trusted):
    box.write(".hutch.json", policy)
    if trusted:
        box.hutch("trust", input="y\n").out
    result = box.inside(PLANT.format(".mcp.json"), "--quiet")
    assert result.out == "tried" and ".hutch.json" in result.stderr
    assert not box.path(".mcp.json").exists()


def test_prose_and_what_needs_a_persons_act_stay_and_are_listed(box):
    for name in ".envrc", ".vscode/settings.json", ".idea/same.xml":
        box.write(name, "mine")
    box.outside("sleep 0.02").out
    assert box.hutch("true").stderr == ""
    names = [".envrc", ".vscode/tasks.json", ".idea/run/a.xml", ".github/workflows/ci.yml",
             ".gitlab-ci.yml", "new/.envrc", ".claude/skills/a/SKILL.md", ".npmrc"]
    line, = box.inside(plant(*names)).stderr.splitlines()
    assert sorted(line.split("runs them: ")[1].split(", ")) == sorted(names)
    assert {box.read(name) for name in names} == {"planted\n"}


@pytest.mark.parametrize("names", [
    [f"{stem}.{ending}" for stem in ("lefthook", ".lefthook", ".config/lefthook", "lefthook-local")
     for ending in ("yml", "yaml", "toml", "json")] + [".pre-commit-config.yaml"],
    ["mise.toml", ".mise.toml", "mise.local.toml", ".mise.dev.toml", "mise/config.toml",
     ".mise/config.toml", ".config/mise.toml", ".config/mise/config.toml",
     ".config/mise/conf.d/a.toml", "a/.npmrc", ".cursor/hooks.json"]], ids=["hooks", "others"])
def test_each_spelling_that_a_tool_reads_is_named(box, names):
    words = box.inside(plant(*names)).stderr.replace(",", " ").split()
    assert [name for name in names if name not in words] == []


def test_each_act_is_an_event(box):
    make_repository(box)
    box.outside("hutch --status-fd 3 sh -c 'git config user.name New; git config core.pager x;"
                " echo x | tee .mcp.json .envrc .git/commondir' 3>~/events").out
    events = [json.loads(line) for line in box.read("~/events").splitlines()]
    assert sorted((event["action"], os.path.relpath(event["path"], box.project), event.get("key"))
                  for event in events if event["event"] == "guard") == [
        ("changed", ".envrc", None), ("dropped", ".git/config", "core.pager"),
        ("kept", ".git/config", "user.name"), ("moved", ".git/commondir", None),
        ("withheld", ".mcp.json", None)]


def test_what_an_earlier_release_set_aside_stays_where_it_is(box):
    old = box.write("~/.local/state/hutch/guard/0123abcd/1-.mcp.json", "earlier")
    assert "withheld" in box.inside(plant(".mcp.json")).stderr
    assert old.read_text() == "earlier"


def test_an_export_keeps_its_copies_of_the_projects_own_files(box):
    box.write(".mcp.json", "mine")
    result = box.inside("mkdir a b; cp .mcp.json a; echo mind >b/.mcp.json", "--quiet")
    assert "a/.mcp.json came as a copy" in result.stderr and box.read("a/.mcp.json") == "mine"
    assert held(box) == {"b/.mcp.json": "withheld"}


def test_a_new_mode_does_not_take_away_an_old_file_that_no_run_has_met(box):
    for name in "a", "b":
        box.write(f"deep/{name}/.mcp.json", "mine")
    time.sleep(0.05)  # past the tick that stamps files
    result = box.inside("chmod -R g+w .; echo planted >deep/b/.mcp.json", "--quiet")
    assert "deep/a/.mcp.json may have come" in result.stderr
    assert box.read("deep/a/.mcp.json") == "mine" and held(box) == {"deep/b/.mcp.json": "withheld"}


def test_what_was_planted_is_named_if_the_host_renames_the_project(box):
    box.write(".claude/settings.json", "mine")
    time.sleep(0.05)
    session = box.session("--quiet")
    moved = box.project.rename(box.path("~/moved"))
    session.run("echo planted >.mcp.json").out
    said = session.end().stderr
    assert f"{moved}/.mcp.json changed, and moved" in said and f"{moved}/.claude" not in said


def test_so_is_a_branch_in_a_granted_folder_that_the_host_renames(box):
    make_repository(box)
    box.outside("git clone -q . ~/granted").out
    session = box.session("--quiet")
    box.hutch("allow", "--rw-map", box.path("~/granted")).out
    session.run("cd ~/granted; git switch -qc topic; echo planted >.mcp.json; git add .;"
                "git -c user.name=a -c user.email=a@b commit -qm a; git switch -q main").out
    moved = box.path("~/granted").rename(box.path("~/moved"))
    assert f"{moved}/.mcp.json (in refs/heads/topic)" in session.end().stderr
