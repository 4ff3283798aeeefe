"""--ask: a connection to an unlisted host waits for the user."""
import json
import re

import pytest

from harness.box import wait_for
from harness.machine import SOURCE

HOST = "docs.example.com"
FETCH = f"curl -sS https://{HOST}"


@pytest.fixture(autouse=True)
def server(internet):
    return internet.https(HOST)


def desktop(box, button):
    """A private bus whose notification daemon presses that button."""
    bus = box.start("dbus-daemon", "--session", "--nofork", "--print-address",
                    "--address=unix:runtime=yes")
    box.env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
    daemon = box.start("/usr/bin/python3", SOURCE / "tests/e2e/programs/notification_daemon.py",
                       button)
    assert daemon.stdout.readline() == "ready\n", daemon.stderr.read()
    return daemon


def notifications(daemon):
    daemon.kill()
    return [json.loads(line) for line in daemon.stdout]


def stand_in(box, script, folder="~/bin"):
    path = box.write(f"{folder}/notify-send", f"#!/bin/sh\n{script}\n", 0o755)
    box.env["PATH"] = f"{path.parent}:{box.env['PATH']}"


def test_hutch_allow_releases_the_waiting_connection(box, server):
    run = box.start("hutch", "--ask", "--quiet", *FETCH.split())
    command = re.search(rf"{HOST}:443 .*(hutch allow .*)", run.stderr.readline())[1]
    assert server.requests == [] and run.poll() is None
    box.outside(command).out
    stdout, stderr = run.communicate(timeout=60)
    assert (run.returncode, stdout) == (0, f"hello from {HOST}")
    assert all(line.startswith("hutch: ") for line in stderr.splitlines())


def test_silence_refuses(box, server):
    stand_in(box, "exec sleep 600")
    result = box.inside(f"{FETCH} || echo refused", "--ask")
    assert result.out == "refused" and server.requests == []
    assert f"--allow-host {HOST}" in result.stderr


def test_the_allow_button_opens_the_host_for_the_run(box):
    daemon = desktop(box, "Allow for this run")
    folder = box.mkdir("~/<b>&\\n")
    assert box.inside(f"{FETCH}; {FETCH}", "--ask", cwd=folder).out == f"hello from {HOST}" * 2
    assert notifications(daemon) == [{
        "summary": f"Allow {HOST}?",
        "body": f"sh in {box.home}/&lt;b&gt;&amp;\\n wants to reach {HOST}, port 443."}]


def test_the_refuse_button_holds_until_hutch_allow(box, server):
    daemon = desktop(box, "Refuse")
    session = box.session("--ask")
    for _ in range(3):
        assert session.run(f"{FETCH} -m 50").returncode not in (0, 28)  # 28: curl gave up
    assert server.requests == [] and len(notifications(daemon)) == 1
    box.hutch("allow", HOST).out
    assert session.run(FETCH).out == f"hello from {HOST}"


@pytest.mark.parametrize("script", ["echo allowed", "echo 0", "exit 1", "yes"])
def test_any_other_output_is_no_answer(box, server, script):
    stand_in(box, f"({script}); touch ~/asked")
    session = box.session("--ask")
    assert session.run(f"{FETCH} -m 2").returncode == 28
    wait_for(box.path("~/asked").exists)
    assert session.run(f"{FETCH} -m 1").returncode == 28
    assert server.requests == []


def test_questions_are_limited(box):
    stand_in(box, 'echo "$*" >> ~/asked')
    result = box.inside("for i in $(seq 12) $(seq 12); do curl -s -m 3 http://h$i.example.com & "
                        "done; wait", "--ask")
    assert result.stderr.count("waits a minute") == 5
    assert result.stderr.count("more hosts are waiting") == 1
    wait_for(lambda: len(set(box.read("~/asked").splitlines())) == 5)


def test_a_denied_host_is_not_asked_about(box, server):
    stand_in(box, "touch ~/asked; echo allow")
    assert box.inside(f"{FETCH} || echo no", "--ask", "--deny-host", HOST).out == "no"
    assert not box.path("~/asked").exists()
    assert box.inside(FETCH, "--ask").out == f"hello from {HOST}"


def test_the_sandbox_cannot_answer_for_the_user(box, server):
    stand_in(box, "touch ~/asked; echo refuse")
    stand_in(box, "echo allow", folder="bin")
    assert box.inside(f"{FETCH} || echo no", "--ask").out == "no"
    assert box.path("~/asked").exists() and server.requests == []


def test_a_project_cannot_turn_it_on(box):
    stand_in(box, "echo allow")
    box.write(".hutch.json", {"ask": True})
    assert box.inside(f"{FETCH} || echo no").out == "no"
