"""--docker and --tailscale, against stand-in daemons."""
import hashlib
import json
import os
import socketserver
import threading

import pytest

from harness.machine import RUNTIME, UID
from harness.servers import Handler

VERSION = "docker version --format '{{.Server.Version}}'"


def engine(name):
    return lambda request: (200, json.dumps({"Version": name}), {"Api-Version": "1.41"})


@pytest.fixture
def daemon(box):
    """Serves HTTP on a Unix socket."""
    servers = []

    def start(path, function, owner=UID):
        path = box.path(path)
        box.mkdir(path.parent)
        server = socketserver.ThreadingUnixStreamServer(str(path), Handler)
        server.function, server.requests, server.daemon_threads = function, [], True
        os.chown(path, owner, owner)
        path.chmod(0o660)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        servers.append(server)
        return path

    yield start
    for server in servers:
        server.shutdown()
        server.socket.close()


def test_docker_is_absent_without_and_warns_with(box, daemon):
    daemon("/run/docker.sock", engine("system"))
    assert box.outside(VERSION).out == "system"
    assert box.inside(f"{VERSION} || echo absent").out == "absent"
    result = box.inside(VERSION, "--docker", "--quiet")
    assert result.out == "system" and "equals root" in result.stderr


@pytest.mark.parametrize("name", ["docker.sock", "podman/podman.sock"])
def test_docker_finds_a_rootless_daemon_when_the_systems_is_closed(box, daemon, name):
    daemon("/run/docker.sock", engine("system"), owner=0)
    socket = daemon(RUNTIME / name, engine("rootless"))
    words = box.inside(f"{VERSION}; echo $CONTAINER_HOST", "--docker").out.split()
    assert words == ["rootless"] + [f"unix://{socket}"] * ("podman" in name)


def test_docker_host_wins_and_has_no_fallback(box, daemon):
    daemon("/run/docker.sock", engine("system"))
    env = {"DOCKER_HOST": f"unix://{box.home}/.colima/docker.sock"}
    box.inside(VERSION, "--docker", env=env).refused(".colima/docker.sock")
    daemon("~/.colima/docker.sock", engine("chosen"))
    assert box.inside(f"{VERSION}; test ! -e /run/docker.sock", "--docker", env=env).out == "chosen"


def test_docker_follows_the_current_context(box, daemon):
    daemon("/run/docker.sock", engine("system"))
    socket = daemon("~/.docker/desktop/docker.sock", engine("desktop"))
    box.write(f"~/.docker/contexts/meta/{hashlib.sha256(b'desk').hexdigest()}/meta.json",
              {"Name": "desk", "Endpoints": {"docker": {"Host": f"unix://{socket}"}}})
    box.write("~/.docker/config.json", {"currentContext": "desk"})
    assert box.outside(VERSION).out == "desktop"
    assert box.inside(f"{VERSION}; test ! -e ~/.docker/config.json", "--docker").out == "desktop"
    assert box.inside(VERSION, "--docker", env={"DOCKER_CONTEXT": "default"}).out == "system"
    box.inside(VERSION, "--docker", env={"DOCKER_CONTEXT": "gone"}).refused('context "gone"')


@pytest.mark.parametrize("host", ["127.0.0.1", "builder.example"])
def test_docker_over_tcp(box, internet, host):
    internet.http(host, engine("remote"), port=2375)
    address = f"tcp://{host}:2375"
    assert box.inside(f"DOCKER_HOST={address} {VERSION} || echo absent").out == "absent"
    assert box.inside(VERSION, "--docker", env={"DOCKER_HOST": address}).out == "remote"


def test_docker_names_an_address_that_it_cannot_share(box):
    box.hutch("--docker", "true", env={"DOCKER_HOST": "ssh://far"}).refused("ssh://far", "unix://")


def test_tailscale(box, daemon):
    daemon("/run/tailscale/tailscaled.sock", lambda request: request.path)
    script = ("curl -s --unix-socket /var/run/tailscale/tailscaled.sock "
              "http://local-tailscaled.sock/localapi/v0/status || echo absent")
    assert box.outside(script).out == "/localapi/v0/status"
    assert box.inside(script).out == "absent"
    assert box.inside(script, "--tailscale").out == "/localapi/v0/status"
