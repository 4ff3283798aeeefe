"""Many sandboxes, launches, connections and names."""
import os
from pathlib import Path

import pytest

from harness import machine
from harness.box import wait_for
from harness.processes import descriptors, family, init_of, orphans, peak_kib
from harness.workloads import ECHO_RULE, Client, finish_many, serve_echo, start_many


def traces():
    """The mounts of the machine, and every name where its user can write."""
    names = {os.path.join(folder, name)
             for top in (machine.HOME, "/run", "/tmp", "/dev/shm")
             for folder, folders, files in os.walk(top) for name in folders + files}
    return Path("/proc/thread-self/mountinfo").read_text(), names


def save_by_rename(box, name):
    """As an editor does. The kernel then drops the mask, and hutch must put it back."""
    box.write("saved", "masked anew").rename(box.path(name))


def is_masked(box, supervisor):
    return Path(f"/proc/{init_of(supervisor)}/root{box.path('.env')}").read_text() == ""


def test_200_sandboxes_at_once(box, internet):
    internet.http("api.example.com")
    script = """echo $0 >/tmp/mine; echo $0 >>finished; cat .env ~/private /tmp/mine
                curl -s http://other.example.com; curl -sS http://api.example.com"""
    box.hutch("true").out
    runs = start_many(box, 200, script, "--allow-host", "api.example.com")
    listed = box.hutch("runs").out
    assert all(f" {run.pid} " in listed for run in runs)

    # This is more than Linux's usual 128 inotify instances for a user.
    save_by_rename(box, ".env")
    for run in runs:
        wait_for(lambda: is_masked(box, run.pid))
    assert finish_many(runs) == [f"{number}\nhello from api.example.com" for number in range(200)]
    assert sorted(map(int, box.read("finished").split())) == list(range(200))
    assert box.read(".env") == "masked anew"


def test_10000_launches_leave_nothing(box):
    box.hutch("true").out
    before = traces()
    # The output ends only once no descriptor of its pipe is left anywhere.
    launches = "for n in $(seq 10000); do hutch sh -c 'sleep 999 & echo >/tmp/f; echo ran'; done"
    result = box.outside(launches, timeout=3000)
    assert (result.out.split(), result.stderr) == (["ran"] * 10000, "")
    assert orphans(box) == []
    assert traces() == before


def test_5000_open_connections(box, internet):
    serve_echo(box, internet)
    client = Client(box, *ECHO_RULE)
    supervisor = client.process.pid
    assert client.connect(1) == 1
    with_one = descriptors(supervisor)
    assert client.connect(4999) == 5000
    assert descriptors(supervisor) >= 10000
    assert client.echo() == 5000
    client.close()
    wait_for(lambda: descriptors(supervisor) <= with_one)
    assert client.connect(1) == 1
    assert client.end() == ""


@pytest.mark.parametrize("files", [200, 201])
def test_connections_past_the_descriptors_are_dropped_and_the_walls_hold(box, internet, files):
    serve_echo(box, internet)
    client = Client(box, *ECHO_RULE, files=f"{files}:{files}")
    served = client.connect(150)
    assert 50 < served < 100
    assert client.echo() == served

    save_by_rename(box, ".env")
    wait_for(lambda: is_masked(box, client.process.pid))
    for name in ".mcp.json", ".git/commondir":
        assert client.call(f"open('{name}', 'w').write('..')") == 2
    wait_for(lambda: not box.path(".git/commondir").exists())

    client.close()
    wait_for(lambda: client.connect(1))
    assert f"dropped echo.example.com:7 ({150 - served} times)" in client.end()
    assert not box.path(".mcp.json").exists()


@pytest.mark.parametrize("options", [(), ("--audit-log",)], ids=["plain", "logged"])
def test_100000_names(box, internet, options):
    serve_echo(box, internet)
    client = Client(box, *ECHO_RULE, "--allow-host", "allowed.example.com", *options)
    assert client.connect(1) == 1

    def ask(first, count):
        assert client.resolve("allowed.example.com", first, count) == count
        assert client.resolve("refused.example.com", first, count) == 0
        ours = family(client.process.pid)[:2]
        return sum(map(peak_kib, ours)), sum(map(descriptors, ours))

    early_kib, early_descriptors = ask(0, 5000)
    kib, last_descriptors = ask(5000, 45000)
    assert kib < early_kib + 512 and last_descriptors <= early_descriptors + 2
    assert client.connect(1) == client.echo() == 2
    summary = client.end().splitlines()
    assert len(summary) == 21 and summary[-1] == "hutch: blocked 49980 more"
    if options:
        assert box.hutch("audit", "verify").out.startswith("intact")
