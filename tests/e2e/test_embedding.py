"""A program that calls hutch: a policy on one descriptor, events on another."""
import json
import os

import pytest


def policy_pipe(policy):
    """A pipe that, like a caller's own, the ordinary user could not open again by its path."""
    read, write = os.pipe()
    os.write(write, policy if isinstance(policy, bytes) else json.dumps(policy).encode())
    os.close(write)
    return open(read)


def start(box, *arguments):
    """Returns hutch's process and its stream of events."""
    read, write = os.pipe()
    process = box.start("hutch", "--status-fd", write, *arguments, pass_fds=[write])
    os.close(write)
    return process, map(json.loads, open(read))


def test_a_policy_comes_through_a_pipe_that_stays_outside(box):
    with policy_pipe({"env": ["CALL=7"]}) as pipe:
        fd = pipe.fileno()
        result = box.inside("echo $CALL; ls /proc/$$/fd", "--config", f"/dev/fd/{fd}",
                            pass_fds=[fd])
    assert result.out.split() == ["7", "0", "1", "2"]


def test_a_policy_comes_by_process_substitution(box):
    script = """hutch --config <(echo '{"env": "A=b"}') printenv A"""
    assert box.run("bash", "-c", script).out == "b"


def test_a_broken_or_absent_policy_runs_nothing(box):
    with policy_pipe(b'{\n"masks": []}') as pipe:
        path = f"/dev/fd/{pipe.fileno()}"
        box.inside("echo ran", "--config", path, pass_fds=[pipe.fileno()]).refused(f"{path}:2:1")
    box.inside("echo ran", "--config", "/dev/fd/77").refused("/dev/fd/77")


def test_an_endless_policy_is_refused(box):
    box.run("bash", "-c", "hutch --config <(yes ' ') echo ran").refused("MiB")


def test_events_arrive_while_the_command_runs(box, internet):
    internet.http("allowed.example")
    process, events = start(box, "--allow-host", "allowed.example", "sh", "-c",
                            "read _; curl -s http://allowed.example; curl -s http://other.example;"
                            "read _; exit 3")
    started = next(events)
    assert started["event"] == "started" and started["run"]
    assert started["plan"]["project"] == str(box.project)
    assert os.path.exists(f"/proc/{started['pid']}")

    process.stdin.write("\n")
    process.stdin.flush()
    seen = {}
    while not {"connection", "refused"} <= seen.keys():
        event = next(events)
        seen[event["event"]] = event
    assert process.poll() is None
    assert (seen["refused"]["host"], seen["refused"]["reason"]) == ("other.example", "unlisted")
    assert seen["connection"]["host"] == "allowed.example" and seen["connection"]["received"] > 0

    process.communicate("\n", 60)
    assert list(events)[-1] == {"event": "exited", "status": 3}
    assert process.returncode == 3


@pytest.mark.parametrize("script, status", [("exit 125", 125), ("kill -9 $$", 137)])
def test_the_last_event_has_the_status(box, script, status):
    process, events = start(box, "sh", "-c", script)
    events = list(events)
    assert events[0]["event"] == "started" and events[-1] == {"event": "exited", "status": status}
    assert process.wait(60) == status


def test_a_launch_that_fails_never_starts(box):
    process, events = start(box, "--map", "/absent", "true")
    assert "started" not in [event["event"] for event in events]
    assert process.wait(60) == 125


def test_the_command_cannot_write_events(box):
    process, events = start(box, "sh", "-c", "ls /proc/$$/fd")
    assert process.communicate(timeout=60)[0].split() == ["0", "1", "2"]
    assert [event["event"] for event in events] == ["started", "exited"]


def test_events_hold_no_value_of_a_variable(box):
    process, events = start(box, "--env", "TOKEN=hunter2", "printenv", "TOKEN")
    text = json.dumps(list(events))
    assert "TOKEN" in text and "hunter2" not in text
    assert process.communicate(timeout=60)[0] == "hunter2\n"


def test_a_reader_that_left_does_not_end_the_command(box):
    read, write = os.pipe()
    os.close(read)
    result = box.inside("echo ran", "--status-fd", write, pass_fds=[write])
    os.close(write)
    assert result.out == "ran"


@pytest.mark.parametrize("fd", ["77", "-1", "three"])
def test_a_descriptor_that_is_not_open_is_refused(box, fd):
    box.inside("echo ran", f"--status-fd={fd}").refused("status-fd")
