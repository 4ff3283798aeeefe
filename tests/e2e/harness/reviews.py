"""What the tests of `hutch review` share."""
import json
import os
import stat
from pathlib import Path

from . import machine

STATE = "~/.local/state/hutch/review"


def review(box, *arguments, **options):
    return box.hutch("review", *arguments, **options)


def change(box, script, *hutch_options):
    """Runs a script that must succeed under --review, and returns its output."""
    return box.inside(f"set -e; {script}", "--review", *hutch_options).out


def pending(box, *arguments, **options):
    """Maps each path to words such as "modified conflict"."""
    listing = json.loads(review(box, "list", "--json", *arguments, **options).out)
    assert listing["version"] == 1
    return {row["path"]: " ".join([row["change"], *(f for f in ("conflict", "held") if row[f])])
            for row in listing["changes"]}


def tree(root):
    """Maps each path below a folder to its mode and its bytes or link text."""
    found = {}
    for folder, folders, files in os.walk(root):
        for name in folders + files:
            path = Path(folder) / name
            mode = path.lstat().st_mode
            content = path.read_bytes() if stat.S_ISREG(mode) else \
                os.readlink(path) if stat.S_ISLNK(mode) else None
            found[str(path.relative_to(root))] = (oct(mode), content)
    return found


def rows(box, *arguments):
    """The four columns of each line of `list`."""
    return [line.split(None, 3) for line in review(box, "list", *arguments).out.splitlines()]


def both(box, inside, outside, when, **options):
    """Runs a script under --review, and one on the host "during" that run or "after" it."""
    session = box.session("--review", **options)
    session.run(f"set -e; {inside}").out
    if when == "during":
        box.outside(f"set -e; {outside}", **options).out
    session.end()
    if when == "after":
        box.outside(f"set -e; {outside}", **options).out


def git(box, words, **options):
    return box.outside(f"git {words}", **options).out


def healthy(box, **options):
    """Asserts that git finds nothing wrong, and returns the short status."""
    return git(box, "fsck --no-dangling >&2 && git status --short", **options)


def use_new_git(box, refs="files"):
    """Gives both sides the git of contrib/checks/review, and new repositories that ref format."""
    machine.overlay("/opt")
    machine.bind(machine.SOURCE / "build/git", "/opt/git", write=False)
    box.link("/opt/bin/git", "/opt/git/bin/git")
    box.env |= {"PATH": f"/opt/bin:{box.env['PATH']}", "GIT_DEFAULT_REF_FORMAT": refs}
