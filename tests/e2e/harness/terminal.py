"""Drives a command through a real pseudo-terminal."""
import fcntl
import os
import re
import select
import termios
import time

from .machine import UID


def take_terminal(fd):
    return lambda: fcntl.ioctl(fd, termios.TIOCSCTTY, 0)


class Terminal:
    def __init__(self, box, *argv, size=(24, 80), **options):
        self.master, self.slave = os.openpty()
        os.fchown(self.slave, UID, UID)
        self.resize(*size)
        self.output, self.seen = b"", 0
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self.slave)
        self.process = box.start(*argv, preexec_fn=take_terminal(self.slave),
                                 **{**streams, **options})

    def resize(self, rows, columns):
        termios.tcsetwinsize(self.master, (rows, columns))

    def type(self, keys):
        os.write(self.master, os.fsencode(keys))

    def read(self, seconds):
        ready = select.select([self.master], [], [], seconds)[0]
        if ready:
            self.output += os.read(self.master, 1 << 16)
        return bool(ready)

    def expect(self, pattern, seconds=30):
        """Waits for a regular expression in the output that follows the last match."""
        deadline = time.monotonic() + seconds
        while not (match := re.compile(os.fsencode(pattern)).search(self.output, self.seen)):
            assert time.monotonic() < deadline, f"no {pattern!r} in {self.output[self.seen:]!r}"
            self.read(0.05)
        self.seen = match.end()
        return match

    def wait(self, seconds=30):
        """Reads all the output, and returns the exit status."""
        deadline = time.monotonic() + seconds
        while self.process.poll() is None:
            assert time.monotonic() < deadline, f"still running after {self.output[-2000:]!r}"
            self.read(0.02)
        while self.read(0.05):
            pass
        return self.process.returncode

    def __del__(self):
        os.close(self.master)
        os.close(self.slave)
