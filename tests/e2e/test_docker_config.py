"""--docker-config, with the docker client against a mock registry."""
import base64
import hashlib
import json

import pytest

from harness.cloud import disable_metadata, everything_at_home, host_program, rules

INSPECT = "docker manifest inspect %s/team/app:1"
IMAGE = b'{"architecture": "amd64", "os": "linux"}'
DIGEST = f"sha256:{hashlib.sha256(IMAGE).hexdigest()}"
MANIFEST_TYPE = "application/vnd.docker.distribution.manifest.v2+json"
AUTH = base64.b64encode(b"me:secret-pass").decode()


def registry(request):
    if request.headers["Authorization"] != f"Basic {AUTH}":
        return 401, "{}", {"WWW-Authenticate": 'Basic realm="registry"',
                           "Docker-Distribution-API-Version": "registry/2.0"}
    if "/blobs/" in request.path:
        return IMAGE
    config = {"mediaType": "application/vnd.docker.container.image.v1+json", "size": len(IMAGE),
              "digest": DIGEST}
    manifest = {"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": config, "layers": []}
    return 200, json.dumps(manifest), {"Content-Type": MANIFEST_TYPE}


def configure(box, **config):
    return box.write("~/.docker/config.json", config, 0o600)


def helper(box, name, user="me"):
    reply = json.dumps({"Username": user, "Secret": "secret-pass"})
    host_program(box, f"docker-credential-{name}",
                 f"echo \"{name} $1 $(cat)\" >>~/asked; echo '{reply}'")


def config_inside(box, **options):
    return json.loads(box.inside("cat ~/.docker/config.json", "--docker-config", **options).out)


@pytest.fixture(autouse=True)
def no_metadata(box):
    disable_metadata(box)


def test_absent_without_and_works_with(box, internet):
    internet.https("registry.example", registry)
    configure(box, auths={"registry.example": {"auth": AUTH}})
    inspect = INSPECT % "registry.example"
    assert DIGEST in box.outside(inspect).out
    assert "lookup registry.example" in box.inside(inspect).stderr
    assert "no basic auth" in box.inside(inspect, "--allow-host", "registry.example").stderr
    assert DIGEST in box.inside(inspect, "--docker-config").out


def test_a_helper_is_asked_on_the_host_and_not_for_a_dry_run(box, internet):
    internet.host("registry.example", "10.0.0.9")
    internet.https("registry.example", registry, 5000)
    helper(box, "store")
    configure(box, auths={"registry.example:5000": {}}, credsStore="store")
    assert rules(box, "docker-config", "--docker-config") == {("registry.example", 5000)}
    assert not box.path("~/asked").exists()
    assert DIGEST in box.inside(INSPECT % "registry.example:5000", "--docker-config").out
    assert box.read("~/asked") == "store get registry.example:5000\n"


def test_each_registry_uses_its_own_source(box):
    helper(box, "store")
    helper(box, "own", "<token>")
    hub = "https://index.docker.io/v1/"
    configure(box, credsStore="store", credHelpers={"a.example": "own", "b.example": ""},
              auths={hub: {}, f"{hub}refresh-token": {}, "b.example": {"auth": "Yjpi"}})
    assert config_inside(box) == {"auths": {
        hub: {"auth": AUTH}, "a.example": {"identitytoken": "secret-pass"},
        "b.example": {"auth": "Yjpi"}}}
    assert {("docker.io", 0), ("a.example", 0)} < rules(box, "docker-config", "--docker-config")


def test_only_the_logins_come_and_they_are_read_only(box):
    box.write("~/.docker/contexts/tls/key.pem", "secret-key")
    configure(box, auths={"a.example": {"auth": AUTH}}, currentContext="remote",
              proxies={"default": {"httpProxy": "http://me:secret-proxy@proxy.example"}})
    seen = everything_at_home(box, "--docker-config")
    assert AUTH in seen and "secret-" not in seen and "remote" not in seen
    write = "echo >>~/.docker/config.json"
    assert "Read-only" in box.inside(write, "--docker-config").stderr
    assert box.outside(write).returncode == 0
    plan = box.hutch("--dry-run", "--docker-config", "true").out
    assert AUTH not in plan and "docker.sock" not in plan


def test_one_stale_login_does_not_cost_the_others(box):
    host_program(box, "docker-credential-stale", "echo 'token expired' >&2; exit 1")
    helpers = {"a.example": "stale", "b.example": "absent"}
    configure(box, credHelpers=helpers, auths={"c.example": {"auth": AUTH}})
    result = box.inside("cat ~/.docker/config.json", "--docker-config")
    assert list(json.loads(result.out)["auths"]) == ["c.example"]
    assert "token expired" in result.stderr and "docker-credential-absent" in result.stderr
    configure(box, credHelpers=helpers)
    box.hutch("--docker-config", "true").refused("docker login")


def test_the_folder_may_be_moved_but_not_into_the_project(box):
    config = {"auths": {"a.example": {"auth": AUTH}}}
    moved = box.write("~/moved/config.json", "\ufeff" + json.dumps(config) + "\r\n").parent
    assert config_inside(box, env={"DOCKER_CONFIG": moved}) == config
    box.write("config.json", config)
    box.hutch("--docker-config", "true", env={"DOCKER_CONFIG": "."}).refused("can change")


def test_no_login_stops_when_typed_and_warns_from_a_file(box):
    box.hutch("--docker-config", "true").refused(box.path("~/.docker/config.json"), "docker login")
    box.write("~/.docker/config.json", '{\n  "auths": {]\n}')
    box.hutch("--docker-config", "true").refused("config.json:2:")
    configure(box, auths={"a.example": {}})
    disable_metadata(box, **{"docker-config": True})
    result = box.inside("echo ran")
    assert result.out == "ran" and "names no login" in result.stderr
