"""The rescue plugin: what was written beside the project or in home."""
import json
import os

import pytest

from harness import machine
from harness.git import add_worktree, make_repository


def rows(box, **options):
    """The paths of the held rows."""
    listed = box.hutch("review", "list", "--json", **options).stdout
    changes = json.loads(listed)["changes"] if listed else []
    return sorted(row["path"] for row in changes if row.get("kind") == "rescued")


def apply(box, path, **options):
    return box.hutch("review", "apply", box.path(path), **options)


def test_a_worktree_and_a_report_are_saved_named_and_brought_out(box):
    make_repository(box)
    result = box.inside("git worktree add -q ../x && echo new >../x/new && echo x >~/report.md",
                        "--quiet")
    paths = [f"{box.home}/report.md", f"{box.home}/x"]
    assert all(word in result.stderr for word in [*paths, "hutch review apply"])
    assert rows(box) == paths
    box.hutch("review", "apply")
    assert not any(map(os.path.exists, paths))
    for path in paths:
        apply(box, path).out
    assert box.read("~/report.md") == "x\n"
    assert box.outside("git status --short", cwd="~/x").out == "?? new"
    assert rows(box) == []


def test_what_the_plan_made_and_dotted_names_are_passed_over(box):
    project = make_repository(box, "~/code/deep/app")
    box.outside("git worktree add -q ../side", cwd=project).out
    box.link("~/shortcut", "code")
    tools = box.write("~/tools/bin/one").parent
    result = box.inside("echo x >~/.history && mkdir -p ~/.cache/a ~/empty/too && touch ~/.cache/b"
                        " /tmp/c && mkfifo ~/pipe", "--map", f"{tools}:{box.home}/other/bin",
                        cwd=project, env={"PWD": f"{box.home}/shortcut/deep/app"})
    assert (result.out, result.stderr) == ("", "")
    assert rows(box, cwd=project) == []


@pytest.mark.parametrize("parent", ["~/code", "~/.hidden/trees", "/srv/work", "/tmp/work",
                                    "/opt/work"])
def test_writing_beside_the_project_works_wherever_it_is(box, parent):
    machine.overlay("/opt")
    project = box.mkdir(f"{parent}/app")
    neighbour = box.write(f"{parent}/neighbour/file", "theirs")
    result = box.inside("mkdir ../x && echo one >../x/file && echo two >../.note && "
                        "! echo ours >../neighbour/file", cwd=project)
    assert result.returncode == 0 and neighbour.read_text() == "theirs"
    assert rows(box, cwd=project) == [f"{project.parent}/.note", f"{project.parent}/x"]
    apply(box, f"{parent}/x", cwd=project).out
    assert box.read(f"{parent}/x/file") == "one\n"


def test_in_tmp_only_repositories_count_as_beside_the_project(box):
    project = make_repository(box, "/tmp/app")
    box.inside("git worktree add -q ../x && mktemp && touch $(mktemp -d)/a", cwd=project).out
    assert rows(box, cwd=project) == ["/tmp/x"]


def test_nothing_is_overwritten_and_a_hosts_folder_is_entered(box):
    box.write("~/notes/old", "host")
    add = "mkdir ~/notes && echo inside | tee ~/notes/old ~/notes/new"
    box.inside(add).out
    assert rows(box) == [f"{box.home}/notes/new", f"{box.home}/notes/old"]
    assert apply(box, "~/notes/old").returncode != 0
    apply(box, "~/notes/new").out
    assert (box.read("~/notes/old"), box.read("~/notes/new")) == ("host", "inside\n")


@pytest.mark.parametrize("count, wanted", [(3, 3), (1200, 1)])
def test_new_files_in_a_hosts_folder_are_all_saved_and_come_out_by_its_name(box, count, wanted):
    box.write("~/notes/mine")
    box.inside(f"mkdir ~/notes && cd ~/notes && seq {count} | xargs touch && chmod 600 .").out
    assert len(rows(box)) == wanted
    apply(box, "~/notes").out
    assert len(os.listdir(box.path("~/notes"))) == count + 1 and rows(box) == []


def test_a_run_that_is_ended_saves_too(box):
    session = box.session()
    session.run("echo x >~/report.md").out
    session.process.terminate()
    session.process.wait()
    assert rows(box) == [f"{box.home}/report.md"]


def test_a_worktree_of_a_reviewed_run_comes_out_with_its_commit(box):
    make_repository(box)
    box.inside("git worktree add -q ../x && cd ../x && echo a >>file && git commit -qam inside",
               "--review").out
    box.hutch("review", "apply").out
    apply(box, "~/x").out
    assert box.outside("git status -s && git log -1 --format=%s", cwd="~/x").out == "inside"


def test_a_file_in_a_hidden_worktree_is_saved_without_its_marker(box):
    make_repository(box)
    linked = add_worktree(box)
    box.inside(f"echo x >{linked}/new").out
    assert rows(box) == [f"{linked}/new"]


def test_links_stay_links(box):
    box.write("~/.ssh/key", "SECRET")
    box.inside("ln -s ~/.ssh ~/keys && mkdir ~/x && ln -s ~/.ssh/key ~/x/key").out
    assert rows(box) == [f"{box.home}/keys", f"{box.home}/x"]
    assert box.outside("grep -rs SECRET ~/.local/state || echo none").out == "none"


def test_an_unreadable_file_and_an_odd_name_are_saved(box):
    result = box.inside("""name=$(printf 'a\\033b') && mkdir -p ~/"$name"/in && cd ~/"$name" &&
                           echo one >in/file && chmod 0 in/file in""")
    assert "a\\x1bb" in result.stderr
    apply(box, "~/a\033b").out
    assert box.read("~/a\033b/in/file") == "one\n"


def test_apply_names_what_the_guard_would(box):
    box.inside("""mkdir -p ~/x/deep/.claude && cd ~/x && git init -q && touch plain &&
                  echo {} | tee .mcp.json deep/.claude/settings.json .git/hooks/pre-push""").out
    result = apply(box, "~/x")
    said = result.out + result.stderr
    for name in ".mcp.json", "deep/.claude/settings.json", ".git/hooks/pre-push":
        assert f"x/{name}" in said
    assert "plain" not in said and ".sample" not in said


def test_past_the_size_the_small_parts_are_saved_and_the_rest_is_named(box):
    result = box.inside("""mkdir -p ~/x/src ~/x/build && echo one >~/x/src/a && cd ~/x/build &&
                           head -c 16M /dev/zero >0 && for i in $(seq 70); do ln 0 $i; done""")
    assert f"could not save {box.home}/x/build (a run saves up to 1 GiB)" in result.stderr
    assert rows(box) == [f"{box.home}/x/src"]


def test_old_rows_go_and_that_is_said(box):
    box.inside("echo x >~/old").out
    assert box.hutch("true").stderr == ""
    record, = box.path("~/.local/state/hutch").glob("held/*/*/row.json")
    row = json.loads(record.read_text())
    box.write(record, {**row, "time": row["time"] - 31 * 86400})
    assert f"30 days ago: {box.home}/old" in box.hutch("true").stderr
    assert rows(box) == []


@pytest.mark.parametrize("options, saved", [(["--no-rescue"], False), (["--lockdown"], True),
                                            (["--no-private-home"], True)])
def test_other_modes(box, options, saved):
    box.write("~/mine/file")
    box.inside("echo x >~/report.md", *options).out
    assert rows(box) == [f"{box.home}/report.md"] * saved


def test_a_writable_map_needs_no_rescue(box):
    project = box.mkdir("/srv/work/app")
    result = box.inside("echo x >../report.md", "--rw-map", project.parent, cwd=project)
    assert (result.out, result.stderr) == ("", "")
    assert box.read(project.parent / "report.md") == "x\n"


@pytest.mark.parametrize("options", [[], ["--review"]])
def test_a_worktree_is_saved_from_tmp_too(box, options):
    make_repository(box)
    box.inside("git worktree add -q /tmp/x && echo new >/tmp/x/new && mktemp", *options).out
    assert rows(box) == ["/tmp/x"]
    box.hutch("review", "apply")
    apply(box, "/tmp/x").out
    assert box.outside("git status --short", cwd="/tmp/x").out == "?? new"
