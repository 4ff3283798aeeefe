"""Moves the calling thread into mount and network namespaces that pass for a fresh machine."""
import contextlib
import ctypes
import os
import re
import subprocess
import tempfile
from pathlib import Path

USER = "tester"
UID = 4242
HOME = Path("/home/tester")
RUNTIME = Path(f"/run/user/{UID}")
PREFIX = Path("/srv/hutch")  # the installed build, read-only
SOURCE = Path("/srv/source")  # the checkout, read-only

CHECKOUT = Path(__file__).resolve().parents[3]
CLONE_FS, CLONE_NEWNS, CLONE_NEWNET = 0x200, 0x20000, 0x40000000
MS_RDONLY, MS_REMOUNT, MS_BIND, MS_REC, MS_PRIVATE = 1, 32, 4096, 16384, 1 << 18

libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def mount(source, target, kind="", flags=0, options=""):
    checked(libc.mount(os.fsencode(source), os.fsencode(target), kind.encode(),
                       ctypes.c_ulong(flags), options.encode()))


def bind(source, target, write=True):
    Path(target).mkdir(parents=True, exist_ok=True)
    mount(source, target, flags=MS_BIND)
    if not write:
        mount("", target, flags=MS_BIND | MS_REMOUNT | MS_RDONLY)


def overlay(folder):
    """Makes a system folder writable for this test alone."""
    store = Path(tempfile.mkdtemp(dir="/srv/disk"))
    (store / "upper").mkdir(mode=0o755)
    (store / "work").mkdir()
    mount("overlay", folder, "overlay",
          options=f"lowerdir={folder},upperdir={store}/upper,workdir={store}/work")


def replace(path, text):
    Path(path).unlink(missing_ok=True)
    Path(path).write_text(text)


def append(path, text):
    with open(path, "a") as file:
        file.write(text)


def furnish(stage, disk):
    mount("", "/", flags=MS_REC | MS_PRIVATE)
    sources = {target: os.open(source, os.O_PATH)
               for target, source in [(PREFIX, stage), (SOURCE, CHECKOUT), ("/srv/disk", disk)]}
    for folder, mode in [("/srv", 755), ("/run", 755), ("/tmp", 1777), ("/dev/shm", 1777)]:
        mount("tmpfs", folder, "tmpfs", options=f"mode={mode}")
    for target, source in sources.items():
        bind(f"/proc/thread-self/fd/{source}", target, write=target == "/srv/disk")
        os.close(source)
    Path("/srv/disk/home").mkdir()
    bind("/srv/disk/home", "/home")
    overlay("/etc")
    append("/etc/passwd", f"{USER}:x:{UID}:{UID}::{HOME}:/bin/bash\n")
    append("/etc/group", f"{USER}:x:{UID}:\n")
    replace("/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n")
    replace("/etc/resolv.conf", "nameserver 127.0.0.1\n")
    for folder in (HOME, RUNTIME):
        folder.parent.mkdir(exist_ok=True)
        folder.mkdir(mode=0o700)
        os.chown(folder, UID, UID)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def processes():
    """The other processes that the test started, as long as they share its network."""
    ours = os.readlink("/proc/thread-self/ns/net")
    for name in os.listdir("/proc"):
        with contextlib.suppress(OSError):
            if re.fullmatch(r"\d+", name) and int(name) != os.getpid() \
                    and os.readlink(f"/proc/{name}/ns/net") == ours:
                yield int(name)


@contextlib.contextmanager
def scratch(stage):
    before = [os.open(f"/proc/thread-self/{name}", os.O_RDONLY)
              for name in ("ns/mnt", "ns/net", "cwd")]
    # Home is on a disk, as overlayfs needs user xattrs, which tmpfs lacks before Linux 6.6.
    disk = tempfile.mkdtemp(prefix="hutch-test-", dir="/var/tmp")
    checked(libc.unshare(CLONE_NEWNS | CLONE_NEWNET))
    try:
        os.umask(0o022)
        furnish(stage, disk)
        yield
    finally:
        for pid in processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, 9)
        # A thread cannot change its mount namespace while it shares a root with another.
        checked(libc.unshare(CLONE_FS))
        checked(libc.setns(before[0], 0))
        checked(libc.setns(before[1], 0))
        os.fchdir(before[2])
        for fd in before:
            os.close(fd)
        subprocess.run(["rm", "-rf", disk])
