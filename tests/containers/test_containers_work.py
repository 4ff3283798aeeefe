"""The tools that people use with Docker, against the engine inside."""
from harness import containers, git, machine, probes

COMPOSE = """
services:
  db:
    image: postgres
    container_name: db
    volumes: [data:/data]
    healthcheck: {test: pg_isready -h db -U postgres, interval: 300ms, retries: 400}
  web:
    build: .
    ports: ["80:8080"]
    depends_on: {db: {condition: service_healthy}}
volumes: {data: {}}
"""
WEB = """FROM postgres
RUN --mount=type=cache,target=/cache mkdir -p /www/cgi-bin
COPY visit /www/cgi-bin/
USER postgres
CMD ["httpd", "-f", "-p", "8080", "-h", "/www"]
"""
VISIT = """#!/bin/sh
echo
psql -h db -U postgres -qtA -c 'create table if not exists visits (n serial)' \\
    -c 'insert into visits default values returning n' 2>/dev/null
"""
FETCH = "curl -fsS --retry 20 --retry-all-errors --retry-delay 1 localhost/cgi-bin/visit"
TESTCONTAINERS = """
const { GenericContainer } = require("testcontainers");
new GenericContainer("busybox").withExposedPorts(80)
  .withCopyContentToContainer([{ content: "served", target: "/tmp/index.html" }])
  .withCommand(["httpd", "-f", "-h", "/tmp"]).start()
  .then(web => fetch(`http://${web.getHost()}:${web.getMappedPort(80)}`))
  .then(reply => reply.text()).then(text => { console.log(text); process.exit(0); });
"""
UDP_SERVER = """#include <netinet/in.h>
int main(void) {
    struct sockaddr_in at = {AF_INET, htons(7)};
    socklen_t size = sizeof at;
    char bytes[16];
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    bind(fd, (void *)&at, size);
    int count = recvfrom(fd, bytes, sizeof bytes, 0, (void *)&at, &size);
    sendto(fd, bytes, count, 0, (void *)&at, size);
}"""
UDP_CLIENT = """import select, socket
peer = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for _ in range(300):
    peer.sendto(b"ping", ("127.0.0.1", 7007))
    if select.select([peer], [], [], 0.2)[0]:
        exit(print(peer.recv(16).decode()))
"""


def test_a_compose_project_passes_its_tests_and_its_volume_lasts(host, hub):
    git.make_repository(host)
    for name, text in {"compose.yaml": COMPOSE, "Dockerfile": WEB, "visit": VISIT}.items():
        host.write(name, text, 0o755)
    script = f"""set -e; docker compose up --wait --quiet-pull >&2; {FETCH}; {FETCH}
        docker compose exec -T db stat -c %u /data/PG_VERSION
        docker compose exec -T db psql -qh db -U postgres -c checkpoint"""
    first = host.inside(script, "--containers", timeout=600)
    assert first.out.split() == ["1", "2", "999"]
    assert first.stderr.count("hutch:") == 1 and "2 running containers ended" in first.stderr

    # Nothing was taken down, and the name "db" is free again. The port also reaches the host.
    session = host.session("--containers", "--publish-port", "80:8080")
    assert session.run("docker ps -aq").out == ""
    session.run(f"docker compose up --wait --pull never && {FETCH}").out
    assert int(host.run("curl", "-fsS", "localhost:8080/cgi-bin/visit").out) > 3
    session.end()


def test_run_has_streams_statuses_ports_and_the_usual_options(host, internet, hub):
    internet.http("127.0.0.1", port=5432)
    git.make_repository(host)
    session = host.session("--containers", "--forward-port", "5432")
    piped = session.run("seq 200000 | docker run -qi --rm --init busybox sh -c 'tail -n 1; exit 3'")
    assert (piped.returncode, piped.stdout) == (3, "200000\n")
    assert session.run("docker run --rm --add-host host.docker.internal:host-gateway busybox "
                       "sh -c 'wget -qO - host.docker.internal:5432'").out.startswith("hello")
    taken = session.run("docker run --rm -p 5432:80 busybox true")
    assert taken.returncode == 125 and "address already in use" in taken.stdout
    host.write("client.py", UDP_CLIENT)
    probes.compile_c(host, "server", UDP_SERVER, "-static")
    session.run("docker run -d -p 127.0.0.1:7007:7/udp -v $PWD:/work:ro busybox /work/server").out
    assert session.run("/usr/bin/python3 client.py").out == "ping"

    # What projects ask of an engine that has root. Testcontainers for Java has a privileged reaper.
    assert session.run("docker run --rm --privileged --ipc host --pid host --uts host "
                       "--ulimit memlock=-1 busybox sh -c 'ulimit -l'").out \
        == session.run("ulimit -Hl").out
    for uid, volume, target, writes in [(machine.UID, "$PWD", "/work/made", True),
                                        (machine.UID, "data", "/bin/made", False),
                                        (999, "$PWD", "/work/other", False)]:
        result = session.run(f"docker run --rm -u {uid} -v {volume}:/work busybox touch {target}")
        assert result.returncode == 0 if writes else "Permission denied" in result.stdout

    # Git's config is a private file. It comes with the repository, and is no more writable.
    append = "sh -c 'printf \"[user]\\nname = Other\\n\" >>/work/.git/config'"
    assert "Read-only" in session.run(f"docker run --rm -v $PWD:/work:ro busybox {append}").stdout
    session.run(f"docker run --rm -v $PWD:/work busybox {append}").out
    assert "Other" in session.run(
        "docker run --rm -u 999 -v $PWD:/work busybox cat /work/.git/config").out
    assert "hutch-copies" not in session.run(
        "docker run --rm -v $PWD/file:/file busybox cat /proc/mounts").out
    assert git.setting(host, "user.name") == ""
    session.end()
    assert host.path("made").stat().st_uid == machine.UID
    assert git.setting(host, "user.name") == "Other"


def test_testcontainers_and_its_reaper(host, hub):
    machine.bind(containers.TOOLS / "npm/node_modules", host.mkdir("node_modules"), write=False)
    host.write("test.js", TESTCONTAINERS)
    session = host.session("--containers", "--env", "RYUK_CONTAINER_IMAGE=testcontainers/ryuk")
    assert session.run("node test.js").out == "served"
    assert session.run("timeout 120 sh -c 'while docker ps | grep -q httpd; do sleep .2; done'; "
                       "docker images -q testcontainers/ryuk | wc -l; "
                       "docker ps | grep -c httpd; true").out.split() == ["1", "0"]
    session.end()


def test_devcontainer_up_and_exec(host, hub):
    machine.bind(containers.TOOLS / "npm/node_modules", host.mkdir("node_modules"), write=False)
    host.write(".devcontainer/Dockerfile", "FROM busybox\nRUN echo built >/note\n"
               f"RUN echo dev:x:{machine.UID}:{machine.UID}::/tmp:/bin/sh >>/etc/passwd\n")
    host.write(".devcontainer/devcontainer.json", {
        "build": {"dockerfile": "Dockerfile"}, "postCreateCommand": "id -un >made",
        "remoteUser": "dev", "updateRemoteUserUID": False})
    result = host.inside("""PATH=node_modules/.bin:$PATH
        devcontainer up --workspace-folder . >&2 &&
        devcontainer exec --workspace-folder . cat /note made""", "--containers", timeout=600)
    assert result.out.split() == ["built", "dev"]
    assert host.read("made") == "dev\n" and host.path("made").stat().st_uid == machine.UID
