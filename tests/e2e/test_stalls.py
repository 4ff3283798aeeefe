"""Nothing that hutch waits for holds up masks, signals or --timeout."""
import fcntl
import json
import os
import re
import signal
import socket
from pathlib import Path

import pytest

from harness.box import wait_for
from harness.processes import children, field
from harness.sdk import USER_PLUGINS, install_plugin, manifest
from harness.terminal import Terminal

LOOK_UP = """/usr/bin/python3 -c '
import contextlib, socket
for number in range(%d):
    with contextlib.suppress(OSError):
        socket.gethostbyname(f"{number:060}.{number:060}.test")'"""


def test_an_unread_status_pipe_keeps_no_command_running_and_loses_no_ending(box):
    read, write = os.pipe()
    run = box.start("hutch", "--status-fd", write, "sh", "-c", f"{LOOK_UP % 8000}; echo done; cat",
                    pass_fds=[write])
    os.close(write)
    assert run.stdout.readline() == "done\n"
    run.terminate()
    assert run.wait(60) == 143
    with open(read) as pipe:
        events = [json.loads(line) for line in pipe]
    assert [event["event"] for event in (events[0], *events[-2:])] == [
        "started", "dropped", "exited"]
    assert len(events) - 3 + events[-2]["count"] == 8000


@pytest.mark.parametrize("make", [os.pipe, lambda: [end.detach() for end in socket.socketpair()]],
                         ids=["pipe", "socket"])
def test_timeout_holds_while_nobody_reads_the_status(box, make):
    read, write = make()
    run = box.start("hutch", "--timeout=3", "--status-fd", write, "sh", "-c",
                    f"{LOOK_UP % 6000}; sleep 1000", pass_fds=[write])
    assert run.wait(60) == 124, run.stderr.read()
    os.close(read), os.close(write)


def test_a_mask_returns_while_nobody_reads_stderr(box):
    box.write(".env", "secret")
    read, write = os.pipe()
    os.write(write, b"x" * fcntl.fcntl(write, fcntl.F_GETPIPE_SZ))
    session = box.session("--mask=.env", "--ask", stderr=write)
    os.close(write)
    session.run("curl -s -m 0.3 http://asked.test; true").out
    box.write("new", "secret").rename(box.path(".env"))
    wait_for(lambda: session.run("cat .env").out == "")
    assert box.hutch("runs").out
    session.process.stdin.close()
    assert session.process.wait(60) == 0
    with open(read) as pipe:
        assert "asked.test:80 waits" in pipe.read()


def test_a_silent_client_of_the_control_socket_holds_nothing_up(box):
    session = box.session()
    silent = box.start("socat", "-", f"UNIX:{next(box.path('/run/user/4242/hutch').iterdir())}")
    wait_for(lambda: len(os.listdir(f"/proc/{session.process.pid}/task")) > 1)
    assert box.hutch("runs").out and silent.poll() is None


@pytest.fixture
def slow_grant(box):
    """A session, a `hutch allow --map`, and the process that mounts that map, which is stopped."""
    install_plugin(box, "slow", box.write("slow.c", r"""
        #include <pthread.h>
        #include <signal.h>
        #include <helpers/sdk.h>
        static int forks, grants;
        static void count(void) { forks++; }
        static void stop(void) { if (forks == 1) raise(SIGSTOP); }
        static int32_t granted(hutch *h, const char *option, const char *value) {
            return h && option && value && !grants++ ? -pthread_atfork(count, NULL, stop) : 0;
        }
        HUTCH_PLUGIN(.granted = granted)"""))
    box.write(f"{USER_PLUGINS}/slow.json", manifest("slow"))
    for name in ("one/file", "one/key", "two/file"):
        box.write(f"~/{name}", name)
    session = box.session("--slow", "--mask=~/one/key")
    client = box.start("hutch", "allow", "--map", "~/one")
    stopped = wait_for(lambda: [pid for pid in children(session.process.pid)
                                if "(stopped)" in field(pid, "State")])
    return session, client, stopped[0]


def test_a_slow_grant_holds_nothing_up_and_the_next_waits_its_turn(box, internet, slow_grant):
    session, client, visitor = slow_grant
    internet.tcp("example.test", 80, lambda peer: peer.sendall(b"reached"))
    second = box.start("hutch", "allow", "--map", "~/two")
    box.hutch("allow", "example.test").out
    assert session.run("socat -u TCP:example.test:80 -").out == "reached"
    assert client.poll() is None and second.poll() is None
    os.kill(visitor, signal.SIGCONT)
    assert client.wait(60) == 0 and second.wait(60) == 0
    assert session.run("cat ~/one/file ~/one/key ~/two/file").out == "one/filetwo/file"


def test_a_grant_that_is_killed_leaves_the_run_as_it_was(box, slow_grant):
    session, client, visitor = slow_grant
    os.kill(visitor, signal.SIGKILL)
    assert "cut short" in client.communicate(timeout=60)[1] and client.returncode == 125
    assert session.run("test -e ~/one").returncode == 1
    box.hutch("allow", "--map", "~/one").out
    assert session.run("cat ~/one/file ~/one/key").out == "one/file"


def test_a_map_never_shows_while_hutch_is_stopped_or_once_its_client_has_gone(box, slow_grant):
    session, client, visitor = slow_grant
    session.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: "(stopped)" in field(session.process.pid, "State"))
    os.kill(visitor, signal.SIGCONT)
    wait_for(lambda: "unix" in Path(f"/proc/{visitor}/stack").read_text())
    assert session.run("test -e ~/one/file").returncode == 1
    client.kill()
    client.wait()
    session.process.send_signal(signal.SIGCONT)
    box.hutch("allow", "--map", "~/two").out
    assert session.run("cat ~/*/file").out == "two/file"


def test_hutch_follows_a_stop_only_after_the_grant(box, slow_grant):
    session, client, visitor = slow_grant
    shell = children(children(session.process.pid)[0])[0]
    session.process.send_signal(signal.SIGTSTP)
    wait_for(lambda: "(stopped)" in field(shell, "State"))
    assert box.hutch("runs").out and "(stopped)" in field(shell, "State")
    os.kill(visitor, signal.SIGCONT)
    assert client.wait(60) == 0
    # Without a shell's job control, the kernel discards hutch's own stop.
    assert session.run("cat ~/one/file").out == "one/file"


def test_the_run_ends_without_waiting_for_a_grant(slow_grant):
    session, client, visitor = slow_grant
    session.end()
    assert client.wait(60) == 125 and not field(visitor, "State")


def test_timeout_holds_while_another_users_terminal_is_stopped(box):
    script = "trap 'touch ended; exit' TERM; yes & wait"
    terminal = Terminal(box, "sh", "-c", 'read x; exec hutch --timeout 1 sh -c "$0"', script)
    os.fchown(terminal.slave, 0, 0)
    terminal.type("\n")
    wait_for(box.path("ended").exists)
    assert terminal.wait() == 124


def test_the_run_ends_if_nothing_keeps_its_masks(box):
    session = box.session("--mask=.env")
    keeper = wait_for(lambda: children(session.process.pid)[1:])[0]
    os.kill(keeper, signal.SIGKILL)
    assert session.process.wait(60) == 125
    assert "keeps files covered" in session.process.stderr.read()


@pytest.mark.parametrize("number", [
    signal.SIGALRM, signal.SIGXCPU, signal.SIGVTALRM, signal.SIGPROF, signal.SIGIO, signal.SIGPWR,
    signal.SIGABRT, signal.SIGSYS, signal.SIGRTMIN])
def test_every_fatal_signal_reaches_the_command_and_the_exit_work_runs(box, number):
    with open(box.write("~/events"), "w") as events:
        session = box.session("--status-fd", events.fileno(), pass_fds=[events.fileno()])
    session.process.send_signal(number)
    assert session.process.wait(60) == 128 + number
    assert json.loads(box.read("~/events").splitlines()[-1]) == {
        "event": "exited", "status": 128 + number}


def test_a_signal_that_init_no_longer_reads_does_not_lose_the_status(box):
    session = box.session()
    supervisor = session.process.pid
    init = children(supervisor)[0]
    shell = children(init)[0]

    def is_in(pid, state):
        return field(pid, "State")[0] == state

    # Init reads one order before it reaps, so the second signal stays unread.
    os.kill(init, signal.SIGSTOP)
    wait_for(lambda: is_in(init, "T"))
    session.process.stdin.write("exit 7\n")
    session.process.stdin.flush()
    wait_for(lambda: is_in(shell, "Z"))
    for number in (signal.SIGUSR1, signal.SIGUSR2):
        os.kill(supervisor, number)
    wait_for(lambda: int(field(supervisor, "ShdPnd")[0], 16) == 0 and is_in(supervisor, "S"))
    os.kill(supervisor, signal.SIGSTOP)
    wait_for(lambda: is_in(supervisor, "T"))
    os.kill(init, signal.SIGCONT)
    wait_for(lambda: is_in(init, "Z"))
    os.kill(supervisor, signal.SIGCONT)
    assert (session.process.wait(60), session.process.stderr.read()) == (7, "")


def memory_of(pid):
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            start, end = (int(word, 16) for word in line.split()[0].split("-"))
            # Larger ones are a sanitizer's tables.
            if line.split()[1].startswith("rw") and end - start < 64 << 20:
                memory.seek(start)
                yield memory.read(end - start)


@pytest.mark.parametrize("options", [["--secret=TOKEN=api.test"], ["--network"]])
def test_init_holds_no_variable_of_the_host_and_no_secret(box, options):
    box.configure({"commands": {"other": {"env": ["FROM_FILE=marker-policy"]}}})
    session = box.session(*options, "--deny-path=marker-argument*",
                          env={"TOKEN": "marker-secret", "OTHER": "marker-variable"})
    pid = session.process.pid

    def markers(process):
        return {found for block in memory_of(process)
                for found in re.findall(rb"marker-(secret|variable|policy|argument)", block)}
    assert markers(pid) == {b"secret", b"variable", b"policy", b"argument"}
    # AddressSanitizer copies the environment before hutch begins.
    copied = {b"secret", b"variable"} if "libasan" in box.read(f"/proc/{pid}/maps") else set()
    assert markers(children(pid)[0]) == copied


def test_a_strict_service_has_only_the_listed_calls(box):
    source = box.write("calls.c", r"""
        #include <pthread.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        #include <helpers/sdk.h>
        static void *nothing(void *same) { return same; }
        static int32_t serve(const char *name, int32_t channel) {
            pthread_t thread;
            char said[] = {pthread_create(&thread, NULL, nothing, NULL) ? 'n' : 'y',
                           syscall(SYS_memfd_create, name, 0) < 0 ? 'n' : 'y', 0};
            return write(channel, said, sizeof said) < 0;
        }
        static int32_t prepare(hutch *h) {
            char said[3] = "";
            if (read(hutch_service(h, "probe", NULL), said, sizeof said) > 0)
                hutch_report(h, HUTCH_NOTE, said);
            return 0;
        }
        HUTCH_PLUGIN(.prepare = prepare, .serve = serve)""")
    install_plugin(box, "calls", source)
    for strict, expected in [(False, "yy"), (True, "yn")]:
        box.write(f"{USER_PLUGINS}/calls.json", {**manifest("calls"), "strict-service": strict})
        assert box.hutch("--calls", "true").stderr == f"hutch: {expected}\n"
