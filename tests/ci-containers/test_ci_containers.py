"""hutch inside real Docker and Podman containers, as docs/ci.md describes it."""
import json
import re
import socket

import pytest

import engines
from harness.machine import SOURCE, UID

PROFILE = f"--security-opt=seccomp={engines.PROFILE}"
SYSTEM_PATHS = "--security-opt=systempaths=unconfined"
UNMASK = "--security-opt=unmask=/proc/*"


@pytest.fixture
def docker(box):
    with engines.docker(box) as engine:
        yield engine


@pytest.fixture
def podman(box):
    with engines.podman(box) as engine:
        yield engine


def assert_sandboxes(engine, *options):
    script = "sh -c 'echo ran >file; cat file ~/private; true' 2>/dev/null"
    assert engine.run(f"id -u; {script}; hutch {script}; hutch doctor >&2", *options).out.split() \
        == [str(UID), "ran", "key", "ran"]


def assert_advises(engine, advice, *options, **who):
    """Both a launch and the doctor fail, and name the mend."""
    engine.run("hutch echo ran", *options, **who).refused(advice)
    examined = engine.run("hutch doctor", *options, **who)
    assert examined.returncode == 1 and advice in examined.stderr, examined


def test_podman_needs_only_an_unmasked_proc(podman):
    assert_advises(podman, "unmask=/proc/*")
    assert_sandboxes(podman, UNMASK)
    assert_sandboxes(podman, "--security-opt=unmask=ALL")


def test_docker_needs_the_profile_and_an_unmasked_proc(docker):
    assert_advises(docker, "seccomp/container.json")
    assert_advises(docker, "systempaths=unconfined", PROFILE)
    assert_sandboxes(docker, PROFILE, SYSTEM_PATHS)
    assert_sandboxes(docker, PROFILE, SYSTEM_PATHS, "--cap-drop=ALL",
                     "--security-opt=no-new-privileges")


def test_doctor_names_each_mend(docker):
    assert_advises(docker, "SETFCAP", PROFILE, SYSTEM_PATHS, "--cap-drop=SETFCAP", user="root")
    assert_advises(docker, "seccomp/container.json", SYSTEM_PATHS, "--cap-add=SYS_ADMIN")


def test_review_needs_its_state_on_a_volume(docker, box):
    walls = PROFILE, SYSTEM_PATHS
    assert docker.run("hutch --review true", *walls).returncode == 125
    examined = docker.run("hutch doctor", *walls)
    assert re.search(r"^absent +overlayfs", examined.out, re.M), examined
    assert "XDG_STATE_HOME" in examined.stderr
    volume = f"--volume={box.mkdir('~/state')}:/state", "--env=XDG_STATE_HOME=/state"
    mended = docker.run("hutch doctor; hutch --review touch new; ls; hutch review list",
                        *walls, *volume).out
    assert re.search(r"^ok +overlayfs", mended, re.M) and mended.count("new") == 1


def test_the_profile_opens_no_more_than_it_says(docker):
    allowed = {name for rule in json.loads(engines.PROFILE.read_text())["syscalls"]
               for name in rule["names"]}
    assert not allowed & {"bpf", "keyctl", "add_key", "perf_event_open", "userfaultfd", "reboot",
                          "io_uring_setup", "init_module", "kexec_load", "open_by_handle_at"}
    assert docker.run("linux32 echo ran", "--security-opt=seccomp=unconfined").out == "ran"
    assert "not permitted" in docker.run("linux32 echo ran", PROFILE).stderr


@pytest.mark.parametrize("name", ["docker", "podman"])
def test_the_manuals_command_runs_and_logs_to_the_hosts_syslog(request, box, name):
    engine = request.getfixturevalue(name)
    command, = re.findall(rf"^{name} run (.*?[^\\])$", (SOURCE / "docs/ci.md").read_text(),
                          re.M | re.S)
    command = command.replace("/usr/share/", f"{engines.PREFIX}/share/") \
        .replace("/dev/log:", "/run/log:")
    box.write("job.sh", "#!/bin/sh\necho ran >result", 0o755)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.bind("/run/log")
        box.path("/run/log").chmod(0o666)
        syslog.settimeout(60)
        engine.run_line(command).out
        record = json.loads(syslog.recv(1 << 16).decode().split(": ", 1)[1])
    assert box.read("result") == "ran\n"
    assert (record["user"], record["uid"]) == ("ci", UID) and record["machine"]
