"""--seal: no real credential goes in, and no other credential goes out."""
import json
import threading
import time

import pytest

from harness import http2, markdown
from harness.box import wait_for
from harness.cloud import host_program
from harness.machine import SOURCE
from harness.oauth import Tokens
from harness.sdk import install_plugin
from harness.sealing import HOST, describe
from harness.secrecy import places_with, run_with_events

VALUE = "tok-" + "MadeUpForTests-" * 2
PLANTED = "planted-" + "0123456789" * 4
URL = f"https://{HOST}"
OURS = '-H "Authorization: Bearer $KEY"'
LOGIN = {"file": "~/.acme/login.json", "access": "token.access", "refresh": "token.refresh",
         "expires": "token.expires", "keep": ["user"], "token-url": f"{HOST}/token"}
READ = "/usr/bin/python3 -c 'import json, sys; print(json.load(sys.stdin)[\"token\"][\"%s\"])' " \
       "<~/.acme/login.json"
REFRESH = 'curl -sS -d grant_type=refresh_token ' \
          f'-d "refresh_token=$({READ % "refresh"})" {URL}/token'
CALL = f'curl -sS -H "Authorization: Bearer $({READ % "access"})" {URL}/'


def statuses(*requests):
    return "curl " + " --next ".join(f"-s -o /dev/null -w '%{{http_code}} ' {request}"
                                     for request in requests)


@pytest.fixture
def api(box, internet):
    box.env["KEY"] = VALUE
    describe(box, {"variable": "KEY", "anonymous": ["GET */hello"], "refuse": ["POST */keys"],
                   "headers": ["Authorization", "Acme-Pass"], "parameters": ["key"],
                   "token-url": f"{HOST}/token"})
    return internet.https(HOST, lambda request: (
        200, request.headers.get("Authorization", ""), {"Set-Cookie": f"session={VALUE[::-1]}"}))


def test_a_key_works_and_is_nowhere_inside(box, api):
    first = f"curl -fi {OURS} {URL} && curl -f \"{URL}/?key=$KEY\" -H \"X-Goog-Meta-Note: $KEY\""
    assert places_with(box, VALUE, first=first) == []
    assert api.requests[0].headers["Authorization"] == f"Bearer {VALUE}"
    assert api.requests[1].path == f"/?key={VALUE}" and VALUE not in str(api.requests[1].headers)
    assert "Set-Cookie" not in box.inside(f"curl -si {OURS} {URL}").out
    assert f"credential the Acme key: sealed, for {HOST}" in box.hutch("status").out
    assert VALUE not in box.hutch("--dry-run", "--json", "true").out


PLACES = [
    f"-H 'Authorization: Bearer {PLANTED}' -H \"X-Api-Key: $KEY\" {URL}",
    f"-H \"Authorization: Bearer {PLANTED} $KEY\" {URL}", f"-u \"{PLANTED}:$KEY\" {URL}",
    f"-u \"$KEY:{PLANTED[:26]}\" {URL}",
    *(f"{OURS} -H '{name}: {PLANTED}' {URL}" for name in (
        "X-Api-Key", "x_goog_api_key", "Proxy-Authorization", "Private-Token", "Acme-Pass")),
    f"{OURS} -H 'Sec-WebSocket-Protocol: openai-insecure-api-key.{PLANTED}' {URL}",
    f"{OURS} -b session={PLANTED} {URL}",
    *(f"{OURS} '{URL}/?{query}={PLANTED}'" for query in (
        "key", "a=b&%6Bey", "a=b;access_token", "X-Amz-Signature", "X-Goog-Signature", "sig",
        "$httpHeaders", "client_secret")),
    *(f"{OURS} -d '{body}' {URL}/token" for body in (
        f"grant_type=refresh_token&refresh_token={PLANTED}",
        f"grant_type=authorization_code&code={PLANTED}",
        json.dumps({"grant_type": "refresh_token", "refresh_token": PLANTED}))),
]


def test_a_planted_key_is_refused_in_every_place(box, api):
    result, events = run_with_events(box, statuses(*PLACES))
    assert result.out.split() == ["403"] * len(PLACES) and api.requests == []
    reasons = [event["reason"] for event in events if "reason" in event]
    assert reasons == ["credential"] * len(PLACES)
    assert PLANTED not in str(events) + result.stderr
    assert "did not give" in box.inside(f"curl -s {PLACES[0]}").out
    unsealed = box.inside(statuses(*PLACES), "--no-seal", "--env", "KEY")
    assert unsealed.out.split() == ["200"] * len(PLACES)


def test_the_real_key_goes_only_where_its_description_says(box, api):
    """A server may store, or pass on, a header or parameter that it does not log in by."""
    misplaced = [f'{OURS} -H "X-Api-Key: $KEY" {URL}', f'{OURS} "{URL}/pods/a/proxy?token=$KEY"']
    result = box.inside(statuses(*misplaced, f'-H "acme-pass: $KEY" {URL}', f'-u "$KEY:" {URL}'))
    assert result.out.split() == ["403", "403", "200", "200"] and len(api.requests) == 2
    assert "does not send the Acme key in the header X-Api-Key" in result.stderr
    assert api.requests[0].headers["Acme-Pass"] == VALUE


def test_a_presigned_url_passes_only_for_the_download_that_a_server_redirected(box, internet, api):
    describe(box, {"variable": "KEY"}, hosts=[HOST, "files.example"])
    blob = f"{URL}/blob?X-Amz-Signature=of%2fthe-registry"
    internet.https("files.example", lambda request: (307, "", {"Location": blob}))
    script = statuses(blob, "-L https://files.example/a", blob.replace("%2f", "%2F"),
                      f"-X PUT -d data {blob}", f"'{blob}&more'", f"-u me:{PLANTED} {blob}")
    assert box.inside(script).out.split() == ["403", "200", "200", "403", "403", "403"]
    assert [request.headers["Authorization"] for request in api.requests] == [None] * 2


def test_a_mirrors_login_neither_publishes_nor_makes_a_token(box, internet):
    server = internet.https("mirror.example")
    box.write("~/.npmrc", f"registry=https://mirror.example/\n//mirror.example/:_authToken={VALUE}")
    ours = '-H "Authorization: Bearer $(sed -n s/.*_authToken=//p ~/.npmrc)" https://mirror.example'
    script = statuses(f"{ours}/@me%2fapp", f"-d {{}} {ours}/-/npm/v1/security/advisories/bulk",
                      f"-X PUT -d {{}} {ours}/app", f"-d {{}} {ours}/-/npm/v1/tokens")
    assert box.inside(script, "--seal").out.split() == ["200", "200", "403", "403"]
    assert [seen.headers["Authorization"] for seen in server.requests] == [f"Bearer {VALUE}"] * 2


def test_no_network_closes_a_sealed_host_too(box, internet):
    server = internet.https("api.anthropic.com")
    box.env["ANTHROPIC_API_KEY"] = VALUE
    call = statuses('-H "X-Api-Key: $ANTHROPIC_API_KEY" https://api.anthropic.com')
    assert box.inside(call, "--seal", "--agent=claude").out == "200"
    assert box.inside(call, "--seal", "--agent=claude", "--no-network").stdout == "000 "
    named = ["--no-network", "--allow-host=anthropic.com"]
    assert box.inside(call, "--seal", "--agent=claude", *named).out == "200"
    assert [request.headers["X-Api-Key"] for request in server.requests] == [VALUE] * 2


def test_a_sealed_host_wants_the_placeholder_and_makes_no_new_key(box, api):
    script = statuses(URL, f"-d data {URL}/hello", f"{OURS} -d '' {URL}/keys",
                      f"{OURS} -d '' {URL}/a/../KEYS/ --path-as-is", f"{URL}/hello")
    assert box.inside(script).out.split() == ["403"] * 4 + ["200"]
    make = statuses(f"{OURS} -d '' {URL}/keys")
    assert box.inside(make, "--allow-http", f"* {HOST}/**").out == "403"
    assert box.inside(make, "--allow-http", f"POST {HOST}/keys").out == "200"


def test_a_host_that_nobody_named_only_serves_downloads(box, internet):
    describe(box, hosts=["files.example"])
    servers = internet.https("files.example"), internet.http("files.example")
    lfs = "https://files.example/a.git/info/lfs/objects/batch"
    script = statuses(
        "https://files.example/a?sig=of-a-redirect", "http://files.example/a",
        "-d want https://files.example/a.git/git-upload-pack",
        f"""-d '{{"operation": "download"}}' {lfs}""", f"""-d '{{"operation": "upload"}}' {lfs}""",
        "-d data https://files.example/a", "-d data http://files.example/a",
        f"-u me:{PLANTED} https://files.example/a",
        f"'http://files.example/?access_token={PLANTED}'",
        "-d data https://files.example/a.git/git-upload-pack?upload_id=a-strangers",
        "-F file=data https://files.example/git-upload-pack",
        "-X GET -d data https://files.example/a")
    result = box.inside(script)
    assert result.out.split() == ["200"] * 4 + ["403"] * 7 + ["400"]
    assert "--allow-host files.example" in result.stderr
    assert sum(len(server.requests) for server in servers) == 4
    assert box.inside(script, "--allow-host", "files.example").out.split() == ["200"] * 12


@pytest.mark.parametrize("option", ["--network", "--inherit-env", "--no-private-home"])
def test_what_cannot_be_sealed_stops_the_launch(box, option):
    box.hutch("--seal", option, "echo", "ran").refused("--seal")


def test_an_organisation_can_enforce_it(box):
    box.organisation({"enforce": {"seal": True}})
    assert box.inside("echo ran").out == "ran"
    box.hutch("--ssh-keys", "echo", "ran").refused("--seal", "--ssh-keys")
    box.hutch("--no-seal", "echo", "ran").refused("seal")


@pytest.mark.parametrize("fault, words", [
    ({"refuse": ["everything"]}, "METHOD HOST/PATH-GLOB"), ({"refuses": []}, "is no key"),
    ({"only": [1]}, "takes a list of strings"), ({"anywhere": True}, "is no key"),
    ({"key-id-placeholder": "ID"}, 'needs "key-id"'), ({}, 'needs a "variable"')])
def test_a_broken_description_stops_the_launch(box, fault, words):
    describe(box, fault)
    box.hutch("echo", "ran").refused("the Acme key", words)


@pytest.fixture
def tokens(box, internet):
    def serve(request):
        if request.path == "/token":
            return tokens.serve(request)
        return "welcome" if tokens.admits(request) else (401, "who?")

    tokens = Tokens()
    describe(box, LOGIN)
    internet.https(HOST, serve)
    box.write(LOGIN["file"], {"user": "me", "other": f"kept-{tokens.MARK}", "token": {
        "access": tokens.access, "refresh": tokens.refresh, "expires": tokens.expires}}, 0o600)
    return tokens


def test_a_refresh_is_caught_and_saved_on_the_host(box, tokens):
    assert places_with(box, tokens.MARK, first=f"{REFRESH} && {CALL} -f") == []
    saved = json.loads(box.read(LOGIN["file"]))
    assert saved["other"] == f"kept-{tokens.MARK}" and saved["token"]["refresh"] == tokens.refresh
    assert abs(saved["token"]["expires"] - tokens.expires) < 60
    box.hutch("--map", "~/.acme", "true").refused("can reach", "login.json")


def test_the_manuals_plugin_seals_a_login_across_a_refresh(box, tokens):
    box.configure({})
    for block in markdown.blocks((SOURCE / "docs/seal.md").read_text()):
        if block.title:
            box.write(block.title, block.text)
    install_plugin(box, "acme", "acme.c")
    script = f"{REFRESH} && {CALL} -f"
    assert places_with(box, tokens.MARK, "--seal", "--acme", first=script) == []
    assert tokens.refreshes == 1 and tokens.refresh in box.read(LOGIN["file"])
    assert places_with(box, tokens.MARK, "--acme") == [str(box.path(LOGIN["file"]))]


def test_sandboxes_that_refresh_at_once_spend_one_token(box, tokens):
    sessions = [box.session(), box.session()]
    threads = [threading.Thread(target=session.run, args=[f"{REFRESH} & {REFRESH}; wait"])
               for session in sessions]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert [session.run(CALL).out for session in sessions] == ["welcome"] * 2
    assert (tokens.refreshes, tokens.refusals) == (1, 0)

    # After a 401 the token is spent again, and the other sandbox finds the new one in the file.
    tokens.revoke()
    assert sessions[0].run(f"{CALL}; {REFRESH} >/dev/null; {CALL}").out == "who?welcome"
    assert sessions[1].run(f"{CALL}; {CALL}").out == "who?welcome"
    assert (tokens.refreshes, tokens.refusals) == (2, 0)


def test_a_refresh_outlives_its_client_and_the_command(box, tokens):
    def stall():
        box.write("spent")
        wait_for(box.path("over").exists)
        time.sleep(0.2)

    tokens.before_reply = stall
    box.inside(f"{REFRESH} & until [ -e spent ]; do sleep .05; done; touch over")
    assert tokens.refreshes == 1 and tokens.refresh in box.read(LOGIN["file"])


def test_a_refresh_that_fails_leaves_the_hosts_login_alone(box, tokens):
    before, tokens.refresh = box.read(LOGIN["file"]), "another"
    assert "invalid_grant" in box.inside(REFRESH).out
    assert box.read(LOGIN["file"]) == before


def test_a_damaged_login_file_is_named_and_stays_outside(box, tokens):
    box.write(LOGIN["file"], box.read(LOGIN["file"])[:-1])
    result = box.inside(f"cat {LOGIN['file']} 2>/dev/null; echo ran")
    assert result.out == "ran" and "login.json:9:1: " in result.stderr


def test_a_refresh_is_sent_as_it_was_understood(box, internet, tokens):
    nested = json.dumps({"a" + ".a" * 30000: "b"})
    assert box.inside(statuses(f"-d '{nested}' {URL}/token")).out == "400"
    reply = box.inside(f"{REFRESH} -d client_secret=public -H 'Accept: text/xml'").out
    assert "access_token" in reply
    assert internet.servers[-1].requests[-1].headers["Accept"] == "application/json"


def test_a_link_in_place_of_a_folder_does_not_lead_to_the_hosts_login(box, tokens):
    before = box.read(LOGIN["file"])
    describe(box, {**LOGIN, "copy": str(box.path("~/private/login/login.json"))})
    assert box.inside("echo ran").out == "ran"
    assert "access" in box.read("~/private/login/login.json")
    box.outside("rm -r ~/private/login; ln -s ~/.acme ~/private/login").out
    box.hutch("true").refused("login.json", "symbolic links")
    assert box.read(LOGIN["file"]) == before


def test_grpc_works_across_an_expiry_and_a_failed_renewal_is_a_clear_401(box, internet):
    host_program(box, "acme-token", f"""
        [ ! -e ~/locked ] || {{ echo "session over $GPG_TTY." >&2; exit 3; }}
        echo {VALUE}$(date +%N) >~/next; mv ~/next ~/key
        echo '{{"token": "'$(cat ~/key)'", "until": '$(($(date +%s) + $(cat ~/life)))'}}'
        echo x >>~/runs""")
    describe(box, {"variable": "KEY", "command": ["acme-token"], "access": "token",
                   "expires": "until"})
    box.write("~/life", "4")
    http2.serve_grpc(box, internet, HOST, box.path("~/key"))
    client = box.start("hutch", "/usr/bin/python3", "-c", http2.GRPC_CLIENT, HOST,
                       env={"GPG_TTY": "/dev/pts/0"})
    wait_for(box.path("~/runs").exists)
    box.write("~/life", "3600")
    wait_for(lambda: len(box.read("~/runs").split()) > 1)
    wait_for(lambda: http2.grpc_call(client).startswith("Bearer "))

    box.write("~/locked")
    box.write("~/key", "revoked")
    wait_for(lambda: "acme-token failed" in http2.grpc_call(client))
    reply = http2.grpc_call(client)
    assert reply.startswith("UNAUTHENTICATED hutch: refused: the Acme key")
    assert "session over" not in reply
    box.path("~/locked").unlink()
    wait_for(lambda: http2.grpc_call(client).startswith("Bearer "))
    warning = client.communicate("")[1]
    assert "not renewed (acme-token failed with status 3: session over .)" in warning
