"""Shared by the tests of values that must stay outside."""
import json

# The value comes on standard input and is kept reversed, so the search cannot find itself.
SEARCH = r"""
import os, stat, sys
backwards = sys.stdin.buffer.read()
for folder, folders, names in os.walk("/"):
    if folder == "/":
        folders[:] = set(folders) - {"usr", "opt", "sys", "nix", "gnu", "snap", "srv"}
    if folder == "/proc":
        folders[:], names = filter(str.isdigit, folders), []
    for path in (os.path.join(folder, name) for name in names):
        try:
            if stat.S_ISREG(os.lstat(path).st_mode):
                with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                    if backwards in (file.read(1 << 20) or b"")[::-1]:
                        print(path)
        except OSError:
            pass
print("searched")
"""
# The same for the memory of the other processes: the pages that they have written to.
SEARCH_MEMORY = r"""
import os, re, sys
backwards, STEP = sys.stdin.buffer.read(), 1 << 22

def holds(pid):
    memory, pages = (os.open(f"/proc/{pid}/{name}", os.O_RDONLY) for name in ("mem", "pagemap"))
    areas = r"(?ms)^(\w+)-(\w+) (\S+).*?^Rss: +(\d+)"
    for start, end, mode, kib in re.findall(areas, open(f"/proc/{pid}/smaps").read()):
        at, end, left = int(start, 16) - STEP, int(end, 16), int(kib) // 4
        while "w" in mode and left > 0 and (at := at + STEP) < end:
            size = min(STEP + 4096, end - at)
            try:
                flags = os.pread(pages, size >> 9, at >> 9)[7:STEP >> 9:8]
                left -= (used := len(flags) - flags.count(0))
                if used and backwards in os.pread(memory, size, at)[::-1]:
                    return True
            except OSError:
                pass  # unmapped since

for pid in set(filter(str.isdigit, os.listdir("/proc"))) - {str(os.getpid())}:
    try:
        print(open(f"/proc/{pid}/comm").read().strip(), bool(holds(pid)))
    except OSError:
        pass
"""


def places_with(box, value, *options, first="true", **more):
    """The files and /proc entries inside that hold the value, after the script `first`."""
    script = f'({first}) </dev/null >/tmp/output && /usr/bin/python3 -c "$0"'
    *places, last = box.hutch(*options, "sh", "-c", script, SEARCH, input=value[::-1],
                              **more).out.splitlines()
    assert last == "searched"
    return places


def run_with_events(box, script, *options, **more):
    """Returns the result, and the events of the secret plugin."""
    result = box.run("sh", "-c", 'exec hutch --status-fd 9 "$@" 9>~/events', "-", *options,
                     "sh", "-c", script, **more)
    events = map(json.loads, box.read("~/events").splitlines())
    return result, [event for event in events if event.pop("plugin", None) == "secret"]
