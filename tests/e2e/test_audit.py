"""--audit-log, and `hutch audit`."""
import fcntl
import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time

import pytest

from harness import machine
from harness.box import wait_for

STATE = "~/.local/state/hutch/audit"
FIRST = f"{STATE}/000000000001.jsonl"


def logged(box, *arguments, **options):
    return box.hutch("--audit-log", *arguments, **options)


def records(box, *arguments):
    lines = box.hutch("audit", "show", "--json", *arguments).stdout.split("\n")[:-1]
    return [json.loads(line) for line in lines]


def events(box, name):
    return [record for record in records(box) if record["event"] == name]


def verify(box, *arguments):
    return box.hutch("audit", "verify", *arguments)


def test_a_port_is_recorded_however_it_was_published(box):
    session = box.session("--audit-log", "--publish-port=3000:8080", "--auto-publish",
                          "--open-urls", env={"BROWSER": "true"})
    box.hutch("allow", "--publish", "3001").out
    session.run("xdg-open 'https://login.test/?redirect_uri=http://localhost:3002/'").out
    session.run("socat TCP-LISTEN:3003 - >/dev/null 2>&1 &")
    wait_for(lambda: len(events(box, "published")) == 2)
    session.end()
    assert [(record["data"]["port"], record["data"]["by"], record["count"])
            for record in events(box, "published")] == [
        (3002, "open-urls", 1), (3003, "auto-publish", 1)]
    table = box.hutch("audit", "show").out
    assert "published=3000:8080" in table and "option=publish-port value=3001" in table


def test_a_run_is_recorded_from_launch_to_exit(box, internet):
    internet.https("api.example.com", lambda request: "x" * 50000)
    script = "curl -s https://api.example.com >/dev/null; curl -s https://other.example.com; exit 4"
    result = box.inside(script, "--audit-log", "--allow-host", "api.example.com",
                        "--env", "TOKEN=hunter2")
    assert result.returncode == 4
    log = records(box)
    assert [record["seq"] for record in log] == list(range(1, len(log) + 1))
    assert {record["version"] for record in log} == {1}
    assert (log[0]["event"], log[-1]["event"], log[-1]["data"]) == \
        ("started", "exited", {"status": 4})
    plan = log[0]["data"]["plan"]
    assert plan["command"] == ["sh", "-c", script]
    assert "api.example.com" in [rule["host"] for rule in plan["rules"]]
    connection, = [record["data"] for record in events(box, "connection")]
    assert connection["host"] == "api.example.com"
    assert connection["received"] > 50000 > connection["sent"] > 0
    assert events(box, "refused")[0]["data"]["host"] == "other.example.com"
    assert "hunter2" not in box.read(FIRST)
    assert box.hutch("audit", "show").out.split("\n")[1].endswith(" hosts=api.example.com")
    assert verify(box).out == f"intact: {len(log)} records, 1 to {len(log)}"


def test_secret_use_and_guard_events_are_recorded_by_name(box, internet):
    server = internet.https("api.example.com")
    box.outside("git init -q .").out
    box.inside('curl -sS -H "Authorization: $TOKEN" https://api.example.com;'
               "echo . > .git/commondir",
               "--audit-log", "--secret", "TOKEN=api.example.com", env={"TOKEN": "hunter2" * 5}).out
    assert "hunter2" in server.requests[0].headers["Authorization"]
    assert "TOKEN" in events(box, "secret")[0]["data"].values()
    assert ".git/commondir" in events(box, "guard")[0]["data"]["path"]
    assert "hunter2" not in box.read(FIRST)


def test_a_connection_that_is_open_at_the_exit_is_recorded(box, internet):
    internet.tcp("db.example.com", 5432, lambda peer: (peer.sendall(b"hello\n"), time.sleep(60)))
    logged(box, "--allow-host", "db.example.com:5432", "bash", "-c",
           "exec 3</dev/tcp/db.example.com/5432; read line <&3; sleep 600 &").out
    assert [record["data"]["received"] for record in events(box, "connection")] == [6]


def test_nothing_is_written_unless_a_run_is_logged(box):
    box.hutch("true").out
    logged(box, "--dry-run", "true").out
    box.hutch("--audit-syslog", "--no-audit-log", "true").out
    assert not box.path(STATE).exists()
    assert box.hutch("audit", "show").out == ""
    assert verify(box).returncode == 1
    assert "verify [--key HEX]" in box.hutch("audit", "--help").out


def test_show_prints_a_safe_table_and_picks_a_run(box):
    logged(box, "true", "\033[2J\nsecond line", "\udcff").out
    logged(box, "false")
    lines = box.hutch("audit", "show").out.split("\n")
    assert len(lines) == 5 and "\033" not in "".join(lines)
    assert lines[0].split() == ["TIME", "(UTC)", "RUN", "EVENT", "DETAILS"]
    assert "started" in lines[1] and f"project={box.project}" in lines[1]
    assert lines[4].endswith("status=1")
    assert [r["seq"] for r in records(box, "--run", records(box)[-1]["run"])] == [3, 4]
    assert box.hutch("--audit-show").out.split("\n") == lines
    assert box.hutch("--audit-verify").out.startswith("intact")


def test_repeats_are_folded_with_their_bytes(box, internet):
    internet.http("api.example.com", lambda request: "x" * 1000)
    session = box.session("--audit-log", "--allow-host", "api.example.com")
    session.run("for i in $(seq 20); do curl -s http://api.example.com >/dev/null; done").out
    wait_for(lambda: sum(record["count"] for record in events(box, "connection")) == 20)
    session.run("for i in 1 2 3; do curl -s http://api.example.com >/dev/null; done").out
    session.end()
    folded = events(box, "connection")
    assert len(folded) < 10 and sum(record["count"] for record in folded) == 23
    assert sum(record["data"]["received"] for record in folded) == \
        23 * folded[0]["data"]["received"]
    assert "times)" in box.hutch("audit", "show").out


DAMAGE = {
    "edit": lambda lines: [lines[0], lines[1].replace('"status":0', '"status":1'), *lines[2:]],
    "first removed": lambda lines: lines[1:],
    "middle removed": lambda lines: lines[:1] + lines[2:],
    "tail cut": lambda lines: lines[:-1],
    "cut within a record": lambda lines: lines[:-1] + [lines[-1][:-30]],
    "emptied": lambda lines: [],
    "swapped": lambda lines: [lines[0], lines[2], lines[1], lines[3]],
    "repeated": lambda lines: lines + lines[-1:],
    "added": lambda lines: lines + ['{"version":1,"seq":5}\n'],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_verify_finds_damage_and_later_runs_do_not_hide_it(box, damage):
    logged(box, "true").out
    logged(box, "true").out
    verify(box).out
    box.write(FIRST, "".join(DAMAGE[damage](box.read(FIRST).splitlines(keepends=True))))
    for _ in range(2):
        result = verify(box)
        assert (result.returncode, result.stdout) == (1, "") and "does not verify" in result.stderr
        logged(box, "true").out
    assert records(box)[-1]["seq"] == 8


@pytest.mark.parametrize("name", ["000000000001.jsonl", "head", "public-key"])
def test_verify_misses_no_file(box, name):
    logged(box, "true").out
    box.path(f"{STATE}/{name}").unlink()
    assert verify(box).returncode == 1


def test_the_head_cannot_be_moved_back_without_the_key(box):
    logged(box, "true").out
    first = box.read(FIRST).split("\n")[0]
    head = json.loads(box.read(f"{STATE}/head"))
    head.update(last=1, size=len(first) + 1, hash=hashlib.sha256(first.encode()).hexdigest())
    box.write(FIRST, first + "\n")
    box.write(f"{STATE}/head", json.dumps(head, separators=(",", ":")))
    assert "signature does not match" in verify(box).stderr
    logged(box, "echo", "ran").refused("head", "aside")


def test_a_pinned_key_tells_a_new_log_from_the_old(box):
    logged(box, "true").out
    key = box.hutch("audit", "key").out
    box.path(STATE).rename(box.path("~/old"))
    logged(box, "true").out
    verify(box).out
    assert verify(box, "--key", key).returncode == 1
    verify(box, f"--key={key.upper()}", "--dir", "../old").out
    verify(box, "--key", "abc").refused("64 digits")


def test_openssl_verifies_a_record_as_the_manual_describes(box):
    logged(box, "true").out
    first, second = box.path(FIRST).read_bytes().splitlines()
    assert json.loads(second)["prev"] == hashlib.sha256(first).hexdigest()
    box.write("key", bytes.fromhex("302a300506032b6570032100" + box.hutch("audit", "key").out))
    box.write("body", second[:second.rindex(b',"sig":')])
    box.write("sig", bytes.fromhex(json.loads(second)["sig"]))
    box.outside("openssl pkeyutl -verify -pubin -keyform DER -inkey key -rawin -in body "
                "-sigfile sig").out


@pytest.mark.parametrize("options", [["--audit-log"], ["--map", "~/.local"],
                                     ["--audit-log", "--rw-map", "~/.local"]])
def test_the_key_is_never_inside(box, options):
    logged(box, "true").out
    script = f"cat {STATE}/secret-key 2>/dev/null; echo ran"
    assert box.outside(script).out.startswith("hutch-audit-secret-1 ")
    assert box.path(f"{STATE}/secret-key").stat().st_mode & 0o77 == 0
    assert box.inside(script, *options).out == "ran"


def test_files_rotate_and_the_oldest_go(box):
    for _ in range(6):
        logged(box, "--audit-rotate", "1", "--audit-keep", "3", "true").out
    files = sorted(box.path(STATE).glob("*.jsonl"))
    assert len(files) == 3 and not box.path(FIRST).exists()
    assert verify(box).out.endswith(f", {int(files[0].stem)} to 12")
    for file in files:
        file.rename(box.path("aside"))
        assert verify(box).returncode == 1
        box.path("aside").rename(file)
    logged(box, "--audit-keep", "1", "true").refused("--audit-keep", "from 2 to")


def test_twenty_runs_append_at_once_and_one_is_killed_mid_record(box):
    def killed_within_a_record():
        # Its launch is one record that passes the limit on file size, which cuts the write.
        # Each of these bytes takes six there, so nothing else that hutch writes is as long.
        return box.start("strace", "-o", "/dev/null", "--inject=ftruncate:signal=KILL",
                         "prlimit", "--fsize=900000", "hutch", "--audit-log", "true",
                         *["\x01" * 100000] * 2)

    assert killed_within_a_record().wait() in (-signal.SIGXFSZ, -signal.SIGKILL)
    assert box.path(FIRST).stat().st_size == 900000
    assert "half a record" in verify(box).stderr and verify(box).returncode == 0
    logged(box, "true").out
    assert [record["data"] for record in events(box, "recovered")] == [{"dropped": 900000}]

    runs = [killed_within_a_record() if n == 10 else box.start("hutch", "--audit-log", "true", n)
            for n in range(20)]
    assert [run.wait() == 0 for run in runs] == [n != 10 for n in range(20)]
    logged(box, "true").out
    assert verify(box).out == "intact: 44 records, 1 to 44"
    assert len(events(box, "recovered")) == 2
    assert len({record["run"] for record in events(box, "exited")}) == 21


@pytest.mark.parametrize("call", ["fdatasync", "fsync", "/^rename", "/^unlink"])
def test_a_run_killed_between_writes_leaves_a_log_that_verifies(box, call):
    options = ["--audit-log", "--audit-rotate=1", "--audit-keep=2", "true"]
    for nth in range(1, 30):
        shutil.rmtree(box.path(STATE), ignore_errors=True)
        results = [box.run("strace", "-o", "/dev/null", f"--inject={call}:signal=KILL:when={nth}",
                           "hutch", *options).returncode for _ in range(2)]
        box.hutch(*options).out
        verify(box).out
        if results == [0, 0]:
            break
    assert 1 < nth < 29


def fill_disk(box):
    subprocess.run(["dd", "if=/dev/zero", f"of={box.path(STATE)}/filler"], capture_output=True)


@pytest.fixture
def small_disk(box):
    machine.mount("tmpfs", box.mkdir(STATE), "tmpfs", options=f"size=256k,uid={machine.UID}")


def test_an_enforced_log_that_cannot_be_written_stops_the_launch(box, small_disk):
    box.organisation({"enforce": {"audit-log": True}})
    box.hutch("true").out
    fill_disk(box)
    box.hutch("touch", "ran", "x" * 5000).refused("audit log", "No space left")
    assert not box.path("ran").exists()
    verify(box).out
    box.path(f"{STATE}/filler").unlink()
    box.hutch("touch", "ran").out
    assert box.path("ran").exists() and verify(box).returncode == 0


def test_a_disk_that_fills_ends_the_run(box, small_disk):
    session = box.session("--audit-log")
    fill_disk(box)
    session.process.stdin.write("for i in $(seq 50); do getent hosts $i.example.com; done;"
                                "sleep 600\n")
    session.process.stdin.flush()
    assert session.process.wait(60) == 125
    assert session.process.stderr.read().count("No space left") == 1
    verify(box).out


def test_a_project_can_turn_the_log_on_but_not_off(box):
    box.write(".hutch.json", {"audit-log": True})
    box.hutch("--lockdown", "true").out
    box.configure({"audit-log": True})
    box.write(".hutch.json", {"audit-log": False, "audit-keep": 2})
    assert "audit-log" in box.hutch("--quiet", "true").stderr
    assert len(events(box, "exited")) == 2


def test_records_go_to_syslog_whole_or_in_parts(box):
    path = box.path("~/log")
    box.hutch(f"--audit-syslog={path}", "echo", "ran").refused("--audit-syslog", path)
    before = box.read(FIRST)
    messages = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as daemon:
        daemon.bind(str(path))
        path.chmod(0o666)
        daemon.settimeout(60)

        def listen():
            while not messages or b'"event":"exited"' not in messages[-1]:
                messages.append(daemon.recv(1 << 20))
        listener = threading.Thread(target=listen)
        listener.start()
        box.hutch(f"--audit-syslog={path}", "true", 'é"' * 20000).out
        listener.join()
    received = ""
    for message in messages:
        assert message.startswith(b"<86>hutch-audit[") and len(message) < 8000
        text = message.decode().split(": ", 1)[1]
        part = json.loads(text)
        assert (part["user"], part["uid"], part["machine"]) == \
            (machine.USER, machine.UID, socket.gethostname())
        received += part.get("text", text) + ("" if part.get("more") else "\n")
    assert len(messages) > 10 and before + received == box.read(FIRST)


@pytest.mark.parametrize("release", sorted(
    path.name for path in (machine.CHECKOUT / "tests/e2e/stored/audit").iterdir()))
def test_a_log_that_a_release_stored_still_verifies_and_grows(box, release):
    for file in (machine.SOURCE / "tests/e2e/stored/audit" / release).iterdir():
        box.write(f"{STATE}/{file.name}", file.read_bytes(), 0o600)
    count = len(records(box))
    assert verify(box).out.startswith(f"intact: {count} records")
    assert "host=blocked.example.com" in box.hutch("audit", "show").out
    logged(box, "true").out
    assert verify(box).out.startswith(f"intact: {count + 2} records")


def test_a_log_that_another_writer_has_locked_stops_nothing_and_loses_nothing(box, internet):
    internet.http("api.example.com")
    session = box.session("--audit-log", "--allow-host=api.example.com")
    lock = os.open(box.path(STATE), os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    fetch = "curl -s http://blocked.example.com; curl -s http://api.example.com"
    assert [session.run(fetch).out for _ in range(2)] == ["hello from api.example.com"] * 2
    os.close(lock)
    session.end()
    assert sum(record["count"] for record in events(box, "connection")) == 2
    assert verify(box).out.startswith("intact")


def test_a_full_queue_makes_new_connections_wait_and_drops_no_record(box, internet):
    server = internet.http("example.com")
    names = [f"{number}.{('x' * 55 + '.') * 4}example.com" for number in range(300)]
    machine.append("/etc/hosts", "".join(f"{internet.host('example.com')} {name}\n"
                                         for name in names))
    box.write("urls", "".join(f"url = http://{name}\n" for name in names))
    session = box.session("--audit-log", "--allow-host=example.com")
    lock = os.open(box.path(STATE), os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    session.run("(curl -s -H 'Connection: close' -K urls; touch done) >/dev/null 2>&1 &").out
    wait_for(lambda: len(server.requests) > 150, 120)
    served = 0
    while served < (served := len(server.requests)):
        time.sleep(0.5)
    assert served < len(names) and "sh" in box.hutch("runs").out
    os.close(lock)
    wait_for(box.path("done").exists, 120)
    session.end()
    assert {record["data"]["host"] for record in events(box, "connection")} == set(names)
    assert len(server.requests) == len(names) and verify(box).out.startswith("intact")
