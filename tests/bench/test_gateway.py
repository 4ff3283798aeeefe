"""The gateway's speed, against nginx in the test's own network."""
import os
import statistics

import pytest

from harness.servers import wait_for_port
from measure import sandbox_runtime

HOST = "example.test"


@pytest.fixture(autouse=True)
def nginx(box, internet):
    address, pem = internet.host(HOST), internet.authority.issue(HOST)
    os.truncate(box.write("/tmp/site/large"), 1 << 30)
    box.write("/tmp/site/small", "x")
    config = box.write("/tmp/nginx.conf", f"""
        daemon off; master_process off; pid /tmp/nginx.pid; events {{}}
        http {{ access_log off; server {{
            listen {address}:80; listen {address}:443 ssl; root /tmp/site;
            ssl_certificate {pem}; ssl_certificate_key {pem}; }} }}""")
    box.start("/usr/sbin/nginx", "-e", "stderr", "-c", config, root=True)
    wait_for_port(address, 443)


@pytest.fixture
def peer(box, internet):
    """It connects to one of the machine's own addresses only if that is listed too."""
    return sandbox_runtime(box, HOST, internet.host(HOST))


def compare(box, figures, label, prefixes, script, rounds):
    """The script prints its rate, which leaves start-up out."""
    box.write("client", script)
    rates = {name: [] for name in ("direct", *prefixes)}
    for _ in range(rounds):
        for name, found in rates.items():
            result = box.run(*prefixes.get(name, []), "sh", "client", env={"KEY": "made-up-value"})
            found.append(float(result.out))
    direct = statistics.median(rates["direct"])
    for name in prefixes:
        rate = statistics.median(rates[name])
        figures.add(f"{label}: {name}, to direct", rate / direct, f"{rate:.3g}/s, {direct:.3g}/s")


def test_download(box, figures, peer):
    compare(box, figures, "HTTPS download", {
        "hutch": ["hutch", "--allow-host", HOST],
        "hutch --secret": ["hutch", "--secret", f"KEY={HOST}"],
        "sandbox-runtime": peer,
    }, f"curl -fsS -o /dev/null -w '%{{speed_download}}' https://{HOST}/large", 7)


def test_new_connections(box, figures, peer):
    compare(box, figures, "new connections", {
        "hutch": ["hutch", "--allow-host", HOST],
        "sandbox-runtime": peer,
    }, f"curl -fsS -H 'Connection: close' -w '%{{stderr}}%{{time_total}} %{{http_code}}\\n' "
       f"'http://{HOST}/small?[1-2000]' 2>&1 >/dev/null "
       "| awk '{ s += $1; n += $2 == 200 } END { print n / s; exit n != 2000 }'", 5)
