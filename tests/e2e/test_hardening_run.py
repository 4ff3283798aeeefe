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
