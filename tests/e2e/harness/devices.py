"""A /dev of the scratch machine's own, so that a test decides what is there and who may use it."""
import os
import stat
from pathlib import Path

from . import machine

MS_MOVE = 8192
USUAL = {"null": (1, 3), "zero": (1, 5), "full": (1, 7), "random": (1, 8), "urandom": (1, 9),
         "tty": (5, 0), "ptmx": (5, 2)}


def node(path, major=1, minor=9, mode=0o666):
    Path(path).parent.mkdir(exist_ok=True)
    os.mknod(path, stat.S_IFCHR, os.makedev(major, minor))
    os.chmod(path, mode)


def own_devices():
    dev = Path("/srv/dev")
    dev.mkdir()
    machine.mount("tmpfs", dev, "tmpfs", options="mode=755")
    for name, numbers in USUAL.items():
        node(dev / name, *numbers)
    for name in ("pts", "shm"):
        machine.bind(f"/dev/{name}", dev / name)
    (dev / "fd").symlink_to("/proc/self/fd")
    machine.mount(dev, "/dev", flags=MS_MOVE)
