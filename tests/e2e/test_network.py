"""The gateway."""
import os
import socket
import struct

import pytest

from harness import machine
from harness.box import wait_for
from harness.probes import CONNECT, echo, python
from harness.servers import wait_for_port


def connect(box, options, host, port, *words, **keywords):
    return box.hutch(*options, *python(CONNECT, host, port, *words), **keywords)


def test_the_network_is_closed_but_for_allowed_hosts(box, internet):
    internet.https("example.test")
    curl = ["curl", "-sS", "https://example.test"]
    closed = box.hutch(*curl)
    assert closed.returncode == 6
    assert "hutch: blocked example.test (once); allow it with --allow-host example.test" \
        in closed.stderr
    assert "hutch:" not in box.hutch("--quiet", *curl).stderr
    for option in ("--allow-host=example.test", "--network"):
        assert box.hutch(option, *curl).out == "hello from example.test"


def test_no_address_or_host_port_is_reachable_directly(box, internet):
    server, local = internet.tcp("example.test", 80, echo), internet.tcp("127.0.0.1", 80, echo)
    for address in (server.address, local.address):
        assert connect(box, ["--allow-host=example.test"], address, 80).out == "refused"
        assert box.run(*python(CONNECT, address, 80, "x")).out == "echo x"


@pytest.mark.parametrize("name, answer", [
    ("evilexample.test", "no such name"), ("example.test.evil.test", "no such name"),
    ("EXAMPLE.test.", "echo x"), ("deep.sub.example.test", "echo x"),
])
def test_a_rule_covers_the_host_and_its_subdomains(box, internet, name, answer):
    internet.tcp(name.lower().rstrip("."), 80, echo)
    assert connect(box, ["--allow-host=Example.Test."], name, 80, "x").out == answer


def test_a_rule_opens_only_its_ports(box, internet):
    for port in (80, 5432):
        internet.tcp("db.test", port, echo)
    assert connect(box, ["--allow-host=db.test"], "db.test", 5432, "x").out == "refused"
    assert connect(box, ["--allow-host=db.test:5432"], "db.test", 5432, "x").out == "echo x"
    assert connect(box, ["--allow-host=db.test:5432"], "db.test", 80, "x").out == "refused"


@pytest.mark.parametrize("denial", ["bad.example.test", "bad.example.test:80", "203.0.113.1"])
def test_deny_wins(box, internet, denial):
    internet.tcp("bad.example.test", 80, echo)
    allow = ["--allow-host=bad.example.test"]
    assert connect(box, allow, "bad.example.test", 80, "x").out == "echo x"
    denied = connect(box, [*allow, "--deny-host", denial], "bad.example.test", 80, "x")
    assert denied.out in ("refused", "no such name") and "deny-host" in denied.stderr


def test_a_denial_that_cannot_be_enforced_stops_the_launch(box):
    box.hutch("--network", "--deny-host=example.test", "true").refused("deny-host")


@pytest.mark.parametrize("address", ["203.0.113.9", "2001:db8::9"])
def test_an_address_can_be_allowed(box, internet, address):
    internet.tcp(address, 9000, echo)
    rule = f"[{address}]:9000" if ":" in address else f"{address}:9000"
    assert connect(box, ["--allow-host", rule], address, 9000, "x").out == "echo x"


@pytest.mark.parametrize("address", ["127.0.0.2", "10.1.2.3", "100.64.0.1", "fd00::5", "::1"])
def test_a_private_answer_needs_its_own_option(box, internet, address):
    internet.host("inner.test", address)
    internet.tcp("inner.test", 80, echo)
    refused = connect(box, ["--allow-host=inner.test"], "inner.test", 80, "x")
    assert refused.out == "refused" and "--allow-private-host inner.test" in refused.stderr
    assert connect(box, ["--allow-private-host=inner.test"], "inner.test", 80, "x").out == "echo x"


def test_a_link_local_answer_is_always_refused(box, internet):
    internet.host("near.test", "169.254.7.7")
    internet.tcp("near.test", 80, echo)
    refused = connect(box, ["--allow-private-host=near.test"], "near.test", 80, "x")
    assert refused.out == "refused" and "link-local" in refused.stderr
    assert box.run(*python(CONNECT, "near.test", 80, "x")).out == "echo x"


def test_localhost_can_be_allowed_by_port(box, internet):
    internet.tcp("::1", 3000, echo)
    assert connect(box, ["--allow-private-host=localhost:3000"], "localhost", 3000, "x").out \
        == "echo x"


def test_on_443_the_client_must_name_the_host(box, internet):
    internet.https("example.test")
    fronted = ["curl", "-ksS", "--connect-to", "::example.test:", "https://other.test"]
    refused = box.hutch("--allow-host=example.test", *fronted)
    assert refused.returncode != 0 and "--allow-host example.test:443" in refused.stderr
    assert box.hutch("--allow-host=example.test:443", *fronted).out == "hello from other.test"


def test_on_443_the_client_must_speak_tls(box, internet):
    internet.tcp("example.test", 443, echo)
    assert connect(box, ["--allow-host=example.test"], "example.test", 443, "x").out == "refused"
    assert connect(box, ["--allow-host=example.test:443"], "example.test", 443, "x").out == "echo x"


def test_no_query_leaves_the_sandbox(box):
    with socket.socket(type=socket.SOCK_DGRAM) as resolver:
        resolver.bind(("127.0.0.1", 53))
        resolver.setblocking(False)
        script = "getent ahosts data.example.test | head -1; getent hosts data.other.test; true"
        assert box.inside(script, "--allow-host=example.test").out.startswith("198.18.")
        with pytest.raises(BlockingIOError):
            resolver.recv(512)


def test_the_range_can_be_chosen(box):
    options = ["--gateway-range=192.0.2.0/24", "--allow-host=example.test"]
    assert box.hutch(*options, "getent", "ahostsv4", "example.test").out.startswith("192.0.2.")


def test_nodes_fetch_needs_no_setting(box, internet):
    internet.https("example.test")
    script = "fetch('https://example.test').then(r => r.text()).then(console.log)"
    assert box.hutch("--allow-host=example.test", "node", "-e", script,
                     env={"NODE_EXTRA_CA_CERTS": internet.ca_file}).out == "hello from example.test"


def test_a_server_that_speaks_first(box, internet):
    internet.tcp("mail.test", 25, lambda peer: peer.sendall(b"220 ready"))
    script = "import socket; print(socket.create_connection(('mail.test', 25)).recv(99).decode())"
    assert box.hutch("--allow-host=mail.test:25", *python(script)).out == "220 ready"


def test_a_server_on_ipv6_only(box, internet):
    internet.host("six.test", "2001:db8::6")
    internet.tcp("six.test", 80, echo)
    assert connect(box, ["--allow-host=six.test"], "six.test", 80, "x").out == "echo x"


def test_dead_addresses_are_passed_over(box, internet):
    machine.replace("/etc/host.conf", "multi on\n")
    internet.host("many.test", "203.0.113.2")
    # A full queue drops new connections without an answer.
    silent = socket.create_server((internet.host("many.test", "203.0.113.3"), 80), backlog=0)
    filler = socket.create_connection(silent.getsockname())
    internet.host("many.test", "203.0.113.4")
    internet.tcp("many.test", 80, echo)
    with silent, filler:
        assert connect(box, ["--allow-host=many.test"], "many.test", 80, "x").out == "echo x"


def test_a_lookup_that_hangs_holds_up_nothing(box, internet):
    internet.http("quick.test")
    machine.append("/etc/resolv.conf", "options timeout:30 attempts:5\n")
    with socket.socket(type=socket.SOCK_DGRAM) as resolver:
        resolver.bind(("127.0.0.1", 53))
        resolver.settimeout(30)
        session = box.session("--allow-host=test")
        session.run("curl -s http://slow.test >/dev/null 2>&1 &")
        assert b"slow" in resolver.recv(512)
        assert session.run("curl -sS -m 20 http://quick.test").out == "hello from quick.test"
        session.end()


def test_a_reset_arrives_as_a_reset_after_the_data(box, internet):
    def reset(peer):
        peer.recv(1)
        peer.sendall(b"last words")
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    internet.tcp("example.test", 80, reset)
    script = """
import socket
peer = socket.create_connection(("example.test", 80))
peer.send(b"x")
print(peer.recv(99).decode())
try: peer.recv(99)
except ConnectionResetError: print("reset")"""
    assert box.hutch("--allow-host=example.test", *python(script)).out == "last words\nreset"


def test_a_slow_reader_gets_every_byte_and_delays_no_one(box, internet):
    data = os.urandom(32 << 20)
    internet.tcp("big.test", 80, lambda peer: peer.sendall(data))
    internet.tcp("small.test", 80, lambda peer: peer.sendall(b"small"))
    script = """
import socket
slow = socket.create_connection(("big.test", 80)).makefile("rb")
first = slow.read(1)
print(socket.create_connection(("small.test", 80)).recv(9).decode())
open("got", "wb").write(first + slow.read())"""
    assert box.hutch("--allow-host=test", *python(script)).out == "small"
    assert box.path("got").read_bytes() == data


def test_a_byte_after_a_large_stream_arrives_while_the_connection_stays_open(box, internet):
    def serve(peer):
        peer.sendall(bytes(16 << 20))
        peer.recv(1)
        peer.sendall(b"!")
        peer.recv(1)
    internet.tcp("example.test", 80, serve)
    script = """
import socket
peer = socket.create_connection(("example.test", 80), 30)
stream = peer.makefile("rb")
print(len(stream.read(16 << 20)) >> 20)
peer.send(b"?")
print(stream.read(1).decode())"""
    assert box.hutch("--allow-host=example.test", *python(script)).out == "16\n!"


def test_a_connection_that_lasts_is_probed_for_a_vanished_server(box, internet):
    server = internet.tcp("example.test", 80, lambda peer: peer.recv(1))
    session = box.session("--allow-host=example.test")
    session.run("bash -c 'cat </dev/tcp/example.test/80' >/dev/null 2>&1 &")
    wait_for(lambda: "keepalive" in box.run("ss", "-tno", "dst", f"{server.address}:80").out)
    session.end()


def test_what_is_sent_just_before_the_end_arrives(box, internet):
    received = []
    internet.tcp("example.test", 80, lambda peer: received.append(peer.makefile("rb").read()))
    box.hutch("--allow-host=example.test", "bash", "-c", "echo bye >/dev/tcp/example.test/80").out
    assert wait_for(lambda: received) == [b"bye\n"]


def test_the_gateway_recovers_when_descriptors_run_out(box, internet):
    internet.tcp("hold.test", 80, lambda peer: (peer.sendall(b"x"), peer.recv(1)))
    internet.http("example.test")
    session = box.session("--allow-host=test")
    box.run("prlimit", f"--pid={session.process.pid}", "--nofile=80:80").out
    box.write("flood.py", """
import socket
peers, served = [socket.socket() for _ in range(200)], 0
for peer in peers:
    try:
        peer.connect(("hold.test", 80))
        served += peer.recv(1) == b"x"
    except OSError: pass
print(served)""")
    assert 10 < int(session.run("/usr/bin/python3 flood.py").out) < 200
    wait_for(lambda: session.run("curl -s http://example.test").stdout)
    assert "descriptors" in session.end().stderr


def test_refusals_are_summed_up(box):
    result = box.inside("for i in 1 2 3; do curl -s https://a.test; done; true")
    assert result.stderr == "hutch: blocked a.test (3 times); allow it with --allow-host a.test\n"


class TestCorporateProxy:
    @pytest.fixture
    def log(self, box, internet):
        internet.https("example.test")
        box.write("~/proxy.conf", f'Port 3128\nListen 127.0.0.1\nBasicAuth me pass.word\n'
                                  f'LogFile "{box.home}/proxy.log"\n')
        box.start("tinyproxy", "-d", "-c", box.path("~/proxy.conf"))
        wait_for_port("127.0.0.1", 3128)
        return lambda: box.read("~/proxy.log")

    def fetch(self, box, *options, **env):
        env.setdefault("HTTPS_PROXY", "http://me:pass%2Eword@localhost:3128/")
        return box.inside("env | grep -i proxy; curl -sS https://example.test", *options, env=env)

    def test_requests_go_through_it_after_the_rules(self, box, log):
        assert self.fetch(box).returncode == 6
        assert "example.test" not in log()
        assert self.fetch(box, "--allow-host=example.test").out == "hello from example.test"
        assert "CONNECT example.test:443" in log()

    def test_no_proxy_is_honoured(self, box, log):
        result = self.fetch(box, "--allow-host=example.test", NO_PROXY="other.test, .test")
        assert result.out == "hello from example.test" and "example.test" not in log()

    def test_a_wrong_password_is_reported_but_not_shown(self, box, log):
        result = self.fetch(box, "--allow-host=example.test", HTTPS_PROXY="me:oops@localhost:3128")
        assert result.returncode != 0 and "HTTPS_PROXY" in result.stderr
        assert "oops" not in result.stderr
