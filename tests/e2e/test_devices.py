"""--gpu, --kvm, --host-shm, --pictures and --ptrace."""
import os

import pytest

from harness import machine
from harness.devices import node, own_devices

# Reads, writes and asks RNDGETENTCNT: a stand-in node is the kernel's urandom under another name.
USE = """import fcntl, os, sys
for path in sys.argv[1:]:
    fd = os.open(path, os.O_RDWR)
    fcntl.ioctl(fd, 0x80045200, bytes(4))
    print(path, len(os.read(fd, 4)), os.write(fd, b"1234"))
"""


@pytest.fixture
def bare(box):
    """The box with a /dev of its own, which has no real hardware in it."""
    own_devices()
    return box


@pytest.mark.parametrize("option, nodes", [
    ("--kvm", ["/dev/kvm"]),
    ("--gpu", ["/dev/nvidia0", "/dev/nvidia1", "/dev/nvidiactl", "/dev/nvidia-uvm",
               "/dev/nvidia-caps/nvidia-cap1"]),
    ("--gpu", ["/dev/kfd", "/dev/dri/renderD128", "/dev/dri/card0"]),
    ("--gpu", ["/dev/dxg"]),
], ids=["kvm", "nvidia", "amd", "wsl"])
def test_devices_are_absent_without_and_work_with(bare, option, nodes):
    for path in [*nodes, "/dev/video0"]:
        node(path)
    listing = set(bare.inside("find /dev -type c -o -type f").out.split())
    assert "/dev/null" in listing and not listing & set(nodes)
    used = bare.hutch(option, "/usr/bin/python3", "-c", USE, *nodes)
    assert (used.out.splitlines(), used.stderr) == ([f"{path} 4 4" for path in nodes], "")
    added = set(bare.inside("find /dev -type c -o -type f", option).out.split()) - listing
    assert added == set(nodes)


def test_kvm_that_the_user_may_not_open(bare):
    node("/dev/kvm", mode=0o660)
    bare.hutch("--kvm", "true").refused("/dev/kvm", "Permission denied", "group")


def test_gpu_brings_drivers_and_the_choice_of_device(bare):
    node("/dev/dxg")
    bare.write("/srv/drivers/lib/libGL.so", "nix\n")
    os.symlink("/srv/drivers", "/run/opengl-driver")
    machine.overlay("/usr")
    os.makedirs("/usr/lib/wsl/lib")
    machine.mount("tmpfs", "/usr/lib/wsl/lib", "tmpfs")
    bare.write("/usr/lib/wsl/lib/libcuda.so", "wsl\n")
    script = """cat /run/opengl-driver/lib/libGL.so /usr/lib/wsl/lib/libcuda.so
        echo $CUDA_VISIBLE_DEVICES; ls -d /sys/bus /sys/class /sys/dev /sys/devices /sys/module"""
    words = bare.inside(script, "--gpu", env={"CUDA_VISIBLE_DEVICES": "1"}).out.split()
    assert words[:3] == ["nix", "wsl", "1"] and len(words) == 8


def test_gpu_names_the_node_that_cuda_cannot_make_inside(bare):
    node("/dev/nvidiactl")
    result = bare.inside("echo ran", "--gpu")
    assert result.out == "ran" and "nvidia-modprobe" in result.stderr


@pytest.mark.parametrize("name, sought", [
    ("kvm", "/dev/kvm"), ("gpu", "kfd"), ("pictures", "/home/tester/Pictures"),
    ("display", "wayland-0"), ("x11", "DISPLAY"), ("audio", "pulse/native"),
    ("docker", "podman.sock"), ("tailscale", "tailscaled.sock"), ("systemd-user", "/bus"),
    ("ssh", "SSH_AUTH_SOCK"), ("ssh-keys", "/home/tester/.ssh"),
])
def test_what_the_host_lacks_fails_if_typed_and_warns_from_a_file(bare, name, sought):
    bare.inside("echo ran", f"--{name}").refused(f"--{name}", sought)
    bare.configure({name: True})
    result = bare.inside("echo ran")
    assert result.out == "ran" and sought in result.stderr


@pytest.mark.parametrize("name", [
    "audio", "display", "docker", "gpu", "host-shm", "kvm", "pictures", "ptrace", "ssh", "ssh-keys",
    "systemd-user", "tailscale", "x11"])
def test_a_project_may_turn_a_grant_off_but_not_on(bare, name):
    plugin = name.removesuffix("-keys")
    bare.write(".hutch.json", {name: True})
    assert plugin not in bare.plan("true")["plugins"]
    bare.configure({name: True})
    assert plugin in bare.plan("true")["plugins"]
    bare.write(".hutch.json", {name: False})
    assert plugin not in bare.plan("true")["plugins"]


def test_host_shm(box):
    box.write("/dev/shm/from-host", "shared")
    assert box.inside("ls /dev/shm; echo a > /dev/shm/private; echo ran").out == "ran"
    assert box.inside("cat /dev/shm/from-host; echo b > /dev/shm/out", "--host-shm").out == "shared"
    assert sorted(os.listdir("/dev/shm")) == ["from-host", "out"]


def test_pictures_are_read_only(box):
    box.write("~/Pictures/shot.png", "pixels")
    assert box.inside("cat ~/Pictures/shot.png || echo absent").out == "absent"
    script = "cat ~/Pictures/shot.png; touch ~/Pictures/new || echo ' read-only'"
    assert box.inside(script, "--pictures").out == "pixels read-only"
    assert box.inside("touch new && ls", "--pictures", cwd="~/Pictures").out == "new\nshot.png"


@pytest.mark.parametrize("text", [
    '# XDG_PICTURES_DIR="$HOME/no"\nXDG_PICTURES_DIR="$HOME/Mes \\"images\\""\n',
    '\ufeff XDG_PICTURES_DIR="/home/tester/Mes \\"images\\"/" # moved\r\n\r\n',
])
def test_pictures_follow_user_dirs(box, text):
    box.write("~/Pictures/other.png")
    box.write('~/Mes "images"/shot.png', "pixels")
    box.write("~/.config/user-dirs.dirs", text)
    assert box.inside("cat ~/Mes*/shot.png; test ! -e ~/Pictures", "--pictures").out == "pixels"


def test_pictures_never_stand_for_the_home_folder(box):
    box.write("~/.config/user-dirs.dirs", 'XDG_PICTURES_DIR="$HOME/"\n')
    box.hutch("--pictures", "true").refused("home folder")


@pytest.fixture
def leaky(box):
    box.write("leak.c", """#include <stdlib.h>
        int answer(int n) { return malloc(n) != 0; }
        int main(void) { for (int i = 0; i < 9; i++) answer(42); }""")
    return box


@pytest.mark.parametrize("flags, script, sign", [
    ("-g", "gdb -batch -ex 'break answer' -ex run ./leak", "answer (n=42)"),
    ("-g", "strace -e trace=exit_group ./leak", "exit_group(0)"),
    ("-fsanitize=leak", "./leak", "detected memory leaks"),
], ids=["gdb", "strace", "lsan"])
def test_ptrace(leaky, flags, script, sign):
    leaky.run("gcc", flags, "-o", "leak", "leak.c").out
    script = f"{script} 2>&1; echo ran"
    without = leaky.inside(script).out
    assert sign not in without and "ptrace" in without.lower() and without.endswith("ran")
    assert sign in leaky.inside(script, "--ptrace").out
