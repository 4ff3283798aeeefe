"""What --seal costs, against servers in the test's own network."""
import re
import statistics
import sys
import time
from pathlib import Path

import pytest

from harness import machine
from harness.sealing import HOST, describe
from harness.servers import wait_for_port
from measure import race

sys.path.append(str(Path(__file__).parents[1] / "agents"))
import real  # noqa: E402

GIB = 1 << 30
CURL = 'curl -fsS -H "Authorization: Bearer $KEY"'
EVENTS = f"""
import http.client, os, statistics, time
connection, times = http.client.HTTPSConnection("{HOST}"), []
for _ in range(300):
    start = time.perf_counter()
    connection.request("GET", "/", headers={{"Authorization": "Bearer " + os.environ["KEY"]}})
    reply = connection.getresponse()
    reply.readline()
    times.append(time.perf_counter() - start)
    reply.read()
print(statistics.median(times))
"""


@pytest.fixture
def sealed(box):
    box.env["KEY"] = "made-up-" * 5
    describe(box, {"variable": "KEY"})


@pytest.mark.parametrize("version", ["http1.1", "http2"])
def test_download(box, internet, figures, sealed, version):
    address, pem = internet.host(HOST), internet.authority.issue(HOST)
    box.outside(f"mkdir /tmp/site && truncate -s {GIB} /tmp/site/large")
    config = box.write("/tmp/nginx.conf", f"""
        daemon off; master_process off; pid /tmp/nginx.pid; events {{}}
        http {{ access_log off; server {{ listen {address}:443 ssl http2; root /tmp/site;
            ssl_protocols TLSv1.3; ssl_certificate {pem}; ssl_certificate_key {pem}; }} }}""")
    box.start("/usr/sbin/nginx", "-e", "stderr", "-c", config, root=True)
    wait_for_port(address, 443)
    script = f"{CURL} --{version} -o /dev/null -w '%{{speed_download}}' https://{HOST}/large"
    rounds = [(float(box.outside(script).out), float(box.inside(script).out)) for _ in range(5)]
    direct, inside = map(statistics.median, zip(*rounds))
    figures.add(f"sealed download, {version}, to direct", inside / direct,
                f"{inside:.3g}/s, {direct:.3g}/s")


def test_first_event(box, internet, figures, sealed):
    def stream(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 20\r\n\r\ndata: one\n")
        time.sleep(0.005)
        request.wfile.write(b"data: two\n")

    internet.https(HOST, stream)
    direct, inside = (float(box.run(*launcher, "/usr/bin/python3", "-c", EVENTS).out)
                      for launcher in ([], ["hutch"]))
    figures.add("first byte of a sealed event stream, ms later than direct",
                1000 * (inside - direct), f"{1000 * direct:.2f} ms direct")


def test_memory_over_an_upload(box, internet, figures, sealed):
    def swallow(connection):
        with context.wrap_socket(connection, server_side=True) as tls, tls.makefile("rb") as lines:
            head = b"".join(iter(lines.readline, b"\r\n"))
            left = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
            while left:
                left -= len(lines.read(min(left, 1 << 20)))
            tls.sendall(b"HTTP/1.1 204 Done\r\n\r\n")

    def peak_after(size):
        upload = f"truncate -s {size} big; {CURL} -H Expect: -T big https://{HOST}"
        assert session.run(upload).out == ""
        return sum(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for pid in machine.processes()
                   if "hutch" in (status := Path(f"/proc/{pid}/status").read_text()).split()[1])

    context = internet.https("unused.example").context
    context.load_cert_chain(internet.authority.issue(HOST))
    internet.tcp(HOST, 443, swallow)
    session = box.session()
    small, large = peak_after(GIB // 64), peak_after(5 * GIB)
    figures.add("peak memory after a sealed upload of 5 GiB, to one of 16 MiB", large / small,
                f"{large} KiB")


def test_a_turn_of_claude(box, internet, figures):
    agent = real.Claude(box, internet)
    turn = [agent.name, *agent.unattended]
    times = race(box, {"outside": turn, "sealed": ["hutch", "--seal", *turn]}, 41, input="")
    figures.add("a turn of claude -p under --seal, to outside", times["sealed"] / times["outside"],
                f"{times['outside']:.2f} s outside")
