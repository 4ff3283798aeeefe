"""What the tests of the guard share."""
import json
import os

from .git import make_repository

PLANT = "mkdir -p $(dirname {0}); echo planted >{0}; echo tried"
AGENT_FILES = [".claude/settings.json", ".claude/skills/a/SKILL.md", ".mcp.json"]


def make_branches(box):
    """A repository on `main`. In it, and in `other` after it, each agent file holds that name."""
    make_repository(box)
    for branch in "main", "other":
        for name in AGENT_FILES:
            box.write(name, branch + "\n")
        box.outside(f"git checkout -qB {branch}; git add -A; git commit -qm {branch}").out
    box.outside("git switch -q main").out


def status(box):
    return box.outside("git status --short").out


def rows(box):
    """The guard's pending rows in the held store, oldest first, each with its folder."""
    files = sorted(box.path("~/.local/state/hutch/held").glob("*/*/row.json"),
                   key=lambda file: file.parent.name.split("-")[1])
    found = [{**json.loads(file.read_text()), "folder": file.parent} for file in files]
    return [row for row in found if row["owner"] == "guard" and row["verdict"] == "pending"]


def held(box):
    """Maps each path that waits for the user to its kind."""
    return {os.path.relpath(row["path"], box.project): row["kind"] for row in rows(box)}


def saved(box, name):
    """The texts of a file that were withheld."""
    return [(row["folder"] / "content").read_text() for row in rows(box)
            if row["path"] == str(box.path(name)) and row["kind"] == "withheld"]
