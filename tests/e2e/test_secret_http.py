"""HTTP through an intercepted host: streams, echoes, and --allow-http."""
import base64
import gzip
import hashlib
import re
import threading
from pathlib import Path

import pytest

from harness import machine
from harness.processes import peak_kib
from harness.secrecy import run_with_events

VALUE = "tok-" + "MadeUpForTests-" * 2
HOST = "api.example.com"
URL = f"https://{HOST}"
SECRET = ["--secret", f"KEY={HOST}"]
CURL = 'curl -sS -H "Key: $KEY"'
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
CONNECT = f"""
import os, socket, ssl, sys
key = os.environ["KEY"].encode()
tls = ssl.create_default_context().wrap_socket(socket.create_connection(("{HOST}", 443)),
                                               server_hostname="{HOST}")
replies = tls.makefile("rb")
"""


@pytest.fixture(autouse=True)
def key(box):
    box.env["KEY"] = VALUE


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def python(box, program, **options):
    return box.hutch(*SECRET, "/usr/bin/python3", "-c", CONNECT + program, **options)


def send_raw(box, text):
    return python(box, "tls.sendall(sys.stdin.buffer.read()); print(replies.read().decode())",
                  input=text).out


def test_neither_body_nor_url_gets_the_value(box, internet):
    server = internet.https(HOST)
    held = box.inside(f'{CURL} -o /dev/null -d "$KEY" "{URL}/$KEY?$KEY"; echo $KEY', *SECRET).out
    (request,) = server.requests
    assert (request.headers["Key"], request.body, request.path) == \
        (VALUE, held.encode(), f"/{held}?{held}")


def echo(request):
    value = request.headers["Key"].encode()
    if request.path == "/sized":
        if "gzip" in request.headers["Accept-Encoding"]:
            return 200, gzip.compress(value), {"Content-Encoding": "gzip"}
        return 200, b"." * 16380 + value, {"Echo": value.decode()}
    if request.path == "/chunked":
        request.wfile.write(CHUNKED)
        for byte in value:
            request.wfile.write(chunk(bytes([byte])))
        request.wfile.write(b"0\r\nEcho: " + value + b"\r\n\r\n")
    else:
        request.wfile.write(b"HTTP/1.0 200 " + value + b"\r\n\r\n" + value)
        request.close_connection = True


@pytest.mark.parametrize("path", ["sized", "chunked", "until-closed"])
def test_an_echo_turns_into_the_placeholder(box, internet, path):
    internet.https(HOST, echo)
    held, reply = box.inside(f"echo $KEY; {CURL} --compressed -i {URL}/{path}", *SECRET) \
        .stdout.split("\n", 1)
    assert reply.count(held) == 2 and VALUE not in reply


def test_an_echo_of_basic_credentials(box, internet):
    internet.https(HOST, lambda request: request.headers["Authorization"])
    held, _, encoded = box.inside(f"echo $KEY; curl -sS -u me:$KEY {URL}", *SECRET).out.split()
    assert base64.b64decode(encoded).decode() == f"me:{held}"


def test_requests_share_a_connection_pipelined_too(box, internet):
    def answer(request):
        clients.add(request.client_address)
        return f"[{request.path} {request.body.decode()}]"

    clients = set()
    internet.https(HOST, answer)
    replies = send_raw(
        box, f"HEAD /1 HTTP/1.1\r\nHost: {HOST}\r\n\r\n"
             f"PUT /2 HTTP/1.1\r\nHost: {HOST}\r\nExpect: 100-continue\r\n"
             "Transfer-Encoding: chunked\r\n\r\n1;a=b\r\nx\r\n2\r\nyz\r\n0\r\n\r\n"
             f"GET /3 HTTP/1.1\r\nHost: {HOST}\r\nConnection: close\r\n\r\n")
    assert re.findall(r"HTTP/1.1 (\d+)|\[(.*?)\]", replies) == [
        ("200", ""), ("100", ""), ("200", ""), ("", "/2 xyz"), ("200", ""), ("", "/3 ")]
    assert len(clients) == 1


def test_each_event_arrives_before_the_next_is_sent(box, internet):
    def stream(request):
        request.wfile.write(CHUNKED)
        for word in (b"one", b"tok-", b"t"):
            request.wfile.write(chunk(b"data: " + word + b"\n\n"))
            heard.acquire()
        request.wfile.write(chunk(b""))

    heard = threading.Semaphore(0)
    internet.https(HOST, stream)
    client = box.start("hutch", *SECRET, "sh", "-c", f"{CURL} -N -m 100 {URL}")
    for word in ("one", "tok-", "t"):
        assert client.stdout.readline() + client.stdout.readline() == f"data: {word}\n\n"
        heard.release()
    assert client.wait(60) == 0


def test_the_server_learns_that_a_client_has_left(box, internet):
    def stream(request):
        request.wfile.write(CHUNKED + chunk(b"begun\n"))
        request.rfile.read()
        left.set()

    left = threading.Event()
    internet.https(HOST, stream)
    session = box.session(*SECRET)
    assert session.run(f"curl -sN {URL} >out & until [ -s out ]; do sleep .05; done; kill $!") \
        .returncode == 0
    assert left.wait(20)


def test_a_client_that_half_closes_gets_the_whole_response(box, internet):
    internet.https(HOST, lambda _: "x" * (20 << 20))
    result = python(box, rf"""
tls.sendall(b"GET / HTTP/1.1\r\nHost: {HOST}\r\n\r\n")
socket.socket.shutdown(tls, socket.SHUT_WR)
print(len(replies.read().partition(b"\r\n\r\n")[2]))
""")
    assert int(result.out) == 20 << 20


def test_a_visit_without_a_request_is_no_refusal(box, internet):
    internet.https(HOST)
    script = f"bash -c ': </dev/tcp/{HOST}/443' && curl -sS {URL}"
    result = box.inside(script, *SECRET)
    assert (result.out, result.stderr) == (f"hello from {HOST}", "")


def test_a_websocket(box, internet):
    def talk(request):
        request.wfile.write(b"HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
                            b"\x81" + bytes([len(VALUE)]) + request.headers["Key"].encode())
        while frame := request.rfile.read(10):
            request.wfile.write(b"\x81\x04" + frame[6:])

    server = internet.https(HOST, talk)
    result = python(box, rf"""
tls.sendall(b"GET / HTTP/1.1\r\nHost: {HOST}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            b"Key: " + key + b"\r\n\r\n")
while replies.readline().strip():
    pass
print(replies.read(2 + len(key))[2:] == key)
for word in (b"ping", b"tok-"):
    tls.sendall(b"\x81\x84\0\0\0\0" + word)
    print(replies.read(6)[2:].decode())
""")
    assert result.out.split() == ["True", "ping", "tok-"]
    assert server.requests[0].headers["Key"] == VALUE


def test_gigabytes_stream_both_ways_in_constant_memory(box, internet):
    size, block = (2 << 30) + (1 << 20), bytes(range(256)) * 4096

    def serve(connection):
        with context.wrap_socket(connection, server_side=True) as tls, tls.makefile("rb") as lines:
            upload = lines.readline().startswith(b"PUT")
            while lines.readline().strip():
                pass
            received = sum(len(lines.read(len(block))) for _ in range(size >> 20 if upload else 0))
            assert received == (size if upload else 0)
            blocks = 0 if upload else 256
            tls.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (blocks << 20))
            for _ in range(blocks):
                tls.sendall(block)

    context = internet.https("unused.example").context
    context.load_cert_chain(internet.authority.issue(HOST))
    internet.tcp(HOST, 443, serve)
    session = box.session(*SECRET)
    assert session.run(f"truncate -s {size} big; {CURL} -f -H Expect: -T big {URL}").out == ""
    digest = hashlib.md5(block * 256).hexdigest()
    assert session.run(f"{CURL} {URL} | (sleep 1; md5sum)").out.split()[0] == digest
    peaks = [peak_kib(pid) for pid in machine.processes()
             if "libssl" in Path(f"/proc/{pid}/maps").read_text()]
    assert len(peaks) >= 2 and max(peaks) < 128 * 1024


def test_many_connections_at_once(box, internet):
    together = threading.Barrier(60)
    internet.https(HOST, lambda request: f"{together.wait(100)}\n")
    replies = box.inside(f"{CURL} --cacert $NODE_EXTRA_CA_CERTS -Z --parallel-immediate "
                         f"--parallel-max 60 '{URL}/[1-60]'", *SECRET).out
    assert sorted(map(int, replies.split())) == list(range(60))


@pytest.mark.parametrize("status, head", [
    (400, f"Host: {HOST}\r\nContent-Length: 5\r\nTransfer-Encoding: chunked"),
    (400, f"Host: {HOST}\r\nTransfer-Encoding: chunked\r\nContent-Length: 5"),
    (403, "Host: other.example"),
    (431, f"Host: {HOST}\r\nLong: " + "x" * 65536),
], ids=["length-and-chunked", "chunked-and-length", "other-host", "long"])
def test_an_unclear_request_is_refused(box, internet, status, head):
    server = internet.https(HOST)
    good = f"GET /good HTTP/1.1\r\nHost: {HOST}\r\n\r\n"
    replies = send_raw(box, f"{good}POST / HTTP/1.1\r\n{head}\r\n\r\n0\r\n\r\n{good}")
    assert re.findall(r"HTTP/1.1 (\d+)", replies) == ["200", str(status)]
    assert [request.path for request in server.requests] == ["/good"]


def statuses(box, options, *requests):
    script = "; ".join(f"curl -s --path-as-is -o /dev/null -w '%{{http_code}} ' -X {method} "
                       f"'{URL}{path}'" for method, path in map(str.split, requests))
    return [int(word) for word in box.inside(script, *options).out.split()]


def test_rules_allow_a_host_for_those_requests_alone(box, internet):
    server = internet.https(HOST)
    box.configure({"allow-http": [f"get,HEAD https://{HOST}/docs/**", f" POST  {HOST}/*/issues"]})
    assert statuses(box, [], "GET /docs/a/b?x=/../y", "GET /x/..//%64ocs", "POST /mine/issues",
                    "POST /docs/a", "GET /docs/../admin", "GET /docs/%2e%2e/admin", "GET /docsx",
                    "POST /a/b/issues", "GET /docs/..%2fadmin") == [200] * 3 + [403] * 5 + [400]
    assert [request.path for request in server.requests] == \
        ["/docs/a/b?x=/../y", "/docs", "/mine/issues"]


@pytest.mark.parametrize("also", [SECRET, ["--allow-host", "example.com"]])
def test_rules_narrow_a_host_that_is_allowed_otherwise(box, internet, also):
    internet.https(HOST)
    assert statuses(box, also, "GET /", "DELETE /") == [200, 200]
    assert statuses(box, [*also, "--allow-http", f"GET {HOST}/**"], "GET /", "DELETE /") == \
        [200, 403]


def test_a_refusal_names_the_rule_that_is_needed(box, internet):
    internet.https(HOST)
    script = f"head -c 20M /dev/zero | curl -sS -H Expect: --data-binary @- '{URL}/new?key=x'; " * 2
    result, events = run_with_events(box, script, "--allow-http", f"GET {HOST}/**")
    (rule,) = set(re.findall("--allow-http '(.*)'", result.out))
    assert f"hutch: refused POST {HOST}/new (2 times)" in result.stderr and rule in result.stderr
    assert events == [{"event": "http-refused", "host": HOST, "port": 443, "method": "POST",
                       "path": "/new", "reason": "rule"}] * 2
    assert box.inside(script, "--allow-http", rule).out == f"hello from {HOST}" * 2


@pytest.mark.parametrize("rule, words", [
    (f"{HOST}/x", "METHOD HOST/PATH-GLOB"), (f"GET {HOST}", "/**"),
    ("GET *.example.com/x", "exact"), (f"GET {HOST}/x?a=1", "query"), (f"G3T {HOST}/", "method")])
def test_a_broken_rule_stops_the_launch(box, rule, words):
    box.hutch("--allow-http", rule, "echo", "ran").refused(rule, words)
