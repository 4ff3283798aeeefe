"""A disk that hangs for as long as a test wants."""
import contextlib
import ctypes
import os

from .machine import checked, libc

FAN_CLOEXEC, FAN_CLASS_CONTENT, FAN_MARK_ADD, AT_FDCWD = 1, 4, 1, -100
FAN_OPEN_PERM, FAN_EVENT_ON_CHILD = 0x10000, 0x8000000


@contextlib.contextmanager
def slow_to_open(path):
    """Whoever opens the file, or one in the folder, waits until the block ends. Gives a descriptor
    that tells of that."""
    fd = libc.fanotify_init(FAN_CLOEXEC | FAN_CLASS_CONTENT, os.O_RDONLY)
    assert fd >= 0, "the kernel must have fanotify's permission events"
    try:
        events = FAN_OPEN_PERM | (FAN_EVENT_ON_CHILD if path.is_dir() else 0)
        checked(libc.fanotify_mark(fd, FAN_MARK_ADD, ctypes.c_uint64(events), AT_FDCWD,
                                   bytes(path)))
        yield fd
    finally:
        os.close(fd)
