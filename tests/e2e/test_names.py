"""Names resolve as on the host, for all that is allowed."""
import contextlib
import os
import socket
import socketserver
import struct
import threading

import pytest

from harness import machine
from harness.box import wait_for
from harness.probes import CONNECT, echo, python

A, TXT, SRV, HTTPS = 1, 16, 33, 65
PIDFD_GETFD = 438

SERVE_AND_ASK = """
import socket, sys
with socket.create_server((sys.argv[2], 0), family=socket.AF_INET6 if ":" in sys.argv[2]
                          else socket.AF_INET) as server:
    socket.create_connection((sys.argv[1], server.getsockname()[1])).sendall(b"own")
    print(server.accept()[0].recv(3).decode())
"""
WAIT_FOR_THE_SERVER = """
import socket
lines = socket.create_connection(("db.test", 5432)).makefile()
print(lines.readline(), end="", flush=True)
try:
    lines.readline()
except ConnectionResetError:
    print("reset")
"""


def spell(name):
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


class NameServer:
    """The host's. `records` maps a name and type to a list of data; `asked` has the names."""

    def __init__(self):
        self.records, self.asked = {}, []
        self.servers = [socketserver.UDPServer(("127.0.0.1", 53), self.datagram),
                        socketserver.TCPServer(("127.0.0.1", 53), self.stream)]
        for server in self.servers:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, packet, limit):
        at, labels = 12, []
        while packet[at]:
            labels.append(packet[at + 1:at + 1 + packet[at]].decode())
            at += 1 + packet[at]
        name, (kind,) = ".".join(labels), struct.unpack_from("!H", packet, at + 1)
        self.asked.append(name)
        found = self.records.get((name, kind), [])
        body = b"".join(struct.pack("!HHHIH", 0xc00c, kind, 1, 60, len(data)) + data
                        for data in found)
        flags = 0x8180 | (0 if any(known == name for known, _ in self.records) else 3)
        if at + 5 + len(body) > limit:
            flags, found, body = flags | 0x200, [], b""
        header = packet[:2] + struct.pack("!5H", flags, 1, len(found), 0, 0)
        return header + packet[12:at + 5] + body

    def datagram(self, request, client, _):
        request[1].sendto(self.answer(request[0], 512), client)

    def stream(self, connection, *_):
        file = connection.makefile("rb")
        answer = self.answer(file.read(*struct.unpack("!H", file.read(2))), 65535)
        connection.sendall(struct.pack("!H", len(answer)) + answer)


@pytest.fixture
def zone(box):
    zone = NameServer()
    yield zone
    for server in zone.servers:
        server.shutdown()
        server.server_close()


def save_by_rename(path, text):
    machine.replace(f"{path}.new", text)
    os.rename(f"{path}.new", path)


@pytest.mark.parametrize("options", [[], ["--lockdown"], ["--allow-host=example.test"],
                                     ["--allow-private-host=localhost:3000"]])
def test_the_hosts_names_for_loopback_lead_to_the_sandboxs(box, zone, options):
    machine.append("/etc/hosts", "127.0.0.1\tdev.example.test  Shop # old.test\r\n"
                                 "127.0.1.1 laptop\n::1 six.test\n10.1.2.3 printer\n")
    for name, address in [("app.localhost", "127.0.0.1"), ("a.b.localhost", "::1"),
                          ("dev.example.test", "127.0.0.1"), ("shop", "127.0.0.1"),
                          ("laptop", "127.0.1.1"), ("six.test", "::1")]:
        result = box.hutch(*options, *python(SERVE_AND_ASK, name, address))
        assert (result.out, result.stderr) == ("own", "")
    assert box.inside("getent hosts printer old.test || echo none", *options).out == "none"
    assert zone.asked == []


@pytest.mark.parametrize("name", ["app.localhost", "dev.test"])
def test_only_a_rule_leads_such_a_name_to_the_hosts_loopback(box, internet, name):
    machine.append("/etc/hosts", "127.0.0.1 dev.test\n")
    internet.tcp("127.0.0.1", 3000, echo)
    ask = python(CONNECT, name, 3000, "x")
    assert box.hutch(*ask).out == "refused"
    assert box.hutch(f"--allow-private-host={name}:3000", *ask).out == "echo x"


def test_an_alias_that_the_host_adds_meanwhile_resolves(box):
    session = box.session()
    assert session.run("getent hosts new.test").returncode == 2
    machine.append("/etc/hosts", "127.0.0.1 new.test\n")
    assert session.run("getent hosts new.test").out.split() == ["127.0.0.1", "new.test"]
    session.end()


def test_other_records_are_answered_for_allowed_domains_alone(box, zone):
    for domain in "db.test", "other.test", "secret.db.test":
        zone.records[f"_mongodb._tcp.{domain}", SRV] = [
            struct.pack("!3H", 0, 0, 27017) + spell(f"one.{domain}")]
        zone.records[domain, TXT] = [b"\x0cauthSource=x"]
    zone.records["db.test", HTTPS] = [b"\0\1\0"]
    session = box.session("--allow-host=db.test:27017", "--deny-host=secret.db.test")
    assert session.run("dig +short SRV _mongodb._tcp.DB.test").out == "0 0 27017 one.db.test."
    assert session.run("dig +short TXT db.test").out == '"authSource=x"'
    assert "NXDOMAIN" in session.run("dig TXT absent.db.test").out
    zone.asked.clear()
    for question in ["TXT other.test", "SRV _mongodb._tcp.other.test", "TXT secret.db.test",
                     "A other.test", "TYPE65 db.test", "-c CH -t TXT db.test"]:
        assert session.run(f"dig +short {question}").out == ""
    session.end()
    assert zone.asked == []


def test_a_long_answer_arrives_over_tcp(box, zone):
    zone.records["db.test", TXT] = [bytes([200]) + letter * 200 for letter in (b"a", b"b", b"c")]
    script = """node -e 'dns.resolveTxt("db.test", (error, texts) => console.log(texts.join()))' &&
                dig +short +noedns TXT db.test | grep -v '^;'"""
    expected = box.outside(script).out
    assert "c" * 200 in expected and box.inside(script, "--allow-host=db.test").out == expected


def test_a_short_name_is_tried_in_the_hosts_search_domains(box, internet, zone):
    machine.append("/etc/resolv.conf", "search closed.test empty.test corp.test\n")
    server = internet.tcp("203.0.113.9", 5432, echo)
    for name in "db.closed.test", "db.corp.test":
        zone.records[name, A] = [socket.inet_aton(server.address)]
    rules = ["--allow-host=corp.test:5432", "--allow-host=empty.test:5432"]
    result = box.hutch(*rules, *python(CONNECT, "db", 5432, "x"))
    assert (result.out, result.stderr) == ("echo x", "")
    assert "db.empty.test" in zone.asked and "db.closed.test" not in zone.asked
    zone.asked.clear()
    for options, name in ([], "db"), (rules, "other.test"):
        result = box.hutch(*options, *python(CONNECT, name, 5432))
        assert result.out == "no such name" and f"blocked {name} (once)" in result.stderr
    assert zone.asked == []


@pytest.mark.parametrize("as_link", [False, True])
def test_nothing_changes_when_the_host_joins_a_network(box, internet, as_link):
    internet.http("example.test")
    machine.replace("/etc/nsswitch.conf", "passwd: files\nhosts: files resolve dns\n")
    if as_link:
        os.rename("/etc/resolv.conf", "/etc/resolv.conf.stub")
        os.symlink("resolv.conf.stub", "/etc/resolv.conf")
    files = ["/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"]
    session = box.session("--allow-host=example.test")
    before = session.run(f"cat {' '.join(files)}").out
    for _ in range(2):
        for path in files:
            with open(path) as file:
                save_by_rename(path, file.read().replace("server 127.0.0.1", "server 192.0.2.53"))
        wait_for(lambda: session.run(f"cat {' '.join(files)}").stdout.strip() == before)
        assert session.run("curl -sS example.test").out == "hello from example.test"
    assert "Read-only" in session.run("echo >>/etc/hosts").stdout
    session.end()


def test_a_mapped_hosts_file_wins(box):
    own = box.write("~/hosts", "127.0.0.7 mine.test\n")
    assert box.hutch("--map", f"{own}:/etc/hosts", "cat", "/etc/hosts").out == "127.0.0.7 mine.test"


def test_the_sandboxs_resolver_stays_when_a_map_adds_a_name_to_etc(box):
    os.unlink("/etc/resolv.conf")
    os.symlink("/run/stub-resolv.conf", "/etc/resolv.conf")
    assert box.inside("cat /etc/new /etc/resolv.conf", "--map",
                      f"{box.write('~/new')}:/etc/new").out == "nameserver 127.0.0.1"


def sockets_to(pid, address):
    """Copies of the process's sockets that are connected to that address."""
    process = os.pidfd_open(pid)
    for name in os.listdir(f"/proc/{pid}/fd"):
        with contextlib.suppress(OSError):
            if os.readlink(f"/proc/{pid}/fd/{name}").startswith("socket:"):
                fd = machine.libc.syscall(PIDFD_GETFD, process, int(name), 0)
                with socket.socket(fileno=fd) as copy:
                    if copy.getpeername() == address:
                        yield copy
    os.close(process)


def test_a_server_that_vanishes_from_an_idle_connection_is_noticed(box, internet):
    server = internet.tcp("db.test", 5432, lambda peer: (peer.sendall(b"hello\n"), peer.recv(1)))
    client = box.start("hutch", "--allow-host=db.test:5432", *python(WAIT_FOR_THE_SERVER))
    assert client.stdout.readline() == "hello\n"
    seconds = []
    for upstream in sockets_to(client.pid, (server.address, 5432)):
        idle, interval, probes = (upstream.getsockopt(socket.IPPROTO_TCP, option) for option in (
            socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT))
        seconds.append(idle + interval * probes)
        # The test does not wait that long. This does not turn probing on.
        for option in socket.TCP_KEEPINTVL, socket.TCP_KEEPIDLE:
            upstream.setsockopt(socket.IPPROTO_TCP, option, 1)
    assert len(seconds) == 1 and seconds[0] <= 300 and client.poll() is None
    box.run("ip", "address", "delete", f"{server.address}/32", "dev", "lo", root=True).out
    assert client.communicate(timeout=120)[0] == "reset\n"
