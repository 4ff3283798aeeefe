"""--forward-port and --publish-port, with real servers on either side."""
import glob
import shutil
import socket

import pytest

from harness.box import wait_for

DEV_SERVER = """
import asyncio, http, sys, websockets.legacy.server as websockets

async def page(path, headers):
    return None if path == "/socket" else (http.HTTPStatus.OK, [], b"the page")

async def echo(client):
    async for message in client:
        await client.send(message.upper())

async def main():
    async with websockets.serve(echo, sys.argv[1], int(sys.argv[2]), process_request=page):
        print("ready", flush=True)
        await asyncio.Future()

asyncio.run(main())
"""
BROWSER = """
import asyncio, sys, websockets

async def main():
    async with websockets.connect(sys.argv[1]) as server:
        for message in ("reload", "x" * 500000):
            await server.send(message)
            assert await server.recv() == message.upper()
    print("echoed")

asyncio.run(main())
"""


def dev_server(box, address, port, *options):
    process = box.start("hutch", *options, "python3", "-c", DEV_SERVER, address, port)
    assert process.stdout.readline() == "ready\n", process.stderr.read()
    return process


def fetch(box, where):
    return box.run("curl", "-sS", f"http://{where}/")


@pytest.mark.parametrize("address", ["127.0.0.1", "::1", "0.0.0.0"])
def test_a_dev_server_loads_from_outside(box, address):
    dev_server(box, address, 5173, "--publish-port", "5173")
    for host in ("localhost", "127.0.0.1", "[::1]"):
        assert fetch(box, f"{host}:5173").out == "the page"
    assert box.run("python3", "-c", BROWSER, "ws://localhost:5173/socket").out == "echoed"


def test_a_port_is_published_on_loopback_only_and_until_the_end(box, internet):
    public = internet.host("this-machine.test")
    server = dev_server(box, "0.0.0.0", 3000, "--publish-port", "3000:8080")
    assert fetch(box, "localhost:8080").out == "the page"
    assert fetch(box, "localhost:3000").returncode == fetch(box, f"{public}:8080").returncode == 7
    server.terminate()
    server.wait()
    assert fetch(box, "localhost:8080").returncode == 7
    dev_server(box, "0.0.0.0", 3000, "--publish-port", "3000:8080")
    assert fetch(box, "localhost:8080").out == "the page"


def test_nothing_is_published_unasked(box):
    dev_server(box, "0.0.0.0", 5173)
    assert fetch(box, "localhost:5173").returncode == 7


def test_a_busy_port_of_the_host_stops_the_launch(box):
    with socket.create_server(("127.0.0.1", 5173)):
        box.inside("echo ran", "--publish-port", "5173").refused("5173")


def test_a_saved_port_gives_way_and_a_typed_one_does_not(box):
    box.configure({"publish-port": [5173]})
    note = "hutch: the host's port 5173 is taken"
    with socket.create_server(("127.0.0.1", 5173)):
        result = box.inside("echo ran")
        assert result.out == "ran" and result.stderr.startswith(note)
        box.inside("echo ran", "--publish-port", "5173").refused("5173", "in use")
    runs = [box.start("hutch", "sh", "-c", "echo ran; cat") for _ in range(3)]
    assert [run.stdout.readline() for run in runs] == ["ran\n"] * 3
    socket.create_connection(("127.0.0.1", 5173)).close()
    assert sorted(note in run.communicate()[1] for run in runs) == [False, True, True]


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_one_port_of_the_host_comes_in(box, internet, address):
    internet.http(address, lambda request: "first", 6000)
    internet.http(address, lambda request: "second", 6001)
    script = "for port in 6000 6001 7000; do curl -s localhost:$port || printf none; echo; done"
    assert box.outside(script).out.split() == ["first", "second", "none"]
    assert box.inside(script).out.split() == ["none", "none", "none"]
    assert box.inside(script, "--forward-port", "6000").out.split() == ["first", "none", "none"]
    assert box.inside(script, "--forward-port", "6001:7000", "--no-network").out.split() \
        == ["none", "none", "second"]


def test_ports_in_a_policy_may_be_numbers(box):
    box.configure({"forward-port": [5432, "6379:7000"], "publish-port": 3000})
    ports = [(port["kind"], port["host"], port["inside"]) for port in box.plan("true")["ports"]
             if port["by"] != "toolchains"]
    assert sorted(ports) == [("forward", 5432, 5432), ("forward", 6379, 7000),
                             ("publish", 3000, 3000)]


def test_an_untrusted_project_opens_no_port(box):
    box.write(".hutch.json", {"forward-port": 5432, "publish-port": 3000, "open-urls": True})
    assert "ports" not in box.plan("true")["plugins"]


@pytest.mark.parametrize("value", ["0", "65536", "http", "80:", ":80", "1:2:3", "-1", "0.0.0.0:80"])
def test_a_bad_port_is_refused(box, value):
    for option in ("--forward-port", "--publish-port"):
        box.inside("echo ran", f"{option}={value}").refused(option, value, "65535")


def test_a_server_inside_shares_its_port_number_with_an_allowed_host(box, internet):
    internet.http("service.test", port=8000)
    box.write("index.html", "local")
    session = box.session("--allow-host", "service.test:8000")
    assert session.run("curl -sS service.test:8000").out == "hello from service.test:8000"
    wildcard = session.run("python3 -c 'import socket; socket.create_server((\"\", 8000))'")
    assert "Address already in use" in wildcard.stdout
    session.run("python3 -m http.server --bind 127.0.0.1 8000 >/dev/null 2>&1 &")
    wait_for(lambda: session.run("curl -s localhost:8000").stdout == "local")
    assert session.run("curl -sS service.test:8000").out == "hello from service.test:8000"


def test_psql_reaches_postgresql_by_a_forward_and_by_name(box, internet):
    folder = (shutil.which("initdb", path="/usr/bin")
              or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"))).removesuffix("/initdb")
    data = box.path("~/database")
    box.run(f"{folder}/initdb", "--no-sync", "--auth=trust", data, timeout=300).out
    box.write(data / "pg_hba.conf", "host all all all trust\n")
    server = box.start(f"{folder}/postgres", "-D", data, "-k", "", "-F",
                       "-h", "127.0.0.1," + internet.host("db.test"))

    def query(host):
        return ["psql", "-h", host, "-At", "-c", "select 6 * 7", "postgres"]
    try:
        wait_for(lambda: box.run(*query("localhost")).stdout == "42\n", 120)
        assert box.hutch("--forward-port", "5432", *query("localhost")).out == "42"
        assert box.hutch("--allow-host", "db.test:5432", *query("db.test")).out == "42"
        assert "refused" in box.hutch(*query("localhost")).stderr
        assert "refused" in box.hutch("--allow-host", "db.test", *query("db.test")).stderr
    finally:
        # A killed server leaves its System V memory behind.
        server.terminate()
        server.wait(120)
