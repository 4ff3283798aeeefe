"""Read-only mounts and immediate moves: --guard-strict, and a user's version 1 preset."""
import os
import select

import pytest

from harness.box import wait_for
from harness.disks import slow_to_open
from harness.git import make_repository, setting
from harness.guard import PLANT, held, saved
from harness.reviews import review


@pytest.fixture(autouse=True)
def preset(box):
    box.write("~/.config/hutch/agents/mine.json",
              {"version": 1, "guard": {"project": [".mine/settings", ".mine/tools", "mine.rc"]}})


@pytest.mark.parametrize("way", ["option", "project", "enforce", "forbid"])
def test_strict_mode(box, way):
    make_repository(box)
    mine = [".mcp.json", ".claude/settings.local.json", ".claude/skills/a.md",
            ".git/hooks/pre-push"]
    for name in mine:
        box.write(name, "mine")
    if way == "project":
        box.write(".hutch.json", {"guard-strict": True})
    elif way != "option":
        box.organisation({way: {"guard": True} if way == "enforce" else ["no-guard"]})
    session = box.session(*["--guard-strict"] * (way == "option"))
    for name in [*mine, ".git/hooks/pre-commit"]:
        assert session.run(f"echo planted >{name}").returncode != 0, name
    session.run(PLANT.format(".claude/commands/go.md") + "; echo x >.env").out
    wait_for(lambda: not box.path(".claude/commands/go.md").exists())
    assert "withheld .claude/commands/go.md" in session.end().stderr
    assert held(box) == {".claude/commands/go.md": "withheld"} and box.read(".env") == "x\n"


def test_in_strict_mode_what_the_host_saves_is_kept_and_still_guarded(box):
    box.write(".mcp.json", "old")
    session = box.session("--guard-strict")
    box.outside("echo new >saved; mv saved .mcp.json").out
    wait_for(lambda: session.run("test ! -w .mcp.json").returncode == 0)
    assert ".mcp.json changed while the guard's cover was off" in session.end().stderr
    assert box.read(".mcp.json") == "new\n"


def test_in_strict_mode_a_new_repository_gets_no_hook(box):
    session = box.session("--guard-strict")
    session.run("git init -q; echo planted >.git/hooks/pre-commit").out
    wait_for(lambda: not box.path(".git/hooks/pre-commit").exists())
    session.end()
    assert saved(box, ".git/hooks/pre-commit") == ["planted\n"]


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


def test_a_new_file_is_withheld_at_once_and_can_be_applied(box):
    session = box.session("--quiet")
    session.run(PLANT.format(".mine/settings")).out
    wait_for(lambda: not box.path(".mine/settings").exists())
    review(box, "apply", ".mine/settings").out
    line, = session.end().stderr.splitlines()
    assert line.startswith("hutch: guard: withheld .mine/settings")
    assert box.inside("cat .mine/settings").out == "planted"


def test_no_version_is_lost(box):
    session = box.session()
    for text in "one", "two":
        session.run(f"echo {text} >draft; mv draft mine.rc").out
        wait_for(lambda: not box.path("mine.rc").exists())
    session.end()
    assert saved(box, "mine.rc") == ["one\n", "two\n"]


def test_hutch_answers_while_the_guard_waits_for_the_disk(box):
    other = box.mkdir("~/other")
    session = box.session()
    with slow_to_open(box.write("draft", "planted")) as waiting:
        session.run("mv draft mine.rc").out
        assert select.select([waiting], [], [], 30)[0]
        box.hutch("allow", "--map", box.mkdir("~/read"), timeout=30).out
        session.run(PLANT.format(".mine/settings")).out
        grant = box.start("hutch", "allow", "--rw-map", other)
    assert grant.wait(30) == 0
    session.run(PLANT.format(other / "mine.rc")).out
    wait_for(lambda: not (other / "mine.rc").exists())
    assert [line.split()[3] for line in session.end().stderr.splitlines() if "withheld" in line] \
        == ["mine.rc,", ".mine/settings,", f"{other}/mine.rc,"]


def test_hutch_answers_while_the_guard_reads_a_granted_folder(box):
    rc = box.write("~/other/mine.rc", "mine")
    session = box.session()
    with slow_to_open(rc) as waiting:
        grant = box.start("hutch", "allow", "--rw-map", rc.parent)
        assert select.select([waiting], [], [], 30)[0]
        assert box.hutch("runs").out and grant.poll() is None
        assert session.run(f"test -e {rc}").returncode == 1
    assert grant.wait(30) == 0
    assert session.run(f"cat {rc}; {{ echo planted > {rc}; }} 2>&- || echo ' kept'").out \
        == "mine kept"


def test_what_the_host_writes_where_the_sandbox_cannot_stays(box):
    box.mkdir(".mine")
    session = box.session("--map", ".mine")
    box.write(".mine/settings", "mine")
    session.run(PLANT.format("mine.rc")).out
    wait_for(lambda: not box.path("mine.rc").exists())
    session.end()
    assert held(box) == {"mine.rc": "withheld"} and box.read(".mine/settings") == "mine"


def test_exceptions_lift_the_guard_from_their_files_alone(box):
    make_repository(box)
    box.write(".mine/settings", "mine")
    box.write(".git/hooks/pre-push", "mine")
    names = [".mine/settings", ".mine/tools/a.md", ".git/hooks/pre-commit",
             "mine.rc", ".mine/tools/b.sh", ".git/hooks/post-commit", ".git/hooks/pre-push"]
    box.configure({"guard-except": [".mine/tools/*.md", "~/project/.git/hooks/pre-commit"]})
    box.inside("; ".join(PLANT.format(name) for name in names) + "; git config core.pager mine",
               "--guard-strict", "--guard-except", "**/settings",
               "--guard-except", ".git/config").out
    assert [name for name in names if box.path(name).exists() and box.read(name) != "mine"] == \
        names[:3]
    assert setting(box, "core.pager") == "mine"


def test_further_paths_are_pinned_or_watched(box):
    box.write("~/state/old", "mine")
    paths = [word for name in ("old", "new", "free")
             for word in ("--guard-path", box.path(f"~/state/{name}"))]
    box.inside("cd ~/state; for name in old new free; do echo x >$name; done", "--rw-map",
               "~/state", *paths, "--guard-except", "~/state/free").out
    assert sorted(os.listdir(box.path("~/state"))) == ["free", "old"]
    assert box.read("~/state/old") == "mine"


def test_a_dry_run_shows_the_mounts_and_writes_nothing(box):
    make_repository(box)
    box.write(".claude/settings.local.json", "{}")
    before = sorted(box.home.rglob("*"))
    usual, strict = ({(guard["kind"], os.path.relpath(guard["path"], box.project))
                      for guard in box.plan(*options, "true")["guards"]}
                     for options in ([], ["--guard-strict"]))
    assert {("shadow", ".git/config"), ("watch", ".git/commondir"), ("watch", "mine.rc")} <= usual
    assert {("pin", ".git/hooks"), ("watch", ".mcp.json")} <= strict - usual
    assert sorted(box.home.rglob("*")) == before
