"""--secret: clients use a value that nothing inside can find."""
import base64
import os
import re
import signal
from pathlib import Path

import pytest

from harness import machine
from harness.box import Session, wait_for
from harness.secrecy import places_with, run_with_events
from harness.servers import BUNDLE, Authority

VALUE = "sk-ant-api03-" + "MadeUpForTests-" * 3
HOST = "api.example.com"
URL = f"https://{HOST}/"
SECRET = ["--secret", f"KEY={HOST}"]
CURL = f'curl -fsS -H "Authorization: Bearer $KEY" {URL}'
BASIC = "Basic " + base64.b64encode(f"me:{VALUE}".encode()).decode()


def check_key(request):
    known = request.headers["Authorization"] in (f"Bearer {VALUE}", BASIC)
    return "welcome" if known else (401, "who?", {"WWW-Authenticate": 'Basic realm="test"'})


@pytest.fixture
def api(box, internet):
    box.env["KEY"] = VALUE
    return internet.https(HOST, check_key)


CLIENTS = {
    "curl": CURL,
    "basic": f'curl -fsS -u "me:$KEY" {URL}',
    "no-variables": f'env -i curl -fsS -H "Authorization: Bearer $KEY" {URL}',
    "node": f"""node -e 'fetch("{URL}", {{headers: {{Authorization: "Bearer " + process.env.KEY}}}})
                         .then(reply => reply.text()).then(console.log)'""",
    "python": f"""/usr/bin/python3 -c 'import os, ssl, urllib.request as u
strict = ssl.create_default_context()
strict.verify_flags |= ssl.VERIFY_X509_STRICT
request = u.Request("{URL}", headers={{"Authorization": "Bearer " + os.environ["KEY"]}})
print(u.urlopen(request, context=strict).read().decode())'""",
    "java": f"""echo 'class Get {{ public static void main(String[] words) throws Exception {{
var connection = new java.net.URL("{URL}").openConnection();
connection.setRequestProperty("Authorization", "Bearer " + System.getenv("KEY"));
connection.getInputStream().transferTo(System.out); }} }}' >/tmp/Get.java && java /tmp/Get.java""",
    "requests": f"""/usr/bin/python3 -c 'import os, requests
print(requests.get("{URL}", auth=("me", os.environ["KEY"])).text)'""",
}


@pytest.mark.parametrize("client", CLIENTS)
def test_clients_authenticate(box, api, client):
    assert box.inside(CLIENTS[client], *SECRET).out == "welcome"


def test_the_aws_cli_trusts_an_intercepted_host(box, internet):
    internet.https(HOST, lambda _: "an object")
    assert box.inside(f"aws --no-sign-request --region test --endpoint-url {URL} s3api get-object "
                      "--bucket b --key k got >/dev/null && cat got",
                      "--allow-http", f"GET {HOST}/b/*",
                      "--env", "AWS_EC2_METADATA_DISABLED=true").out == "an object"


def test_nothing_inside_holds_the_value(box, internet):
    box.env["KEY"] = VALUE
    server = internet.https(HOST, lambda request: request.headers["Authorization"])
    assert places_with(box, VALUE, *SECRET, first=CURL) == []
    assert server.requests[0].headers["Authorization"] == f"Bearer {VALUE}"
    places = places_with(box, VALUE, "--env", "KEY", "--allow-host", HOST, first=CURL)
    assert "/tmp/output" in places and any(place.endswith("/environ") for place in places)


@pytest.mark.parametrize("also", [["--env", "KEY"], ["--env", f"KEY={VALUE}"], ["--inherit-env"],
                                  ["--env-from-file", "keys.env"]])
def test_only_the_placeholder_is_inside_however_else_the_name_is_given(box, api, also):
    if "keys.env" in also:
        box.write("keys.env", f'\ufeffOTHER=1\r\nexport KEY="{box.env.pop("KEY")}"\r\n')
    assert places_with(box, VALUE, *also) != []
    assert places_with(box, VALUE, *SECRET, *also, first=CURL) == []


def test_the_key_of_an_agent_becomes_a_placeholder(box):
    agent = box.write("~/.local/bin/claude", '#!/bin/sh\necho "$ANTHROPIC_API_KEY"\n', 0o755)
    box.env["ANTHROPIC_API_KEY"] = VALUE
    seen = box.hutch("--secret", "ANTHROPIC_API_KEY=api.anthropic.com", agent).out
    assert seen.startswith("sk-ant-api03-") and seen != VALUE


def test_other_variables_with_the_value_stay_outside(box, api):
    box.env.update(SAME=VALUE, WITHIN=f"https://me:{VALUE}@{HOST}", INNOCENT="yes")
    script = 'echo "${SAME-none} ${WITHIN-none} $INNOCENT"'
    assert box.inside(script, *SECRET, "--inherit-env").out == "none none yes"


def test_a_visible_copy_is_pointed_out(box, api):
    box.write(".env", f"KEY={VALUE}\n")
    warning = box.hutch(*SECRET, "true").stderr
    assert ".env holds the value of KEY" in warning and VALUE not in warning
    assert box.hutch(*SECRET, "--mask", ".env", "true").stderr == ""


def test_placeholders_last_and_say_nothing_of_the_value(box):
    def placeholder(name="KEY", value=VALUE):
        return box.hutch("--secret", f"{name}={HOST}", "printenv", name, env={name: value}).out
    first = placeholder()
    assert re.fullmatch("sk-ant-api03-[A-Za-z0-9]{45}", first)
    assert first == placeholder() == placeholder(value=VALUE[:-1] + "x") != placeholder("OTHER")
    assert placeholder(value="ghp_" + "a" * 36).startswith("ghp_")
    seed = box.write("~/.local/state/hutch/secret/seed.json", {"version": 2})
    box.hutch(*SECRET, "true", env={"KEY": VALUE}).refused(seed, "remove it")
    seed.unlink()
    assert placeholder() != first


def test_each_secret_goes_to_its_own_host_alone(box, internet):
    box.env.update(A="value-of-a", B="value-of-b", C="value-of-c")
    servers = [internet.https("one.example", lambda _: (302, "", {"Location": "//two.example"})),
               internet.https("two.example", lambda _: (302, "", {"Location": "//three.example"})),
               internet.https("three.example"), internet.http("one.example")]
    held = box.inside(
        'curl -fsSL -H "Keys: $A $B $C" -o /dev/null -o /dev/null https://one.example '
        'http://one.example && echo $A $B $C',
        "--secret", "A=one.example", "--secret", "B=ONE.example.,two.example",
        "--secret", "C=two.example", "--allow-host", "three.example",
        "--allow-host", "one.example:80").out.split()
    assert not any(word.startswith("value") for word in held)
    assert [server.requests[0].headers["Keys"].split() for server in servers] == [
        ["value-of-a", "value-of-b", held[2]], [held[0], "value-of-b", "value-of-c"], held, held]


def test_subdomains_and_plain_http_are_not_opened(box, internet, api):
    others = internet.https(f"sub.{HOST}"), internet.http(HOST)
    script = f"{CURL} && ! curl -s https://sub.{HOST} && ! curl -s http://{HOST}"
    assert box.inside(script, *SECRET).out == "welcome"
    assert not any(server.requests for server in others)


@pytest.mark.parametrize("host", ["intranet.example", "203.0.113.77"])
def test_a_host_with_a_port(box, internet, host):
    internet.https(host, check_key, port=8443)
    script = CURL.replace(HOST, f"{host}:8443")
    assert box.inside(script, "--secret", f"KEY={host}:8443", env={"KEY": VALUE}).out == "welcome"


def test_a_private_address_needs_its_own_option(box, internet):
    internet.host(HOST, "10.1.2.3")
    internet.https(HOST, check_key)
    box.env["KEY"] = VALUE
    assert "--allow-private-host" in box.inside(CURL, *SECRET).stderr
    assert box.inside(CURL, *SECRET, "--allow-private-host", HOST).out == "welcome"


def test_certificates_are_strict_and_constrained_and_other_hosts_keep_theirs(box, internet, api):
    internet.https("other.example")
    shown = box.inside(f"""
        for host in {HOST} other.example; do
            openssl s_client -connect $host:443 -alpn h2,http/1.1 </dev/null >$host 2>&1
        done
        openssl verify -x509_strict -purpose sslserver -CAfile $NODE_EXTRA_CA_CERTS {HOST} &&
        openssl x509 -in $NODE_EXTRA_CA_CERTS -noout -ext nameConstraints""",
                       *SECRET, "--allow-host", "other.example").out
    assert re.search(rf"critical\s+Permitted:\s+DNS:{HOST}\s+Excluded:\s+IP:0.0.0.0/0.0.0.0", shown)
    assert "ALPN protocol: http/1.1" in box.read(HOST)
    assert re.search("issuer=CN ?= ?Test CA", box.read("other.example"))
    assert "Verification: OK" in box.read("other.example")


@pytest.mark.parametrize("fault", ["stranger", "name"])
def test_an_untrusted_server_gets_nothing(box, internet, api, fault):
    wrong = Authority().issue(HOST) if fault == "stranger" else internet.authority.issue("x.test")
    api.context.load_cert_chain(wrong)
    result = box.inside(CURL, *SECRET)
    assert "502" in result.stderr and "certificate is not trusted" in result.stderr
    assert api.requests == []


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "SSL_CERT_DIR"])
def test_the_hosts_own_authorities_are_trusted_on_both_sides(box, internet, variable):
    internet.authority = company = Authority()
    internet.https(HOST, check_key)
    internet.https("other.example")
    text = "\ufeff" + (company.certificate + company.key).replace("\n", "\r\n")
    file = box.write("~/certs/12345678.0", text)
    box.env.update({"KEY": VALUE, variable: file.parent if variable == "SSL_CERT_DIR" else file})
    script = f"{CURL} https://other.example && ! grep PRIVATE $SSL_CERT_FILE $NODE_EXTRA_CA_CERTS"
    assert box.inside(script, *SECRET, "--allow-host", "other.example").out == \
        "welcomehello from other.example"
    assert box.inside(CLIENTS["node"], *SECRET).out == "welcome"


def test_a_tools_settings_may_name_the_systems_bundle(box, api):
    box.write("~/.config/pip/pip.conf", f"[global]\ncert = {BUNDLE}\n")
    assert box.inside(f"{CURL} --cacert {BUNDLE}", *SECRET).out == "welcome"


def test_an_authority_in_the_project_does_not_vouch_for_a_server(box, internet):
    internet.authority = planted = Authority()
    server = internet.https(HOST, check_key)
    box.env.update(KEY=VALUE, SSL_CERT_FILE=box.write("ca.pem", planted.certificate))
    result = box.inside(CURL, *SECRET)
    assert "the sandbox can change" in result.stderr and "502" in result.stderr
    assert server.requests == []


def test_a_client_that_distrusts_the_authority_is_explained(box, internet, api):
    stranger = box.write("stranger.pem", Authority().certificate)
    session = box.session(*SECRET)
    assert session.run(f"{CURL} --cacert {stranger} --capath /tmp").returncode == 60
    assert session.run(CURL).out == "welcome"
    assert "must speak HTTP over TLS and trust" in session.end().stderr


@pytest.mark.parametrize("path", ["~/keys/api", "~/project/api.key"])
def test_a_value_from_a_file(box, api, path):
    box.env["KEY"] = "not-this-one"
    box.write(path, f"\ufeff{VALUE} \r\n\r\n", 0o600)
    box.configure({"secret": {"KEY": HOST}, "secret-file": {"KEY": path}})
    assert places_with(box, VALUE, "--map", box.mkdir("~/keys"), first=CURL) == []


def test_a_value_from_a_command_that_runs_only_for_a_launch(box, api):
    del box.env["KEY"]
    box.write("~/store", f"{VALUE}\nlogin: me\n")
    box.configure({"secret-command": {"KEY": "touch ~/ran; cat ~/store"}})
    assert box.hutch("true").returncode == 0
    plan = box.plan(*SECRET, "true")
    assert [rule["host"] for rule in plan["rules"] if rule["action"] == "intercept"] == [HOST]
    assert not box.path("~/ran").exists() and not box.path("~/.local/state/hutch/secret").exists()
    assert box.inside(CURL, *SECRET).out == "welcome"


def test_a_project_cannot_name_a_source_even_when_trusted(box, api):
    box.write(".hutch.json", {"secret": {"KEY": HOST}, "secret-command": {"KEY": "touch ~/ran"}})
    assert box.inside('echo "${KEY-none}"').out == "none"
    assert box.hutch("trust").returncode == 0
    assert box.inside(CURL).out == "welcome"
    assert not box.path("~/ran").exists()


@pytest.mark.parametrize("options, words", [
    (["--secret", "KEY"], "API_KEY=api.example.com"),
    (["--secret", f"KEY={VALUE}"], "no value"),
    (["--secret", VALUE], "API_KEY=api.example.com"),
    (["--secret", "KEY=*.example.com"], "wildcard"),
    (["--secret", "KEY=http://example.com"], "HTTPS"),
    (["--secret", f"UNSET={HOST}"], "UNSET has no value"),
    (["--secret", f"SHORT={HOST}", "--env", "SHORT=abc"], "shorter than 8"),
    ([*SECRET, "--env", f"KEY={VALUE}\r\nHost: x"], "several lines"),
    ([*SECRET, "--secret-file", "KEY=~/absent"], "No such file"),
    ([*SECRET, "--secret-file", "KEY=~/wide"], "UTF-8"),
    ([*SECRET, "--secret-file", "KEY=~/project/link"], "real path"),
    ([*SECRET, "--secret-command", "KEY=echo $KEY; echo locked >&2; exit 3"], "3: locked"),
    ([*SECRET, "--network"], "--network"),
])
def test_mistakes_stop_the_launch_and_show_no_value(box, options, words):
    box.link("link", box.write("~/wide", VALUE.encode("utf-16")))
    result = box.hutch(*options, "echo", "ran", env={"KEY": VALUE})
    result.refused(words)
    assert VALUE.lower() not in result.stderr.lower()


def test_a_secret_from_a_policy_may_be_absent(box):
    box.configure({"secret": {"KEY": HOST}})
    result = box.inside('echo "${KEY-none}"')
    assert result.out == "none" and "KEY has no value" in result.stderr


def test_use_is_an_event_and_no_output_shows_the_value(box, api):
    result, events = run_with_events(box, f"{CURL} && curl -s {URL}", "--verbose", *SECRET)
    assert result.out == "welcomewho?"
    assert events == [{"event": "secret", "name": "KEY", "host": HOST, "port": 443}]
    shown = box.hutch("--dry-run", *SECRET, "true").out + box.hutch("status", *SECRET).out
    assert HOST in shown and VALUE not in shown + result.stderr + box.read("~/events")


def with_openssl():
    return {pid for pid in machine.processes()
            if re.search("libssl|libcrypto", Path(f"/proc/{pid}/maps").read_text())}


def test_openssl_is_loaded_only_for_a_secret(box, api):
    session = box.session("--allow-host", HOST)
    assert session.run(f"curl -s {URL}").out == "who?"
    assert with_openssl() == set()
    assert box.session(*SECRET).process.pid in with_openssl()


def test_a_crash_of_the_service_closes_its_connections_and_leaks_nothing(box, internet):
    def stall(request):
        if request.path == "/":
            return check_key(request)
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nbegun\n"
                            + VALUE[:-1].encode())
        request.rfile.read()
        left.append(True)

    left = []
    internet.https(HOST, stall)
    box.env["KEY"] = VALUE
    session = Session(box.start("prlimit", "--core=unlimited", "hutch", *SECRET, "sh"))
    assert session.run(CURL).out == "welcome"
    (service,) = (pid for pid in with_openssl()
                  if Path(f"/proc/{pid}/comm").read_text() == "hutch-service\n")
    assert Path(f"/proc/{service}/environ").stat().st_uid == 0  # the mark of a non-dumpable one
    session.run(f"({CURL}stall -N -o reply; echo $? >status) >/dev/null 2>&1 &")
    wait_for(lambda: box.path("reply").exists() and box.read("reply"))

    os.kill(service, signal.SIGABRT)
    wait_for(lambda: left and box.path("status").exists() and box.read("status"))
    assert box.read("status") != "0\n" and box.read("reply") == "begun\n"
    assert session.run(CURL).out == "welcome"
    errors = session.end().stderr
    assert "the service for secrets ended" in errors and VALUE not in errors
    assert box.run("grep", "-rlF", "-e", VALUE, "-e", "PRIVATE KEY", box.home, "/tmp").stdout == ""


def test_a_forward_cannot_bypass_a_local_host(box, internet):
    box.env["KEY"] = VALUE
    internet.host("localhost", "127.0.0.1")
    internet.https("localhost", check_key, 8443)
    secret = ["--secret=KEY=localhost:8443", "--allow-private-host=localhost:8443"]
    script = CURL.replace(URL, "https://localhost:8443/")
    assert box.inside(script, *secret, "--forward-port=8443:9000").out == "welcome"
    box.inside(script, *secret, "--forward-port=8443").refused("8443 would bypass --secret")
    box.inside(script, "--allow-http=GET 127.0.0.1:8443/", "--forward-port=8443:9000").refused(
        "8443 would bypass --allow-http")
