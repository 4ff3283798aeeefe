"""What --vm does before there is a guest. Here a script takes QEMU's place."""
import os
import shutil
import signal
import struct

import pytest

from harness import devices, guests, machine
from harness.terminal import Terminal

GUEST = """#!/usr/bin/python3
import os, re, sys, time
port = int(re.search(r"fd=(\\d+)", " ".join(sys.argv))[1])
print("\\033[2Jlast words", flush=True)
"""


@pytest.fixture
def host(box):
    """A machine with a kernel where the distribution puts it, and no /dev/kvm."""
    package = machine.SOURCE / guests.PACKAGE
    machine.overlay("/usr")
    machine.bind(package / "boot", "/boot", write=False)
    machine.bind(package / "lib/modules", "/usr/lib/modules", write=False)
    devices.own_devices()
    return box


def qemu_does(box, source):
    box.write("~/bin/qemu-system-x86_64", GUEST + source, 0o755)
    box.env["PATH"] = f"{box.home}/bin:{box.env['PATH']}"


def frame(kind, channel=0, value=0, data=b""):
    return struct.pack(">BIIH", kind, channel, value, len(data)) + data


def test_without_kvm_there_is_no_fallback(host):
    host.hutch("--vm", "echo", "ran").refused("/dev/kvm", "No such file", "--vm=emulated")
    devices.node("/dev/kvm", mode=0o660)
    host.hutch("--vm", "echo", "ran").refused("Permission denied", "--vm=emulated")
    assert "/dev/kvm: Permission denied" in host.hutch("doctor").stderr
    os.chmod("/dev/kvm", 0o666)
    assert "--vm" not in host.hutch("doctor").stderr
    targets = [{mount["target"] for mount in host.plan(mode, "true")["mounts"]}
               for mode in ("--vm", "--vm=emulated")]
    assert targets[0] - targets[1] == {"/dev/kvm"}
    assert not host.path("~/.cache/hutch").exists()


def test_a_guest_that_stays_silent_meets_the_deadline(host):
    devices.node("/dev/kvm")
    qemu_does(host, "time.sleep(1000)")
    host.hutch("--vm", "echo", "ran").refused("did not boot", "--vm=emulated", "\\x1b[2Jlast words")


@pytest.mark.parametrize("sent, words", [
    (b"", "ended as it booted"),
    (frame(7), "ended before the command"),
    (frame(7) + frame(7), "broke the rules"),
    (frame(7) + frame(9, value=256), "broke the rules"),
    (frame(7) + frame(8, value=9), "broke the rules"),
    (frame(7) + frame(3, value=1), "broke the rules"),
], ids=["nothing", "no status", "twice", "status", "signal", "credit"])
def test_a_guest_that_breaks_off_or_breaks_the_rules_is_a_failure(host, sent, words):
    qemu_does(host, f"os.write(port, {sent!r})")
    host.hutch("--vm=emulated", "echo", "ran").refused(words)


def test_ctrl_c_ends_the_script_that_called_hutch(host):
    qemu_does(host, f"""os.set_blocking(port, True)
os.write(port, {frame(7) + frame(2, 3, data=b"up")!r})
heard = b""
while {frame(2, 3, data=bytes([3]))!r} not in heard:
    heard += os.read(port, 1 << 16)
os.write(port, {frame(4, 3) + frame(9, value=130)!r})
time.sleep(1000)""")
    terminal = Terminal(host, "bash", "-c", "hutch --vm=emulated sleep 1000; echo went on")
    terminal.expect("up")
    terminal.type("\x03")
    assert terminal.wait() == -signal.SIGINT


def test_what_is_missing_is_named(host):
    host.hutch("--vm=emulate", "true").refused("--vm=emulated")
    host.hutch("--vm=emulated", "--memory", "1M", "true").refused("128M")
    host.hutch("--vm=emulated", "--vm-kernel", "/etc/passwd", "true").refused("no Linux kernel")
    host.write("~/cut", guests.kernel().read_bytes()[:1 << 20])
    host.hutch("--vm=emulated", "--vm-kernel", "~/cut", "true").refused("cut short")
    shutil.copy(guests.kernel(), host.path("vmlinuz"))
    host.hutch("--vm=emulated", "--vm-kernel", "vmlinuz", "true").refused("could have written")
    machine.mount("tmpfs", "/usr/lib/modules", "tmpfs")
    host.hutch("--vm=emulated", "true").refused("no modules")
    machine.mount("tmpfs", "/boot", "tmpfs")
    host.hutch("--vm=emulated", "true").refused("linux-image-amd64", "--vm-kernel")
    os.close(os.open("/boot/vmlinuz-1", os.O_CREAT, 0o600))
    host.hutch("--vm=emulated", "true").refused("may not read", "sudo install")
    assert "may not read" in host.hutch("doctor").stderr
    os.unlink("/usr/bin/qemu-system-x86_64")
    host.hutch("--vm=emulated", "true").refused("install qemu-system-x86")


def test_an_option_that_cannot_cross_stops_the_launch(host):
    devices.node("/dev/nvidiactl")
    devices.node("/dev/nvidia0")
    for option in ("--gpu", "--host-shm", f"--map={host.mkdir('/dev/shm/data')}"):
        assert host.hutch(option, "echo", "ran").out == "ran"
        host.hutch("--vm=emulated", option, "echo", "ran").refused(option.split("=")[-1],
                                                                   "cannot cross")


def test_the_images_last_until_the_kernel_changes(host):
    qemu_does(host, f"os.write(port, {frame(7) + frame(4, 1) + frame(4, 2) + frame(9)!r}); "
                    "time.sleep(1000)")
    kernel, cache = host.write("~/vmlinuz", guests.kernel().read_bytes()), host.path("~/.cache")

    def images():
        host.hutch("--vm=emulated", "--vm-kernel", kernel, "true").out
        return {path: path.stat().st_ino for path in cache.glob("hutch/vm/*")}
    first = images()
    assert len(first) == 2 and images() == first
    for path in first:
        os.utime(path, (0, 0))
    kernel.touch()
    second = images()
    assert len(second) == 2 and not set(first) & set(second)


def test_an_organisation_can_enforce_it(host):
    host.organisation({"enforce": {"vm": True}})
    host.hutch("echo", "ran").refused("/dev/kvm")
    host.hutch("--no-vm", "echo", "ran").refused("/etc/hutch/policy.json")
    host.organisation({"enforce": {"vm": "emulated"}})
    qemu_does(host, "")
    host.hutch("echo", "ran").refused("ended as it booted")
