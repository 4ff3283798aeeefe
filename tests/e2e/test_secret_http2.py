"""HTTP/2 and gRPC through an intercepted host."""
import hashlib

import pytest

from harness import http2

VALUE = "tok-" + "MadeUpForTests-" * 2
HOST = "api.example.com"
URL = f"https://{HOST}"
SECRET = ["--secret", f"KEY={HOST}"]
CURL = 'curl -sS -H "Key: $KEY"'


@pytest.fixture(autouse=True)
def key(box):
    box.env["KEY"] = VALUE


def echo(request):
    key = request.headers["key"]
    return {"echo": key}, key.encode() + request.body, {"last": key}


def test_values_go_out_and_placeholders_come_back(box, internet):
    server = http2.serve(internet, HOST, echo)
    held, reply = box.inside(f"echo $KEY; {CURL} -i -d body {URL}", *SECRET).stdout.split("\n", 1)
    assert reply.startswith("HTTP/2 200") and reply.count(held) >= 2 and VALUE not in reply
    assert (server.requests[0].headers["key"], server.requests[0].body) == (VALUE, b"body")


def test_streams_share_a_connection_and_pass_their_windows(box, internet):
    server = http2.serve(internet, HOST, lambda request: ({}, bytes(request.body), {}))
    content = bytes(range(256)) * 3000
    box.write("big", content)
    sums = box.inside(f"{CURL} -Z --data-binary @big '{URL}/[1-6]' -o 'got#1' && md5sum got*",
                      *SECRET).out.split()[::2]
    assert sums == [hashlib.md5(content).hexdigest()] * 6 and server.connections == 1


def test_rules_and_limits_hold_and_a_refusal_spares_the_connection(box, internet):
    server = http2.serve(internet, HOST, lambda _: ({}, b"", {}))
    box.write("long", "".join(f"Long{i}: {'x' * 4}\n" for i in range(1700)))
    each = "-s -o /dev/null -w '%{http_code} %{http_version} %{num_connects}\\n'"
    requests = [f"{URL}/docs/a", f"-d x {URL}/docs/a", f"--path-as-is {URL}/docs/../admin",
                f"-H 'Host: other.example' {URL}/docs/a", f"-H @long {URL}/docs/a", f"{URL}/docs/b"]
    result = box.inside("curl " + " --next ".join(f"{each} {request}" for request in requests),
                        "--allow-http", f"GET {HOST}/docs/**")
    assert result.out.splitlines() == [
        "200 2 1", "403 2 0", "403 2 0", "403 2 0", "431 2 0", "200 2 0"]
    assert [request.headers[":path"] for request in server.requests] == ["/docs/a", "/docs/b"]


def test_the_two_sides_may_speak_different_versions(box, internet):
    internet.https(HOST, lambda request: request.headers["Key"])
    program = f"""
import h2.connection, os, socket, ssl
context = ssl.create_default_context()
context.set_alpn_protocols(["h2"])
tls = context.wrap_socket(socket.create_connection(("{HOST}", 443)), server_hostname="{HOST}")
client, ended = h2.connection.H2Connection(), 0
client.initiate_connection()
for stream in (1, 3):
    client.send_headers(stream, [(":method", "POST"), (":scheme", "https"), (":path", "/"),
                                 (":authority", "{HOST}"), ("key", os.environ["KEY"])])
    client.send_data(stream, b"body", end_stream=True)
while ended < 2:
    tls.sendall(client.data_to_send())
    for event in client.receive_data(tls.recv(9999) or exit(1)):
        ended += isinstance(event, h2.events.StreamEnded)
        if isinstance(event, h2.events.DataReceived) and event.data:
            print(event.data.decode() == os.environ["KEY"])
"""
    assert box.hutch(*SECRET, "/usr/bin/python3", "-c", program).out.split() == ["True"] * 2


def test_grpc_streams_both_ways_and_hears_of_a_refusal(box, internet):
    http2.serve_grpc(box, internet, HOST, box.write("~/key", VALUE))
    client = box.start("hutch", *SECRET, "--allow-http", f"POST {HOST}/Talk/Chat",
                       "/usr/bin/python3", "-c", http2.GRPC_CLIENT, HOST)
    echoed = http2.grpc_call(client)
    assert echoed.startswith("Bearer ") and VALUE not in echoed
    assert http2.grpc_call(client, "/Talk/Other").startswith("PERMISSION_DENIED hutch: refused")
    assert http2.grpc_call(client) == echoed
