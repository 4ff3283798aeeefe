"""--kube with kubectl, sealed and across an expiry."""
import base64
import hashlib
import json
import ssl

import pytest

from harness.box import wait_for
from harness.cloud import JSON, disable_metadata, host_program
from harness.secrecy import places_with
from harness.servers import Authority, Handler

TOKEN = "real-" + "token-" * 5
SEALED = ["--seal", "--kube"]
WHO = "kubectl get --raw /who"
DISCOVERY = {
    "/api": {"versions": ["v1"]}, "/apis": {"groups": []},
    "/api/v1": {"groupVersion": "v1", "resources": [
        {"name": "pods", "singularName": "pod", "namespaced": True, "kind": "Pod",
         "verbs": ["get"]}]},
    "/api/v1/namespaces/default/pods/app": {
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app", "namespace": "default"},
        "spec": {"containers": [{"name": "app"}]}, "status": {"phase": "Running"}}}


def exec_over_websocket(request):
    digest = hashlib.sha1(request.headers["Sec-WebSocket-Key"].encode()
                          + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest()
    request.wfile.write(
        b"HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Protocol: "
        b"v5.channel.k8s.io\r\nSec-WebSocket-Accept: " + base64.b64encode(digest) + b"\r\n\r\n")
    for message in (b"\1ran\n", b'\3{"status": "Success"}'):
        request.wfile.write(b"\x82" + bytes([len(message)]) + message)
    request.wfile.write(b"\x88\x02\x03\xe8")
    request.rfile.read()


def forward_over_spdy(request):
    """Accepts each stream, and echoes data. The empty block of headers is stored, not packed."""
    request.wfile.write(b"HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n"
                        b"X-Stream-Protocol-Version: portforward.k8s.io\r\n\r\n")
    start = b"\x78\x01"
    while head := request.rfile.read(8):
        payload = request.rfile.read(int.from_bytes(head[5:], "big"))
        if head[:4] == b"\x80\x03\x00\x01":
            reply = payload[:4] + start + b"\0\4\0\xfb\xff\0\0\0\0" + b"\0\0\0\xff\xff"
            request.wfile.write(b"\x80\x03\x00\x02" + len(reply).to_bytes(4, "big") + reply)
            start = b""
        elif head[0] < 0x80 and payload:
            request.wfile.write(head + payload)


def answer(request):
    certificate, path = request.connection.getpeercert(), request.path.split("?")[0]
    user = request.headers.get("Authorization", "").replace(f"Bearer {TOKEN}", "token:")
    user += certificate["subject"][0][0][1] if certificate else ""
    upgrade = request.headers["Upgrade"]
    if not user or user.startswith("Bearer"):
        return 401, "{}", JSON
    if path.endswith("/exec") and upgrade == "websocket":
        return exec_over_websocket(request)
    if path.endswith("/portforward") and upgrade == "SPDY/3.1":
        return forward_over_spdy(request)
    if path == "/who":
        return user
    return (200, json.dumps(DISCOVERY[path]), JSON) if path in DISCOVERY else (404, "{}", JSON)


class Cluster:
    """On the host's loopback, as kind has it, with an authority that the machine does not know."""

    def __init__(self, box, internet):
        self.box, self.authority = box, Authority()
        ca = box.write("~/.kube/ca.pem", self.authority.certificate)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.authority.issue("kubernetes"))
        context.load_verify_locations(ca)
        context.verify_mode = ssl.CERT_OPTIONAL
        self.server = internet.serve("127.0.0.1", 6443, Handler, answer, context)

    def configure(self, user, **cluster):
        cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": "ca.pem",
                   "tls-server-name": "kubernetes", **cluster}
        self.box.write("~/.kube/config", {
            "current-context": "dev", "users": [{"name": "dev", "user": user}],
            "contexts": [{"name": "dev", "context": {"cluster": "dev", "user": "dev"}}],
            "clusters": [{"name": "dev", "cluster": cluster}]}, 0o600)


@pytest.fixture
def cluster(box, internet):
    disable_metadata(box)
    return Cluster(box, internet)


def test_a_token_stays_outside_and_a_strangers_is_refused(box, cluster):
    cluster.configure({"token": f"{TOKEN}1"})
    assert places_with(box, TOKEN, *SEALED, first=f"{WHO} >who") == []
    assert box.read("who") == "token:1"
    assert "did not give" in box.inside(f"{WHO} --token {TOKEN}2", *SEALED).stderr
    to_a_pod = """curl -s -H "X-Api-Key: $(kubectl config view --raw -o 'jsonpath={..token}')" \\
                  https://127.0.0.1:6443/api/v1/namespaces/default/pods/app/proxy/"""
    assert "does not send" in box.inside(to_a_pod, *SEALED).out
    mint = "kubectl create --raw /api/v1/namespaces/a/serviceaccounts/b/token -f /dev/null"
    assert "new credential" in box.inside(mint, *SEALED).stderr


def test_the_server_is_checked_as_the_kubeconfig_says(box, cluster):
    cluster.configure({"token": f"{TOKEN}1"}, **{"tls-server-name": "another"})
    assert "not trusted" in box.inside(WHO, *SEALED).stderr and not cluster.server.requests
    cluster.configure({"token": f"{TOKEN}1"}, **{"proxy-url": "http://proxy.example:3128"})
    box.hutch(*SEALED, "true").refused("proxy-url")


def test_a_client_certificate_with_exec_and_port_forward(box, cluster):
    pem = cluster.authority.issue("the-client").read_text()
    box.write("~/.kube/client.pem", pem)
    cluster.configure({"client-certificate": "client.pem", "client-key": "client.pem"})
    session = box.session(*SEALED)
    assert session.run(WHO).out == "the-client"
    assert session.run("kubectl exec app -- true").out == "ran"
    assert session.run("""kubectl port-forward app 8080:80 >forwarding 2>&1 &
        until grep -qs Forwarding forwarding; do kill -0 $! || exit; sleep .05; done
        bash -c 'exec 3<>/dev/tcp/127.0.0.1/8080; echo there >&3; head -1 <&3'""").out == "there"
    assert "must carry" in session.run("curl -s https://127.0.0.1:6443/who").out
    assert "client-key" not in session.run("cat ~/.kube/config").out
    assert places_with(box, pem.splitlines()[1], *SEALED) == []


@pytest.mark.parametrize("options", [SEALED, ["--kube"]], ids=["sealed", "readable"])
@pytest.mark.parametrize("kind", ["token", "certificate"])
def test_kubectl_works_across_an_expiry(box, cluster, options, kind):
    for name in ("first", "second"):
        pem = cluster.authority.issue(name).read_text()
        status = {"token": TOKEN + name} if kind == "token" else \
            {"clientCertificateData": pem, "clientKeyData": pem}
        box.write(f"~/{name}", {"status": {**status, "expirationTimestamp": "UNTIL"}})
    host_program(box, "get-token", """
        if [ -e ~/asked ]; then set second 3600; else set first 4; fi
        touch ~/asked
        sed "s/UNTIL/$(date -u -d "$2 seconds" +%FT%TZ)/" ~/$1""")
    cluster.configure({"exec": {"apiVersion": "client.authentication.k8s.io/v1",
                                "command": "get-token", "interactiveMode": "Never"}})
    session = box.session(*options)
    wait_for(lambda: session.run(WHO).stdout.endswith("second"))
    assert session.end().stderr == ""
