"""--display, --x11, --audio and --systemd-user, against real servers that each test starts."""
import subprocess
from pathlib import Path

import pytest

from harness.box import wait_for
from harness.machine import RUNTIME
from harness.servers import wait_for_port

COOKIE, OTHER_COOKIE = "1" * 32, "2" * 32


def serve(box, socket, *argv, **options):
    log = box.write("~/server.log")
    with open(log, "a") as output:
        server = box.start(*argv, stdout=output, stderr=subprocess.STDOUT, **options)
    wait_for(lambda: Path(socket).is_socket() or server.poll() is not None)
    assert server.poll() is None, log.read_text()


def granted(box, script, option, env=None):
    """The output of a client that works on the host, and inside only with the option."""
    box.write(RUNTIME / "keyring/control")
    wait_for(lambda: box.outside(script, env=env).returncode == 0)
    assert box.inside(f"{script} >&2 || echo absent", env=env).out == "absent"
    return box.inside(f"test ! -e {RUNTIME}/keyring && {script}", option, env=env).out


@pytest.mark.parametrize("name, env", [
    ("wayland-0", {}),
    ("wayland-5", {"WAYLAND_DISPLAY": "wayland-5"}),
    ("wayland-5", {"WAYLAND_DISPLAY": RUNTIME / "wayland-5", "XDG_RUNTIME_DIR": None}),
], ids=["default", "named", "absolute"])
def test_display(box, name, env):
    serve(box, RUNTIME / name, "weston", "--backend=headless-backend.so", "--shell=kiosk-shell.so",
          f"--socket={name}")
    assert "wl_compositor" in granted(box, "wayland-info", "--display", env)


def test_display_never_shows_a_folder(box):
    box.hutch("--display", "true", env={"WAYLAND_DISPLAY": "."}).refused("no Wayland socket")


def start_x(box, number, *options, authority="~/.Xauthority"):
    Path("/tmp/.X11-unix").mkdir(exist_ok=True)
    Path("/tmp/.X11-unix").chmod(0o1777)
    file = box.write(authority, mode=0o600)
    for display, cookie in [(f":{number}", COOKIE), (":71", OTHER_COOKIE),
                            (f"elsewhere/unix:{number}", OTHER_COOKIE)]:
        box.run("xauth", "-f", file, "add", display, ".", cookie).out
    serve(box, f"/tmp/.X11-unix/X{number}", "Xvfb", f":{number}", "-auth", file, "-noreset",
          "-screen", "0", "320x200x24", "-extension", "GLX", *options)


@pytest.mark.parametrize("display", [":7", "unix:7.0"])
def test_x11_gives_one_display_and_its_cookie(box, display):
    start_x(box, 7)
    box.write("/tmp/.X11-unix/X71")
    env = {"DISPLAY": display}
    assert "320x200" in granted(box, f"xdpyinfo -display {display}", "--x11", env)
    listed = box.inside("ls /tmp/.X11-unix; xauth -i -n list; xdpyinfo", "--x11", env=env).out
    assert COOKIE in listed and OTHER_COOKIE not in listed and "X71" not in listed
    assert box.inside("XAUTHORITY=/none xdpyinfo || echo no", "--x11", env=env).out == "no"


def test_x11_as_ssh_forwards_it(box):
    start_x(box, 10, "-listen", "tcp", authority=RUNTIME / "xauth_abc")
    wait_for_port("127.0.0.1", 6010)
    env = {"DISPLAY": "localhost:10.0", "XAUTHORITY": RUNTIME / "xauth_abc"}
    assert "320x200" in granted(box, "xdpyinfo -display localhost:10.0", "--x11", env)


@pytest.mark.parametrize("display", ["far.example:0", ":", ":../..", ":9"])
def test_x11_names_a_display_that_it_cannot_share(box, display):
    box.hutch("--x11", "true", env={"DISPLAY": display}).refused("DISPLAY")


@pytest.mark.parametrize("socket, env", [
    (RUNTIME / "pulse/native", {}),
    ("/tmp/PulseServer", {"PULSE_SERVER": "unix:/tmp/PulseServer"}),
], ids=["default", "moved"])
def test_audio_by_pulseaudio(box, socket, env):
    serve(box, socket, "pulseaudio", "-n", "--exit-idle-time=-1", "--load=module-null-sink",
          f"--load=module-native-protocol-unix socket={socket}")
    script = "head -c 8000 /dev/zero | pacat --latency-msec=20 && pactl list short sinks"
    assert "module-null-sink" in granted(box, script, "--audio", env)


@pytest.mark.parametrize("name, env", [("pipewire-0", {}), ("own", {"PIPEWIRE_REMOTE": "own"})])
def test_audio_by_pipewire(box, name, env):
    serve(box, RUNTIME / name, "pipewire", env={"PIPEWIRE_CORE": name})
    assert "PipeWire:Interface:Core" in granted(box, "pw-dump", "--audio", env)


def test_systemd_user(box):
    """The bus and systemctl are real. The manager is an echo, as a real one needs a cgroup."""
    env = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={RUNTIME}/bus"}
    serve(box, RUNTIME / "bus", "dbus-daemon", "--session", f"--address=unix:path={RUNTIME}/bus")
    box.start("dbus-test-tool", "echo", "--name=org.freedesktop.systemd1", env=env)
    script = "SYSTEMD_OFFLINE=0 systemctl --user reset-failed && busctl --user list --acquired"
    assert "org.freedesktop.systemd1" in granted(box, script, "--systemd-user", env)
    result = box.hutch("--systemd-user", "systemctl", "--user", "reset-failed")
    assert result.out == "" and result.stderr.count("\n") == 1 and "on the host" in result.stderr
