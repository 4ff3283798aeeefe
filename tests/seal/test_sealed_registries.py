"""--docker-config with the docker client, and conda's channels, under --seal."""
import json

import pytest

from harness.cloud import JSON, disable_metadata
from harness.secrecy import places_with
from test_docker_config import AUTH, DIGEST, INSPECT, configure, helper, registry

SEALED = ["--seal", "--docker-config"]
BEARER = "short-lived-" + "token-" * 4
CHALLENGE = {"WWW-Authenticate": 'Bearer realm="https://registry.example/token",service="registry"'}


def with_exchange(request):
    if request.path.startswith(("/token", "/elsewhere")):
        known = request.headers["Authorization"] == f"Basic {AUTH}" or \
            b"=secret-pass" in request.body
        reply = {"token": BEARER, "access_token": BEARER, "refresh_token": BEARER[::-1]}
        return (200, json.dumps(reply), JSON) if known else (401, "{}", JSON)
    if request.headers["Authorization"] != f"Bearer {BEARER}":
        return 401, "{}", CHALLENGE
    request.headers.replace_header("Authorization", f"Basic {AUTH}")
    return registry(request)


@pytest.fixture(autouse=True)
def no_metadata(box):
    disable_metadata(box)


@pytest.mark.parametrize("source, server", [
    ("stored", registry), ("stored", with_exchange), ("me", with_exchange),
    ("<token>", with_exchange)])
def test_a_login_stays_outside(box, internet, source, server):
    internet.https("registry.example", server)
    helper(box, "store", source)
    configure(box, auths={"registry.example": {"auth": AUTH}},
              credsStore="" if source == "stored" else "store")
    script = f"{INSPECT % 'registry.example'} && cat ~/.docker/config.json"
    seen = box.inside(script, *SEALED).out
    assert DIGEST in seen and AUTH not in seen and "secret-pass" not in seen


def test_an_exchanged_token_stays_outside_too(box, internet):
    server = internet.https("registry.example", with_exchange)
    configure(box, auths={"registry.example": {"auth": AUTH}})
    curl = """curl -s -H "Authorization: Basic $(grep -o '"auth":"[^"]*' ~/.docker/config.json |
              cut -d'"' -f4)" https://registry.example"""
    first = f"{curl}/token >got; {curl}/elsewhere >>got"
    assert places_with(box, BEARER, *SEALED, first=first) == []
    assert "hutch-sealed-" in box.read("got") and "no known use" in box.read("got")
    assert BEARER[::-1] not in box.read("got") and len(server.requests) == 1
    script = f"""token=$({curl}/token | cut -d'"' -f4)
                 curl -s -H "Authorization: Bearer $token" https://registry.example/elsewhere
                 {curl}/token -d 'grant_type=client_credentials&client_secret=planted'"""
    elsewhere, stranger = box.inside(script, *SEALED).out.splitlines()
    assert "no known use" in elsewhere and "did not give" in stranger
    planted = f"curl -s -H 'Authorization: Bearer {BEARER}' https://registry.example/v2/"
    assert "did not give" in box.inside(planted, *SEALED).out


def test_conda_trusts_the_runs_authority(box, internet):
    package = {"name": "tool", "version": "1.2.3", "build": "0", "build_number": 0, "depends": []}
    index = json.dumps({"packages": {"tool-1.2.3-0.tar.bz2": package}})
    internet.https("channel.example", lambda request: index if request.path.endswith(".json")
                   else (404, ""))
    search = "micromamba search --override-channels -c https://channel.example/main tool"
    assert "1.2.3" in box.inside(search, "--allow-http", "GET,HEAD channel.example/**").out
