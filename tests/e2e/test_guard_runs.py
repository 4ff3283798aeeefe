"""The question at a terminal, runs that overlap, and the launch after a kill."""
import json

import pytest

from harness.box import wait_for
from harness.git import make_repository
from harness.guard import PLANT, held, saved
from harness.terminal import Terminal

QUESTION = "Type keep"
LOCAL = ".claude/settings.local.json"


def asked(box, script="echo planted >.mcp.json"):
    box.write(".mcp.json", "mine\n")
    terminal = Terminal(box, "sh", "-c",
                        f"trap : INT; hutch --status-fd 3 sh -c '{script}' 3>~/events")
    terminal.expect(QUESTION)
    return terminal


def actions(box):
    events = map(json.loads, box.read("~/events").splitlines())
    return [event["action"] for event in events if event["event"] == "guard"]


@pytest.mark.parametrize("keys", ["keep\n", "\n", "y\n", "keep it\n", "keep\x03", "keep\x04"])
def test_only_the_word_keep_keeps(box, keys):
    terminal = asked(box, "echo planted >.mcp.json; exit 7")
    terminal.type(keys)
    assert terminal.wait() == 7
    kept = keys == "keep\n"
    assert box.read(".mcp.json") == ("planted\n" if kept else "mine\n")
    assert actions(box) == ["accepted" if kept else "withheld"]


def test_one_question_shows_all_files_and_their_changes_as_text(box):
    terminal = asked(box, r'mkdir -p .claude/hooks; printf "a\033]0;x\007" | tee .mcp.json'
                          r' >.claude/hooks/$(printf "b\033c")')
    terminal.type("diff\n")
    terminal.expect(r"--- \.mcp\.json \(changed\)\s+-mine\s+\+a\\x1b\]0;x\\x07")
    terminal.expect(QUESTION)
    terminal.type("\n")
    assert terminal.wait() == 0 and len(held(box)) == 2
    assert rb"b\x1bc (new)" in terminal.output and b"\x1bc" not in terminal.output


def test_what_was_typed_ahead_is_no_answer(box):
    box.write("script", "echo planted >.mcp.json; printf '\\033[8m'; "
                        "until test -e go; do sleep 0.02; done")
    terminal = Terminal(box, "sh", "-c", "hutch sh script </dev/null | cat")
    wait_for(box.path(".mcp.json").exists)
    terminal.type("keep\n")
    terminal.expect("keep")
    box.write("go")
    terminal.expect(r"\x1b\[0m")
    terminal.expect(QUESTION)
    terminal.type("\n")
    assert terminal.wait() == 0 and not box.path(".mcp.json").exists()


def test_in_the_background_nothing_is_asked(box):
    terminal = Terminal(box, "bash", "-mc", "hutch sh -c 'echo planted >.mcp.json' & wait")
    assert terminal.wait() == 0 and b"withheld .mcp.json" in terminal.output
    assert QUESTION.encode() not in terminal.output


def test_a_run_that_starts_during_the_question_takes_over(box):
    terminal = asked(box)
    session = box.session()
    terminal.type("\n")
    assert terminal.wait() == 0 and box.read(".mcp.json") == "planted\n"
    assert "withheld .mcp.json" in session.end().stderr and box.read(".mcp.json") == "mine\n"


@pytest.mark.parametrize("folders", [(".", "."), (".", "sub"), ("sub", ".")])
@pytest.mark.parametrize("first_out", [0, 1])
def test_every_exit_names_and_the_last_withholds(box, folders, first_out):
    make_repository(box)
    path = box.write("sub/.mcp.json", "mine")
    box.outside("git add -A; git commit -qm two").out
    sessions = [box.session(cwd=folders[0])]
    sessions[0].run(f"echo planted >{path}").out
    sessions.append(box.session(cwd=folders[1]))
    assert ".mcp.json changed" in sessions[first_out].end().stderr
    assert path.read_text() == "planted\n"
    assert "withheld" in sessions[1 - first_out].end().stderr and path.read_text() == "mine"
    assert box.hutch("true").stderr == ""


@pytest.mark.parametrize("first, second, name", [
    (["--guard-strict"], "~/project/a/b", ".mcp.json"), ([], "~/project", ".git/hooks/pre-push")])
def test_one_runs_cover_does_not_vouch_for_a_run_that_lacks_it(box, first, second, name):
    path = box.write(make_repository(box, "a/b") / name, "mine")
    covered = box.session(*first, cwd="a/b")
    assert f"{name} changed" in box.inside(f"echo planted >{path}", cwd=second).stderr
    assert f"withheld {name}" in covered.end().stderr and path.read_text() == "mine"


def test_runs_that_end_together_withhold_once(box):
    box.write(".mcp.json", "mine")
    sessions = [box.session() for _ in range(4)]
    sessions[0].run(PLANT.format(".mcp.json")).out
    for session in sessions:
        session.process.stdin.close()
    errors = "".join(session.process.stderr.read() for session in sessions)
    assert errors.count("withheld") == 1
    assert box.read(".mcp.json") == "mine" and saved(box, ".mcp.json") == ["planted\n"]


def test_overlapping_runs_share_their_local_settings(box):
    box.inside(f"mkdir .claude; echo one >{LOCAL}").out
    first, second = box.session(), box.session()
    first.run(f"echo two >>{LOCAL}").out
    first.end()
    second.run(f"echo three >>{LOCAL}").out
    second.end()
    assert not box.path(LOCAL).exists()
    assert box.inside(f"cat {LOCAL}").out == "one\ntwo\nthree"


def kill(session):
    session.process.kill()
    session.process.wait()
    session.process.stdout.read()


def test_after_a_kill_the_next_launch_names_and_moves_nothing(box):
    make_repository(box)
    box.write(".mcp.json", "mine")
    names = [".mcp.json", LOCAL, "deep/.codex/config.toml"]
    session = box.session()
    session.run("; ".join(PLANT.format(name) for name in names)).out
    kill(session)
    assert box.hutch("--dry-run", "true").stderr == ""
    result = box.outside("hutch --quiet --lockdown --status-fd 3 echo ran 3>~/events")
    assert result.out == "ran" and actions(box) == ["changed"] * 3
    assert ", ".join(sorted(names)) + " changed during or after a run that was killed" \
        in result.stderr
    assert box.hutch("true").stderr == ""
    assert {box.read(name) for name in names} == {"planted\n"}


def test_a_run_that_outlives_a_killed_one_withholds_for_it(box):
    killed = box.session()
    killed.run(PLANT.format(".mcp.json")).out
    other = box.session()
    kill(killed)
    assert "withheld .mcp.json" in other.end().stderr


@pytest.mark.parametrize("keep", [0, 20, 120])
def test_a_record_that_a_power_cut_shortened_stops_no_launch(box, keep):
    make_repository(box)
    kill(box.session())
    record, = box.path("~/.local/state/hutch/guard/records").iterdir()
    record.write_bytes(record.read_bytes()[:keep])
    result = box.inside(PLANT.format(".mcp.json"))
    assert result.out == "tried" and "withheld .mcp.json" in result.stderr
    assert "its record is damaged" in result.stderr or keep == 120
