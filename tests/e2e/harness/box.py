"""The ordinary user of a scratch machine: their files, and the commands that they run."""
import json
import os
import subprocess
import time
from pathlib import Path

from .machine import HOME, PREFIX, RUNTIME, UID, USER

TEXT = {"encoding": "utf-8", "errors": "surrogateescape"}


def wait_for(condition, seconds=30):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


class Result(subprocess.CompletedProcess):
    @property
    def out(self):
        """The trimmed output of a command that must have succeeded."""
        assert self.returncode == 0, f"{self.args} gave {self.returncode}: {self.stderr}"
        return self.stdout.strip()

    def refused(self, *words):
        """Asserts that hutch itself failed, with these words, and that nothing was printed."""
        assert (self.returncode, self.stdout) == (125, ""), self
        assert self.stderr.startswith("hutch: "), self.stderr
        for word in words:
            assert str(word) in self.stderr, self.stderr


class Box:
    def __init__(self):
        self.home = HOME
        self.project = self.mkdir(HOME / "project")
        self.env = {
            "PATH": f"{PREFIX}/bin:/usr/local/bin:/usr/bin:/bin", "HOME": str(HOME), "USER": USER,
            "SHELL": "/bin/bash", "LANG": "C.UTF-8", "TERM": "xterm-256color",
            "XDG_RUNTIME_DIR": str(RUNTIME),
        }
        self.started = []

    def path(self, name):
        """`~/x` is in the home folder, and a relative name in the project."""
        name = str(name)
        if name.startswith("~"):
            return self.home / name[2:]
        return Path(name) if name.startswith("/") else self.project / name

    def mkdir(self, name):
        path = self.path(name)
        for folder in [*reversed(path.parents), path]:
            if not folder.exists():
                folder.mkdir()
                os.chown(folder, UID, UID)
        return path

    def write(self, name, content="", mode=0o644):
        """Writes the user's file from text, bytes, or a value to put as JSON."""
        path = self.path(name)
        self.mkdir(path.parent)
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content, indent=2)
        path.write_bytes(os.fsencode(content))
        os.chown(path, UID, UID)
        path.chmod(mode)
        return path

    def link(self, name, points_to):
        path = self.path(name)
        self.mkdir(path.parent)
        path.symlink_to(points_to)
        os.lchown(path, UID, UID)
        return path

    def read(self, name):
        return self.path(name).read_text(**TEXT)

    def configure(self, policy):
        return self.write("~/.config/hutch/config.json", policy)

    def organisation(self, policy, name="policy.json"):
        path = Path("/etc/hutch") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(policy if isinstance(policy, str) else json.dumps(policy))
        return path

    def start(self, *argv, env=None, cwd=None, root=False, **options):
        """Starts a process, by default with pipes for text. In `env`, None removes a variable."""
        variables = {name: str(value) for name, value in {**self.env, **(env or {})}.items()
                     if value is not None}
        user = {} if root else {"user": UID, "group": UID, "extra_groups": []}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(
            [str(word) for word in argv], env=variables, cwd=self.path(cwd or "."),
            **{"start_new_session": True, **user, **pipes, **TEXT, **options})
        self.started.append(process)
        return process

    def run(self, *argv, input=None, timeout=120, **options):
        """Runs a command on the host."""
        process = self.start(*argv, **options)
        stdout, stderr = process.communicate(input, timeout)
        self.started.remove(process)
        return Result(process.args, process.returncode, stdout, stderr)

    def hutch(self, *arguments, **options):
        return self.run("hutch", *arguments, **options)

    def outside(self, script, **options):
        return self.run("sh", "-c", script, **options)

    def inside(self, script, *hutch_options, **options):
        return self.hutch(*hutch_options, "sh", "-c", script, **options)

    def session(self, *hutch_options, **options):
        """A shell that stays up inside, for a test that acts on the host meanwhile."""
        return Session(self.start("hutch", *hutch_options, "sh", **options))

    def plan(self, *arguments, **options):
        return json.loads(self.hutch("--dry-run", "--json", *arguments, **options).out)

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
            for pipe in (process.stdin, process.stdout, process.stderr):
                if pipe:
                    pipe.close()


class Session:
    def __init__(self, process):
        self.process = process
        self.run("true")

    def run(self, script):
        """Runs a script in the shell. Its errors are part of its output."""
        self.process.stdin.write(f"( {script}\n) 2>&1 </dev/null; printf '\\n@end %s\\n' $?\n")
        self.process.stdin.flush()
        lines = []
        while not (line := self.process.stdout.readline()).startswith("@end "):
            assert line, f"the sandbox ended: {self.process.stderr.read()}"
            lines.append(line)
        output = "".join(lines)[:-1]
        return Result(script, int(line.split()[1]), output, output)

    def end(self):
        """Ends the shell, which must have lived until now."""
        stdout, stderr = self.process.communicate("exit 0\n", 60)
        assert self.process.returncode == 0, stderr
        return Result(self.process.args, self.process.returncode, stdout, stderr)
