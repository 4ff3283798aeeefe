"""The supervisor stays in charge, whatever the command does to itself."""
import signal
import socket

from harness.box import wait_for
from harness.terminal import Terminal


def test_a_timeout_ends_a_command_that_joined_the_group_of_init(box):
    script = "import os, time; os.setpgid(0, 1); print('moved', flush=True); time.sleep(600)"
    result = box.hutch("--timeout=5", "/usr/bin/python3", "-c", script, timeout=60)
    assert (result.returncode, result.stdout) == (124, "moved\n")


STOPS = r"""
import os, signal, socket, sys, time
print("up", flush=True)
sys.stdin.readline()
if os.fork():
    sys.exit(os.wait()[1])
for _ in range(1000):
    for sent in (signal.SIGSTOP, signal.SIGCONT):
        os.kill(os.getppid(), sent)
        time.sleep(0.001)
dns = socket.socket(type=socket.SOCK_DGRAM)
dns.sendto(b"ab\1\0\0\1" + bytes(6) + b"\1a\4test\0\0\1\0\1", ("127.0.0.1", 53))
print("asked", flush=True)
print(dns.recv(512)[:2].decode())
"""


def test_many_stops_do_not_lock_init_and_the_supervisor_together(box):
    process = box.start("hutch", "--allow-host=a.test", "/usr/bin/python3", "-c", STOPS)
    assert process.stdout.readline() == "up\n"
    process.send_signal(signal.SIGSTOP)
    print(file=process.stdin, flush=True)
    assert process.stdout.readline() == "asked\n"
    process.send_signal(signal.SIGCONT)
    assert process.communicate(timeout=60)[0] == "ab\n"


def test_a_mask_is_put_back_while_hutch_is_stopped(box):
    box.write(".env", "first")
    box.write("agent", """
        setsid sh -c 'echo ready; until [ -e saved -a ! -s .env ]; do sleep 0.05; done
            touch seen' &
        read line; wc -c .env""")
    terminal = Terminal(box, "bash", "--norc", "-i")
    terminal.type("hutch --mask=.env sh agent\r")
    terminal.expect("ready")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    box.write("~/draft", "second").rename(box.path(".env"))
    box.write("saved")
    wait_for(box.path("seen").exists)
    terminal.type("fg; echo status $?\r")
    terminal.expect("sh agent")
    terminal.type("word\r")
    terminal.expect("0 .env")
    terminal.expect("status 0")


def test_a_network_socket_as_a_stream_stays_outside(box):
    script = "read line; echo $line; stat -L -c %F /proc/self/fd/0 /proc/self/fd/1"
    for prefix, kind in (([], "socket"), (["hutch"], "fifo")):
        with socket.create_server(("127.0.0.1", 0)) as server, \
                socket.create_connection(server.getsockname(), 60) as client:
            with server.accept()[0] as served:
                box.start(*prefix, "sh", "-c", script, stdin=served, stdout=served)
            client.sendall(b"word\n")
            assert client.makefile().read().split() == ["word", kind, kind]


def test_a_project_that_is_replaced_during_the_launch_is_shown_as_it_is_then(box):
    box.write("file", "old")
    swap = box.write("~/swap", "#!/bin/sh\nsleep .3; cd; mv project old; mkdir project\n"
                               "echo new >project/file; echo a-made-up-token-for-this\n", 0o755)
    assert box.hutch("--secret=KEY=example.com", f"--secret-command=KEY={swap}",
                     "cat", "file").out == "new"
