"""Containers are bound as the sandbox is, and leave nothing behind."""
import base64
import os
from pathlib import Path

import pytest

from harness import containers, git, machine, processes
from harness.box import wait_for

HIDDEN = ["~/.ssh/id_ed25519", ".env", "denied/file", "/srv/data/file", "/tmp/file"]
LEAVE = "docker run -q --rm -v $PWD:/work -u 999:999 busybox sh -c " \
        "'mkdir -m 700 /work/out/own && echo data >/work/out/own/file && " \
        "ln -s ../../old /work/out/own'"
PLANT = """docker run --rm -v $PWD:/work -w /work busybox sh -ec 'umask 77; mkdir -p .claude
    echo planted | tee .mcp.json .claude/settings.json >.git/hooks/pre-commit
    chown -R 999 .mcp.json .claude' || exit"""
# The password is "hunter2".
HTPASSWD = "tester:$2b$04$GRlxp8Hul9XpnKFQMw1vwOJe3i65mzEN8dEG7xXp2EjS0Lg6TP5La\n"


def names(pids):
    return {name for pid in pids for name in processes.field(pid, "Name")}


def test_a_containers_root_sees_and_reaches_only_what_the_sandbox_does(host, internet, hub):
    git.make_repository(host)
    for name in HIDDEN:
        host.write(name, "private")
    host.mkdir("/etc/mine")
    internet.http("example.com")
    other = internet.http("other.example.org")
    session = host.session("--containers", "--mask", ".env", "--deny-path", "denied",
                           "--allow-host", "example.com")
    session.run("docker pull busybox").out
    files = " ".join(f".{host.path(name)}" for name in [*HIDDEN, "file"])
    look = f"cat {files} 2>/dev/null; touch etc/mine/new 2>/dev/null && echo wrote; true"
    as_root = "docker run --rm --privileged -v /:/host -w /host"
    assert session.run(f"{as_root} busybox sh -c 'umount .{host.project}/.env 2>/dev/null; "
                       f"{look}'").out == "one"
    assert host.outside(look, cwd="/").out == "private" * len(HIDDEN) + "one\nwrote"

    # An editor's save drops the mask, which returns in a running container too.
    session.run("docker run -d --name open -v $PWD:/work busybox sleep 999").out
    host.outside("echo private >new && mv new .env").out
    wait_for(lambda: session.run("cat .env").out == "")
    assert session.run("docker exec open cat /work/.env /work/file").out == "one"

    fetch = "; ".join(f"wget -qO - http://{name} 2>/dev/null || echo -n ' refused'"
                      for name in ("example.com", "other.example.org", other.address))
    fetch = fetch.replace("wget", "timeout 20 wget")
    expected = "hello from example.com refused refused"
    for network in ("bridge", "host"):
        assert session.run(f'docker run --rm --network {network} busybox sh -c "{fetch}"').out \
            == expected
    host.write("Dockerfile", f"FROM busybox\nRUN ({fetch}) >/seen\n")
    session.run("docker build -t built .").out
    assert session.run("docker run --rm built cat /seen").out == expected
    assert "blocked other.example.org" in session.end().stderr
    assert other.requests == []
    assert host.outside(fetch.replace("wget", "busybox wget")).out.count("hello") == 3


def test_sigkill_leaves_nothing_and_the_next_run_works(host, hub):
    host.mkdir("out").chmod(0o777)
    mounts = Path("/proc/thread-self/mounts").read_text()
    session = host.session("--containers")
    assert "dockerd" not in names(processes.family(session.process.pid))
    # The supervisor's loop has no need to touch the disk when the engine starts.
    assert any(host.path("~/.cache/hutch/containers").glob("1/*/lock"))
    session.run(LEAVE).out
    session.run("docker run -d --restart always --name kept -u 999 busybox sleep 999").out
    family = processes.family(session.process.pid)
    assert {"dockerd", "slirp4netns", "sleep"} <= names(family)
    session.process.kill()
    wait_for(lambda: all(processes.field(pid, "State")[:1] in ([], ["Z"]) for pid in family))
    assert Path("/proc/thread-self/mounts").read_text() == mounts

    again = host.inside("cat out/own/file; docker ps -aq; "
                        "docker run --pull never --name kept busybox echo ran", "--containers")
    assert (again.out, again.stderr) == ("data\nran", "")
    assert host.outside("cat out/own/file && rm -r out").out == "data"


def test_a_containers_files_become_the_users_and_the_guard_checks_them(host, hub):
    git.make_repository(host)
    host.mkdir("out").chmod(0o777)
    # What another engine of the user's had left there before is not this run's.
    old = host.write("old")
    os.chown(old, containers.FIRST_ID + 5, containers.FIRST_ID + 5)
    wait_for(lambda: host.write("/tmp/now").stat().st_mtime > old.stat().st_ctime + 3)
    result = host.inside(f"{LEAVE}; {PLANT}; stat -c %u out/own", "--containers")
    assert result.out == str(containers.FIRST_ID + 998) and "withheld" in result.stderr
    for name in ".mcp.json", ".claude/settings.json", ".git/hooks/pre-commit":
        assert name in result.stderr and not host.path(name).exists()
    assert {(path.lstat().st_uid, path.lstat().st_gid) for path in host.path("out").rglob("*")} \
        == {(machine.UID, machine.UID)}
    assert host.outside("cat out/own/file && rm -r out").out == "data"
    assert old.stat().st_uid == containers.FIRST_ID + 5


def test_two_runs_get_two_stores_and_prune_frees_them(host, hub):
    first = host.session("--containers")
    first.run("docker run --rm -v kept:/kept busybox chown 999 /kept").out
    host.mkdir("out").chmod(0o777)
    second = host.inside(f"docker images -q; docker volume ls -q; {LEAVE}; stat -c %u out/own",
                         "--containers", "--review")
    assert second.out == str(containers.FIRST_ID + 998) and "a store of its own" in second.stderr
    # What its containers left can be reviewed while the other engine still runs.
    assert not host.path("out/own").exists()
    host.hutch("review", "apply").out
    assert host.outside("cat out/own/file && rm -r out").out == "data"
    busy = host.hutch("plugins", "run", "containers", "prune")
    assert busy.returncode == 1 and "a run is using it" in busy.stderr
    assert "store" not in first.end().stderr
    assert host.inside("docker volume ls -q", "--containers").out == "kept"
    stores = next(host.path("~/.cache/hutch/containers").glob("1/*/stores"))
    host.hutch("plugins", "run", "containers", "prune", cwd=host.mkdir("~/other")).out
    assert sorted(os.listdir(stores)) == ["1", "2"]
    host.hutch("plugins", "run", "containers", "prune").out
    assert os.listdir(stores) == []


@pytest.mark.parametrize("mirror, name, port", [
    ("https://mirror.example.com", "mirror.example.com", 443),
    ("http://localhost:5000/", "127.0.0.1", 5000)])
def test_the_users_mirror_is_used(host, internet, images, mirror, name, port):
    images.serve(host, internet, name, port)
    host.write("~/.config/docker/daemon.json", {"registry-mirrors": [mirror]})
    assert "busybox" in host.hutch("--containers", "docker", "pull", "-q", "busybox").out


def test_logins_come_from_docker_config_and_can_stay_outside(host, internet, images):
    registry, login = "registry.example.com", base64.b64encode(b"tester:hunter2").decode()
    images.serve(host, internet, registry, auth={"htpasswd": {
        "realm": "test", "path": str(host.write("/srv/htpasswd", HTPASSWD))}})
    host.write("~/.docker/config.json", {"auths": {registry: {"auth": login}}})
    script = f"cat ~/.docker/config.json; docker pull -q {registry}/library/busybox"
    assert host.inside(script, "--containers", "--allow-host", registry).returncode == 1
    assert login in host.inside(script, "--containers", "--docker-config").out
    sealed = host.inside(script, "--containers", "--docker-config", "--seal").out
    assert sealed.endswith("busybox:latest") and login not in sealed


def test_under_seal_a_build_and_a_container_trust_the_runs_authority(host, internet, hub):
    server = internet.https("pypi.org")
    host.write("Dockerfile", "FROM testcontainers/ryuk\nRUN curl -sS https://pypi.org/a >/seen\n")
    result = host.inside("""docker build -qt built . >&2 &&
        docker run -d --name box built sleep 999 >&2 &&
        docker exec box sh -c 'cat /seen; echo; curl -sSd x https://pypi.org/b >/dev/null' &&
        docker run --rm -e SSL_CERT_FILE=own built sh -c 'echo $SSL_CERT_FILE'""",
                         "--containers", "--seal", timeout=600)
    assert result.out.splitlines() == ["hello from pypi.org", "own"]
    assert [request.path for request in server.requests] == ["/a"]
