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
