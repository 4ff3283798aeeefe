"""Seeded sequences of the host's and the sandboxes' acts, against the guard's three promises.

A twin of the project gets the same acts without hutch, and says what git should have done.
HUTCH_GUARD_SEQUENCES sets how many run. To repeat one: HUTCH_GUARD_SEED=N.
"""
import os
import random
import re

import pytest

from harness import machine
from harness.git import make_repository
from harness.guard import rows

SEQUENCES = int(os.environ.get("HUTCH_GUARD_SEQUENCES", 200))
SEEDS = [int(os.environ["HUTCH_GUARD_SEED"])] if "HUTCH_GUARD_SEED" in os.environ \
    else range(SEQUENCES)
BATCH, ACTS = 10, 16

DEEP = "package/.mcp.json"
CHECKED = [".mcp.json", ".claude/settings.json", ".claude/hooks/start", ".codex/config.toml", DEEP]
SHARED = [*CHECKED, ".claude/skills/a.md", "file"]
PRIVATE = [".claude/settings.local.json", ".git/hooks/post-update"]
STATE = "~/.local/state/hutch"
GIT = ["switch -q main", "switch -q other", "switch -q main", "merge -q --no-edit other",
       "rebase -q other", "stash -q -u", "stash pop -q", "reset -q --hard", "add -A",
       "commit -qam next", "add -A && git commit -qm next", "gc -q"]
# With one date, both sides make the same commits.
DATED = "export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'; "


def content(path):
    if path.is_symlink():
        return os.readlink(path)
    return path.read_text() if path.is_file() else None


def make_template(box):
    make_repository(box, "~/template")
    box.outside("""set -e; rm .git/hooks/*; git config gc.auto 0
        echo settings.local.json >.gitignore; mkdir -p .claude/skills package
        for name in .mcp.json .claude/settings.json .claude/skills/a.md package/.mcp.json; do
            echo main >$name; done
        git add -A; git commit -qm main; git switch -qc other; mkdir .codex
        for name in .mcp.json .claude/skills/a.md .codex/config.toml; do echo other >$name; done
        git rm -q .claude/settings.json; git add -A; git commit -qm other; git switch -q main
        """, cwd="~/template").out


class World:
    """A stretch lasts from a launch with no other run to the end of the last that overlaps it."""

    def __init__(self, box, seed):
        self.box, self.random, self.log = box, random.Random(seed), [f"seed {seed}"]
        box.outside("rm -rf project twin .local; cp -a template project; cp -a template twin",
                    cwd="~").out
        self.runs, self.count = [], 0
        self.at_launch = self.tips = None
        self.said, self.killed = "", False
        self.lasting, self.writers = {}, {}
        self.keys, self.pager_named = set(), False

    def expect(self, condition, claim):
        assert condition, "\n".join([claim, *self.log, self.said])

    def files(self, names, root="."):
        return {name: content(self.box.path(root) / name) for name in names}

    def named(self, name):
        return re.search(rf" {re.escape(name)}[ ,]", self.said)

    def token(self, run):
        self.count += 1
        return f"{'sandbox' if run else 'host'}-{self.count}-"

    def do(self, run, script):
        self.log.append(f"{f'run {run.number}' if run else 'host'}: {script}")
        return (run.run if run else self.box.outside)(DATED + script)

    def act_on_both(self, run, script):
        """The first promise: while a run goes on, all is as it would be without hutch."""
        result, twin = self.do(run, script), self.box.outside(DATED + script, cwd="~/twin")
        self.expect(result.returncode == twin.returncode, f"it ended differently: {result}")
        self.expect_twins()

    def expect_twins(self):
        self.expect(self.files(SHARED) == self.files(SHARED, "~/twin"), "the trees differ")

    def change_file(self, run):
        name, other = self.random.sample(SHARED, 2)
        text = self.token(run)
        self.act_on_both(run, f"mkdir -p $(dirname {name}); " + self.random.choice([
            f"test -L {name} || echo {text} >{name}", f"echo {text} >draft; mv draft {name}",
            f"echo {text} >draft; mv draft {name}", f"rm {name}", f"mv {other} {name}",
            f"ln -sfn {text} {name}"]))

    def use_git(self, run):
        self.act_on_both(run, "git " + self.random.choice(GIT))

    def change_private(self, run):
        name, text = self.random.choice(PRIVATE), self.token(run)
        self.do(run, f"mkdir -p $(dirname {name}); echo {text} >{name}").out
        self.writers.setdefault(name, set()).add(run)
        self.lasting[name] = text + "\n" if run and self.writers[name] == {run} else None

    def configure(self, run):
        text = self.token(run)
        if self.random.random() < 0.5:
            self.do(run, f"git config core.pager {text}")
        elif self.do(run, f"git config branch.{text}.description kept").returncode == 0:
            (run.keys if run else self.keys).add(text)

    def blobs(self):
        """Each checked file's versions in the branches and the stashes."""
        listing = self.box.outside(
            f"for at in main other $(git stash list --format=%H); do git ls-tree -r $at"
            f" --format='%(objectname) %(path)' -- {' '.join(CHECKED)}; done").stdout
        return {tuple(line.split()) for line in listing.splitlines()}

    def launch(self):
        if not self.runs:
            self.settle_kill()
            self.at_launch, self.tips = self.files(CHECKED + PRIVATE), self.blobs()
            self.said, self.writers = "", {}
        options = self.random.choice([[], [], [], ["--nested"]])
        run = self.box.session("--quiet", *options)
        run.number, run.keys = len(self.log), set()
        self.log.append(f"run {run.number} starts {options}")
        self.expect_twins()
        for name, text in self.lasting.items():
            if text and not self.runs:
                self.expect(run.run(f"cat {name}").stdout == text, f"{name} did not last inside")
        self.runs.append(run)

    def kill(self, run):
        self.log.append(f"run {run.number} is killed")
        run.process.kill()
        self.said += run.process.communicate()[1]
        self.runs.remove(run)
        self.killed = not self.runs
        self.lasting.pop(PRIVATE[0], None)

    def settle_kill(self):
        if not self.killed:
            return
        self.log.append("a launch after the kill")
        before = self.files(SHARED + PRIVATE)
        result = self.box.hutch("--quiet", "--lockdown", "true")
        self.said += result.stderr
        self.expect(result.returncode == 0, "the launch failed")
        self.killed = False
        self.expect(self.files(SHARED + PRIVATE) == before, "a file moved after a kill")
        self.expect_named()

    def end(self, run):
        self.log.append(f"run {run.number} ends")
        before = self.files(SHARED + PRIVATE)
        self.said += run.end().stderr
        self.runs.remove(run)
        self.keys |= run.keys
        if self.runs:
            self.expect(self.files(SHARED + PRIVATE) == before, "a file moved while a run went on")
            return
        for name, now in self.files(SHARED + PRIVATE).items():
            self.expect_fate(name, before[name], now)
        self.expect_named()
        if self.files(SHARED) != self.files(SHARED, "~/twin"):
            self.box.outside("rm -rf twin; cp -a project twin", cwd="~").out

    def stored(self):
        return "".join(content(path) or "" for path in self.box.path(STATE).rglob("*")
                       if "records" not in path.parts)

    def is_being_merged(self, name, text):
        """In conflict, or as staged by a merge or rebase that git says is not finished."""
        if self.box.outside(f"git ls-files --unmerged {name}").out:
            return True
        staged = self.box.outside(
            "{ git rev-parse -q --verify MERGE_HEAD || git rebase --show-current-patch; }"
            f" >/dev/null 2>&1 && git show :{name}")
        return staged.returncode == 0 and staged.stdout == text

    def expect_fate(self, name, before, now):
        """What the last exit did to a file that held `before`."""
        launch = self.at_launch.get(name)
        if now == before and (name not in CHECKED or before in (launch, None)):
            return
        head = self.box.outside(f"git show HEAD:{name}")
        committed = head.returncode == 0 and head.stdout == before
        stays = committed or self.is_being_merged(name, before)
        if now == before:
            copied = name == DEEP and launch is None and before == self.at_launch[".mcp.json"]
            self.expect(stays or copied, f"{name} was not withheld")
            return
        self.expect(name in CHECKED + PRIVATE and not stays, f"{name} was not left alone")
        # Of a deep file that neither git nor an earlier run knew, there is no version to return.
        self.expect(now == launch or (name == DEEP and now is None), f"{name} is {now!r}")
        if name in PRIVATE:
            self.expect(before is None or before in self.stored(), f"{name} was lost")
        else:
            self.expect(before in [content(row["folder"] / "content") for row in rows(self.box)
                                   if row["path"] == str(self.box.path(name))], f"{name} was lost")

    def expect_named(self):
        """The third promise, and that no setting is lost."""
        for name, now in self.files(CHECKED + PRIVATE).items():
            if now not in (None, self.at_launch[name]) and (name in CHECKED or "sandbox" in now):
                self.expect(self.named(name), f"{name} is not named")
        for _, name in self.blobs() - self.tips:
            self.expect(self.named(name), f"a commit's {name} is not named")
        settings = self.box.outside("git config --local --list").out
        self.pager_named = self.pager_named or "core.pager in .git/config changed" in self.said
        self.expect("pager=sandbox" not in settings or self.pager_named, "the pager is not named")
        self.expect(all(key in settings for key in self.keys), "a harmless setting was lost")

    def step(self):
        run = self.random.choice([None, *self.runs, *self.runs])
        chance = self.random.random()
        if chance < (0.1 if self.runs else 0.6):
            if len(self.runs) < 3:
                self.launch()
        elif run and chance < 0.27:
            (self.kill if chance < 0.14 else self.end)(run)
        else:
            self.random.choice([self.change_file] * 4 + [self.use_git] * 4
                               + [self.change_private, self.configure])(run)

    def play(self):
        for _ in range(ACTS):
            self.step()
        while self.runs:
            self.end(self.runs[-1])
        self.settle_kill()


@pytest.mark.parametrize("first", range(0, len(SEEDS), BATCH))
def test_sequences(box, first):
    # Waiting for a disk is most of a sequence's time, so only one batch in five has one.
    if first // BATCH % 5:
        machine.mount("tmpfs", box.home, "tmpfs", options=f"mode=700,uid={machine.UID}")
    make_template(box)
    for seed in SEEDS[first:first + BATCH]:
        World(box, seed).play()
        box.close()
        box.started.clear()
