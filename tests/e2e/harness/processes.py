"""The processes below a test, in whatever namespace they are, and what they hold."""
import contextlib
import os
import re
from pathlib import Path

from .machine import checked, libc

PR_SET_CHILD_SUBREAPER = 36


def children(pid):
    found = []
    with contextlib.suppress(OSError):
        for task in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError):
                found += map(int, Path(f"/proc/{pid}/task/{task}/children").read_text().split())
    return found


def family(pid):
    return [pid, *(member for child in children(pid) for member in family(child))]


def field(pid, name, file="status"):
    """The words of one line of a file in /proc, or none if the process has gone."""
    with contextlib.suppress(OSError):
        if match := re.search(rf"^{name}:(.*)", Path(f"/proc/{pid}/{file}").read_text(), re.M):
            return match[1].split()
    return []


def peak_kib(pid):
    return int(field(pid, "VmHWM")[0])


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def init_of(supervisor):
    return next((pid for pid in children(supervisor) if field(pid, "NSpid")[1:][-1:] == ["1"]),
                None)


def service_of(supervisor):
    return next((pid for pid in children(supervisor)
                 if field(pid, "Name") == ["hutch-service"] and field(pid, "VmHWM")), None)


@contextlib.contextmanager
def adopting_orphans():
    checked(libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
    try:
        yield
    finally:
        checked(libc.prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0))


def orphans(box):
    """While orphans are adopted: the living children that the box did not start itself."""
    started = {process.pid for process in box.started}
    return [pid for pid in children(os.getpid())
            if pid not in started and os.waitpid(pid, os.WNOHANG)[0] == 0]
