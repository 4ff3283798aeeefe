"""Repositories for the tests of git and the guard."""
import subprocess

from .machine import UID

IDENTITY = """[user]
name = Test User
email = tester@example.com
[init]
defaultBranch = main
"""


def make_repository(box, folder="."):
    """A repository with one commit, of the file `file`. The user gets an identity if need be."""
    if not box.path("~/.gitconfig").exists():
        box.write("~/.gitconfig", IDENTITY)
    box.outside("git init -q && echo one >file && git add file && git commit -qm one",
                cwd=box.mkdir(folder)).out
    return box.path(folder)


def add_submodule(box, name="sub"):
    source = make_repository(box, f"~/sources/{name}")
    box.outside(f"git -c protocol.file.allow=always submodule -q add {source} {name}"
                " && git commit -qm submodule").out


def add_worktree(box, folder="~/linked"):
    box.run("git", "worktree", "add", "-q", box.path(folder)).out
    return box.path(folder)


def setting(box, key, **options):
    """The value in the repository's own configuration on the host, or ""."""
    return box.run("git", "config", "--local", key, **options).stdout.strip()


class Forge:
    """Serves ~/forge/NAME.git by git's own protocol. Give `options` to hutch to reach it."""
    options = ("--allow-host", "git.example.com:9418")

    def __init__(self, box, internet):
        self.box, self.root = box, box.mkdir("~/forge")
        internet.tcp("git.example.com", 9418, self.serve)

    def serve(self, connection):
        subprocess.run(["git", "daemon", "--inetd", "--export-all", "--enable=receive-pack",
                        "--log-destination=none", f"--base-path={self.root}"],
                       stdin=connection, stdout=connection, user=UID, group=UID,
                       env=self.box.env, cwd="/")

    def create(self, name, source=None):
        """Returns the URL of a new repository: empty, or a copy of `source`."""
        start = ["clone", "--bare", source] if source else ["init", "--bare"]
        self.box.run("git", *start, self.root / f"{name}.git").out
        return f"git://git.example.com/{name}.git"
