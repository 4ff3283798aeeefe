"""Ordinary work in a guest. A boot is dear, so each test does much in one."""
import os
import signal
import termios

from harness import git, probes
from harness.box import wait_for
from harness.probes import python
from harness.terminal import Terminal
from test_ssh import HOST, Ssh

BOOT = 300
MAKEFILE = "check: sum\n\ttest $$(./sum) = 5\nsum: sum.c\n\t$(CC) -o $@ $<\n"
SQLITE = """import sqlite3
base = sqlite3.connect("data.db")
base.executescript("pragma journal_mode=wal; create table t(x); insert into t values(7)")
"""
SERVER = """import socket
server = socket.create_server(("127.0.0.1", 3000))
print("up", flush=True)
client = server.accept()[0]
client.sendall(client.makefile("rb").read().upper())
"""


def test_a_c_project_is_built_tested_and_committed(box, vm):
    git.make_repository(box)
    box.write("sum.c", 'int printf(const char *, ...);\nint main(void) { printf("%d", 2 + 3); }\n')
    box.write("Makefile", MAKEFILE)
    box.write("store.py", SQLITE)
    result = box.inside("""set -e; make -s check; git add sum.c Makefile; git commit -qm sum
        git switch -qc topic; git config user.name Other
        /usr/bin/python3 store.py; mkfifo /tmp/fifo /run/user/4242/fifo
        id -un; id -u; pwd; uname -r; nproc; awk '/MemTotal/ { print $2 }' /proc/meminfo""",
                        *vm, "--memory", "600M", "--cpus", "1", timeout=600)
    *facts, memory = result.out.split()
    assert facts == ["tester", "4242", str(box.project), vm[-1].split("vmlinuz-")[1], "1"]
    assert 500_000 < int(memory) < 600 << 10
    assert result.stderr == ""
    assert box.outside("git log -1 --format='%s %D'; ./sum").out == "sum HEAD -> topic, main\n5"
    assert git.setting(box, "user.name") == "Other"
    count = "import sqlite3; print(*sqlite3.connect('data.db').execute('select x from t'))"
    assert box.run(*python(count)).out == "(7,)"


def test_streams_arguments_and_the_status_cross_and_review_keeps_the_changes(box, vm):
    data, word = os.urandom(3 << 20), "a b\n\udcff" + "x" * 100_000
    box.write("~/in", data)
    box.write("copy", 'cat; printf %s "$1" >word; echo "$NOTE $(umask)" >/dev/stderr; exit 7')
    result = box.run("sh", "-c", 'umask 027; cat ~/in | "$@" >~/out', "-", "hutch", *vm, "--review",
                     "--env", "NOTE=café", "sh", "copy", word, timeout=600)
    assert (result.returncode, result.stderr.splitlines()[0]) == (7, "café 0027")
    assert box.path("~/out").read_bytes() == data
    assert not box.path("word").exists()
    box.hutch("review", "apply").out
    assert box.read("word") == word


def test_a_reader_that_leaves_and_a_signal_reach_the_command(box, vm):
    script = "yes; echo yes $? >&2; trap 'echo caught >&2' USR1; echo kept >../note; " \
             "echo ready >&2; while :; do sleep 1 & wait; done"
    process = box.start("hutch", *vm, "sh", "-c", script, cwd=box.mkdir("/tmp/work/app"))
    assert process.stdout.readline() == "y\n"
    process.stdout.close()
    assert [process.stderr.readline() for _ in range(2)] == ["yes 141\n", "ready\n"]
    process.send_signal(signal.SIGUSR1)
    assert "caught\n" in iter(process.stderr.readline, "")
    process.terminate()
    assert process.wait(BOOT) == 128 + signal.SIGTERM
    # The guest has its own /tmp, but what is written beside a project there is still saved.
    assert "/tmp/work/note" in process.stderr.read()


def test_the_timeout_holds_from_the_boot_on(box, vm):
    assert box.hutch(*vm, "--timeout", "1", "sleep", "1000").returncode == 124


def test_a_missing_command_gives_127(box, vm):
    result = box.hutch(*vm, "no-such-program", timeout=BOOT)
    assert result.returncode == 127
    assert result.stderr == "hutch: no-such-program: command not found\n"


def test_the_terminal_has_sizes_keys_and_job_control(box, vm):
    # dash starts a foreground command by vfork, and cannot stop if Ctrl-Z comes before the exec.
    box.write("agent", """echo up$((1+1)); read line; echo got $line $(stty size)
        trap 'echo now $(stty size)' WINCH; trap 'echo interrupted; leave=1' INT; echo waiting
        while [ -z "$leave" ]; do sleep .2 & wait; done; read line; echo last $line; exit 5""")
    terminal = Terminal(box, "bash", "--norc", size=(30, 100))
    terminal.type(f"set -b; hutch {' '.join(vm)} sh agent &\r")
    terminal.expect("up2\r\n", BOOT)
    terminal.expect("Stopped")
    terminal.type("fg\r")
    terminal.expect("sh agent")
    terminal.type("word\r")
    terminal.expect("got word 30 100")
    terminal.expect("waiting")
    terminal.resize(40, 120)
    terminal.expect("now 40 120")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.type("fg; echo status $?\r")
    terminal.expect("sh agent")
    wait_for(lambda: not termios.tcgetattr(terminal.slave)[3] & termios.ISIG)
    terminal.type("\x03")
    terminal.expect("interrupted")
    terminal.type("key\r")
    terminal.expect("last key")
    terminal.expect("status 5")


def test_the_gateway_ports_and_ssh_work(box, internet, vm):
    internet.https("example.com")
    internet.tcp("127.0.0.1", 5432, probes.echo)
    internet.tcp("127.0.0.1", 5433, probes.echo)
    ssh = Ssh(box, internet)
    ssh.serve()
    ssh.remote(f"tester@{HOST}:x.git")
    box.write("connect.py", probes.CONNECT)
    box.write("server.py", SERVER)
    session = box.session(*vm, "--allow-host", "example.com", "--forward-port", "5432:6543",
                          "--publish-port", "3000:8080", "--auto-publish", "--ssh")
    assert session.run("curl -sS https://example.com").out == "hello from example.com"
    assert session.run("/usr/bin/python3 connect.py localhost 6543 hi").out == "echo hi"
    assert session.run("/usr/bin/python3 connect.py localhost 5433 hi").out == "refused"
    assert session.run(f"ssh -o BatchMode=yes {HOST} echo in").out == "in"
    session.run("/usr/bin/python3 server.py >log 2>&1 &")
    wait_for(lambda: box.path("log").exists() and box.read("log") == "up\n", BOOT)
    assert box.run(*python(probes.CONNECT, "127.0.0.1", 8080, "hi")).out == "HI"

    # A server that the launch did not name is published too, and its port is free once it stops.
    def fetch(port):
        return box.run("curl", "-s", f"localhost:{port}/log")
    session.run("busybox httpd -f -p 127.0.0.1:4000 >/dev/null 2>&1 & echo $! >pid").out
    wait_for(lambda: fetch(4000).stdout == "up\n")
    box.hutch("allow", "--publish-port", "4000:4001").out
    assert fetch(4001).out == "up"
    session.run("kill $(cat pid)").out
    wait_for(lambda: fetch(4000).returncode == 7)
    session.end()
