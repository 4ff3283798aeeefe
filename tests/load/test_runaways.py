"""Loops that take until they are refused. Each is counted, so it ends even if no limit holds."""
import pytest

from harness import machine
from harness.probes import python

LOOP = """
import errno, os, signal, sys
def fork(number):
    if os.fork() == 0:
        signal.pause()
def fill(number):
    with open(f"{sys.argv[2]}/{number}", "wb") as file:
        file.write(bytes(65536))
def touch(number):
    open(f"{sys.argv[2]}/{number}", "w").close()
def mkdir(number):
    os.mkdir(f"{sys.argv[2]}/{number}")
try:
    for number in range(int(sys.argv[3])):
        globals()[sys.argv[1]](number)
    print(number + 1, "unstopped")
except OSError as error:
    print(number, errno.errorcode[error.errno])
"""


def loop(box, act, folder, count, *options):
    done, why = box.hutch(*options, *python(LOOP, act, folder, count)).out.split()
    return int(done), why


def test_a_fork_loop_stops_at_the_limit(box):
    assert loop(box, "fork", "", 300) == (300, "unstopped")
    done, why = loop(box, "fork", "", 300, "--rlimit", "nproc=100")
    assert why == "EAGAIN" and 90 < done < 100


def test_a_sandbox_at_its_process_limit_holds_back_no_other(box):
    session = box.session("--rlimit", "nproc=50")
    assert "fork" in session.run("for n in $(seq 300); do sleep 999 >&- 2>&- & done").stdout
    assert loop(box, "fork", "", 40, "--rlimit", "nproc=50") == (40, "unstopped")
    session.end()


@pytest.mark.parametrize("folder", ["/tmp", "/var/tmp", "/dev/shm", "/run", "/home/tester"])
def test_a_loop_that_fills_a_private_folder_stops_at_the_limit(box, folder):
    assert loop(box, "fill", folder, 256) == (256, "unstopped")
    done, why = loop(box, "fill", folder, 256, "--rlimit", "tmp=8M")
    assert why == "ENOSPC" and 100 < done <= 128


@pytest.mark.parametrize("act", ["touch", "mkdir"])
def test_a_loop_that_makes_empty_files_stops_at_the_limit(box, act):
    """Each takes about 1 KiB of the kernel's memory."""
    assert loop(box, act, "/tmp", 20000) == (20000, "unstopped")
    done, why = loop(box, act, "/tmp", 20000, "--rlimit", "tmp=8M")
    assert why == "ENOSPC" and 2048 < done < 3072


def test_a_full_tmp_costs_no_setting_and_can_be_emptied(box):
    session = box.session("--rlimit", "tmp=1M")
    session.run("git config user.name Before").out
    assert "No space left" in session.run("head -c 2M /dev/zero >/tmp/big").stdout
    assert session.run("git config user.name Full").returncode != 0
    assert session.run("cat .env; rm /tmp/big; git config user.email a@example.com").out == ""
    session.end()
    assert box.outside("git config user.name; git config user.email").out == "Before\na@example.com"


def test_timeout_holds_while_masks_are_searched_without_inotify(box):
    # A disk takes minutes to make and remove so many folders.
    machine.mount("tmpfs", box.project, "tmpfs", options=f"uid={machine.UID},mode=755")
    box.outside("for a in $(seq 300); do mkdir $a; (cd $a; seq 300 | xargs mkdir); done",
                timeout=600).out
    # The limit is each user namespace's own.
    script = ("echo 40 >/proc/sys/user/max_inotify_watches; exec unshare --map-user=4242 "
              "--map-group=4242 hutch --timeout=2 --mask='**/*.pem' --mask='**/*.key' "
              "--mask='**/.env' sleep 1000")
    result = box.run("unshare", "--map-root-user", "sh", "-c", script, timeout=300)
    assert result.returncode == 124 and "inotify's limits are reached" in result.stderr
