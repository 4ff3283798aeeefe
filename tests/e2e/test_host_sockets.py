"""The host's sockets under system folders, and --nix."""
import os
import re
import socket
from pathlib import Path

import pytest

from harness import machine
from harness.box import wait_for
from harness.probes import python

NIX, GUIX = "/nix/var/nix/daemon-socket/socket", "/var/guix/daemon-socket/socket"

TRY = """
import socket, sys
with socket.socket(socket.AF_UNIX, int(sys.argv[2])) as peer:
    print("closed" if peer.connect_ex(sys.argv[1]) else "open")
"""


def probe(path, kind=socket.SOCK_STREAM):
    return python(TRY, path, int(kind))


@pytest.fixture
def listen(box):
    """Makes a socket that anyone may use."""
    made = []

    def listen(path, kind=socket.SOCK_STREAM):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).unlink(missing_ok=True)
        made.append(socket.socket(socket.AF_UNIX, kind))
        made[-1].bind(str(path))
        os.chmod(path, 0o666)
        if kind == socket.SOCK_STREAM:
            made[-1].listen()
        assert box.run(*probe(path, kind)).out == "open"
    machine.overlay("/opt")
    yield listen
    for each in made:
        each.close()


@pytest.fixture
def stores(box):
    """Moves the test into a root that has /nix, /gnu and /var/guix of its own."""
    root = Path("/srv/root")
    root.mkdir()
    machine.mount("tmpfs", root, "tmpfs", options="mode=755")
    for name in "/usr", "/etc", "/opt", "/dev", "/proc", "/sys", "/run", "/tmp", "/home", \
            machine.PREFIX, "/srv/disk":
        (target := Path(f"{root}{name}")).mkdir(parents=True)
        machine.mount(name, target, flags=machine.MS_BIND | machine.MS_REC)
    for entry in Path("/").iterdir():
        if entry.is_symlink():
            (root / entry.name).symlink_to(entry.readlink())
    os.chdir(root)
    machine.checked(machine.libc.pivot_root(b".", b"."))
    machine.checked(machine.libc.umount2(b".", 2))
    for store, profiles in ("/nix/store", "/nix/var/nix/profiles"), \
            ("/gnu/store", "/var/guix/profiles"):
        box.write(f"{store}/abc-tool/bin/tool", "#!/bin/sh\necho ran\n", 0o755)
        box.link(f"{profiles}/default", f"{store}/abc-tool")


@pytest.mark.parametrize("options", [[], ["--lockdown"]])
def test_the_stores_are_readable_and_their_daemons_closed(box, stores, listen, options):
    for path in NIX, GUIX, "/nix/var/nix/gc-socket/socket":
        listen(path)
        assert box.hutch(*options, *probe(path)).out == "closed"
    script = "/nix/var/nix/profiles/default/bin/tool && /var/guix/profiles/default/bin/tool"
    assert box.inside(script, *options).out == "ran\nran"


def test_nix_opens_the_daemons_and_says_what_that_means(box, stores, listen):
    box.hutch("--nix", "true").refused(NIX, "start the daemon")
    box.write("~/.config/nix/nix.conf",
              "access-tokens = github.com=SECRET\r\nexperimental-features = flakes\r\n")
    for path in GUIX, NIX:
        listen(path)
        result = box.hutch("--nix", *probe(path))
        assert result.out == "open" and "any host" in result.stderr
    assert box.inside('echo "$NIX_REMOTE $NIX_CONFIG"', "--nix").out == \
        "daemon experimental-features = flakes"
    box.write(".hutch.json", {"nix": True})
    assert box.hutch(*probe(NIX)).out == "closed"


@pytest.mark.parametrize("path, kind", [
    ("/opt/app/run/a b.sock", socket.SOCK_STREAM), ("/etc/app.sock", socket.SOCK_STREAM),
    ("/opt/log", socket.SOCK_DGRAM), ("/srv/app/socket", socket.SOCK_STREAM)])
def test_a_socket_under_a_system_folder_is_closed(box, listen, path, kind):
    box.link("/srv/app", box.mkdir("/opt/linked"))
    listen(path, kind)
    for options in [], ["--lockdown"], ["--network"]:
        assert box.hutch(*options, *probe(os.path.realpath(path), kind)).out == "closed"


def test_it_is_closed_on_a_kernel_without_socket_diagnostics(box, listen):
    listen("/opt/a b.sock")
    result = box.run("strace", "-e", "trace=socket", "-e", "inject=socket:error=ENOENT:when=1",
                     "hutch", *probe("/opt/a b.sock"))
    assert result.out == "closed" and re.search("SOCK_DIAG.*INJECTED", result.stderr)


def test_it_is_closed_again_after_its_server_restarts(box, listen):
    listen("/opt/app.sock")
    session = box.session()
    listen("/opt/app.sock")
    wait_for(lambda: session.run("test -S /opt/app.sock").returncode == 1)
    session.end()


def test_a_socket_that_is_mapped_or_in_the_project_stays_open(box, listen):
    project = box.mkdir("/opt/work/app")
    for path, options in [("/opt/app/a.sock", ["--map=/opt/app/a.sock"]),
                          ("/opt/app/run/b.sock", ["--map=/opt/app"]), (project / "c.sock", [])]:
        listen(path)
        assert box.hutch(*options, *probe(path), cwd=project).out == "open"
    assert box.hutch(*probe("/opt/app/a.sock"), cwd=project).out == "closed"
