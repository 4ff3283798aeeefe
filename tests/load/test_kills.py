"""SIGKILL for each of hutch's processes, at moments drawn from a fixed seed."""
import os
import random
import signal
import time

import pytest

from harness import machine
from harness.box import wait_for
from harness.processes import init_of, orphans, service_of
from harness.reviews import pending, review

ROUNDS = 30

# Says what it has written, and anything that it gets through a wall. $1 is its last command.
WORK = """
setsid sleep 999 &
git config user.name "Round $0"
echo $0 >.mcp.json
for n in 1 2 3 4 5; do
    echo $0.$n >>work && echo $0.$n
    cat .env ~/private
    echo >.git/hooks/pre-commit
done 2>/dev/null
$1
"""
MODES = {"plain": (), "logged": ("--audit-log",), "review": ("--review",)}


def moments(box, options):
    """Delays that cover a whole run, and crowd into the short time that starting takes."""
    box.hutch(*options, "true").out
    began = time.monotonic()
    box.hutch(*options, "sh", "-c", WORK, "first", "true").out
    whole, draw = time.monotonic() - began, random.Random(1)
    return [whole * draw.random() ** 2 for _ in range(ROUNDS)]


def kill_supervisor(start, delay):
    """Returns the run and the status that is due. Stopping it first shows whether it has ended."""
    run = start("true")
    time.sleep(delay)
    os.kill(run.pid, signal.SIGSTOP)
    state = os.waitid(os.P_PID, run.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    if state.si_code != os.CLD_STOPPED:
        return run, 0
    run.kill()
    return run, -signal.SIGKILL


def kill_init(start, delay):
    run = start("sleep 999")
    while not (init := init_of(run.pid)):
        assert run.poll() is None, run.stderr.read()
    time.sleep(delay)
    os.kill(init, signal.SIGKILL)
    return run, 125


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kill", [kill_supervisor, kill_init])
def test_a_killed_run_ends_whole_and_loses_nothing(box, kill, mode):
    options, written, killed, said = MODES[mode], [], 0, ""
    planted = box.path(".mcp.json")
    for number, delay in enumerate(moments(box, options)):
        run, status = kill(
            lambda last: box.start("hutch", *options, "sh", "-c", WORK, number, last), delay)
        output, errors = run.communicate(timeout=60)
        wait_for(lambda: not orphans(box))
        assert run.returncode == status, errors
        assert "masked" not in output and "private" not in output
        assert kill is kill_supervisor or "init was killed" in errors
        if status == -signal.SIGKILL:
            # As git itself does, one that is killed while it writes the settings leaves its lock.
            box.path(".git/config.lock").unlink(missing_ok=True)
        written += output.split()
        killed += status != 0
        said += errors
        # The rounds between kill the launch after a kill too. The guard lets an empty file be.
        if number % 3 == 2 and planted.exists() and planted.read_text():
            assert kill is kill_supervisor and mode != "review"
            later = box.inside("echo ran")
            assert later.out == "ran" and ".mcp.json" in said + later.stderr
            planted.unlink()
        if not planted.exists():
            said = ""
    assert killed

    assert box.inside("echo ran", *options).out == "ran"
    if mode == "review":
        assert pending(box)["work"] == "added"
        review(box, "apply", "work").out
    if mode == "logged":
        assert box.hutch("audit", "verify").out.startswith("intact")
    assert set(written) <= set(box.read("work").split())
    assert not box.path(".git/hooks/pre-commit").exists() and box.read(".env") == "masked"
    box.outside("git config user.name Host && git fsck").out
    box.hutch("runs").out
    assert box.run("find", machine.RUNTIME, box.home, "-type", "s", root=True).out == ""


def kill_service_in_use(box, session, request, answer):
    """Kills the service while requests run. Each of them succeeds or fails, and then all is well.
    Returns what they printed."""
    draw = random.Random(2)
    for _ in range(3):
        assert session.run(request).out == answer
        session.run(f"rm -f stop stopped; (until [ -e stop ]; do {request}; done; touch stopped)"
                    " >>output 2>&1 &").out
        service = wait_for(lambda: service_of(session.process.pid))
        time.sleep(draw.uniform(0, 0.05))
        os.kill(service, signal.SIGKILL)
        box.write("stop")
        wait_for(lambda: box.path("stopped").exists() and not os.path.exists(f"/proc/{service}"))
    assert session.run(request).out == answer
    return box.read("output")


def test_the_service_for_secrets_starts_again(box, internet):
    value = box.env["KEY"] = "made-up-" * 5
    server = internet.https("api.example.com", lambda request: request.headers["Authorization"])
    session = box.session("--secret", "KEY=api.example.com")
    placeholder = session.run("echo $KEY").out
    output = kill_service_in_use(
        box, session, 'curl -fsS -H "Authorization: $KEY" https://api.example.com', placeholder)
    assert value not in output + placeholder
    assert {request.headers["Authorization"] for request in server.requests} == {value}
    assert "the service for secrets ended" in session.end().stderr


def test_the_filter_for_the_ssh_agent_starts_again(box):
    box.env["SSH_AUTH_SOCK"] = box.mkdir("/tmp/agent") / "socket"
    box.start("ssh-agent", "-D", "-a", box.env["SSH_AUTH_SOCK"]).stdout.readline()
    box.outside("ssh-keygen -q -t ed25519 -N '' -f ~/key && ssh-add ~/key").out
    key = box.outside("ssh-add -l").out
    session = box.session("--ssh")
    output = kill_service_in_use(box, session, "ssh-add -D 2>/dev/null; ssh-add -l", key)
    assert "removed" not in output and box.outside("ssh-add -l").out == key
    assert "the agent's filter ended" in session.end().stderr
