"""Seeded work with real git on both sides, and SIGKILL during apply, lose no commit and no line.

HUTCH_REVIEW_SEEDS=FIRST:LAST chooses other seeds. Every fourth keeps its refs in a reftable.
"""
import os
import random
import re
import signal

import pytest

from harness.git import make_repository
from harness.reviews import STATE, git, healthy, review, tree, use_new_git

SEEDS = range(*map(int, os.environ.get("HUTCH_REVIEW_SEEDS", "0:24").split(":")))
EDIT = "f=$(ls f* | sed -n {file}p); sed -i '{line}a {mark}' $f"
ACTS = [
    *[EDIT] * 3, *[EDIT + "; git commit -qam {mark}"] * 3, EDIT + "; git add $f",
    "echo {mark} > f{mark}", "git add -A; git commit -qm {mark}",
    EDIT + "; git commit -qa --amend -m {mark}",
    "git branch b{name}", "git branch -D b{name}", "git branch -m b{name} b{name}/in",
    "git switch b{name} || git switch -c b{name}", "git switch main", "git switch --detach",
    "git tag t{name}", "git tag -fam {mark} t{name}", "git tag -d t{name}",
    EDIT + "; git stash", "git stash pop", "git gc", "git pack-refs --all", "git status",
    "mv -n $(ls f* | sed -n {file}p) fmoved{name}", "git mv $(ls f* | sed -n {file}p) fmoved{name}",
]
STASHES = "$(git stash list --format=%H)"
# What a crash can leave half done is done by these calls.
CALLS = ["/^rename", "/^rename", "/^unlink", "/^link", "/^mkdir", "syncfs", "fsync", "wait4"]
MOST = {"/^rename": 14, "/^unlink": 60, "/^link": 8, "/^mkdir": 60, "syncfs": 3, "fsync": 12,
        "wait4": 22}
STATE_OF_GIT = "git for-each-ref refs/heads refs/tags; git stash list --format=%H;" \
               "git rev-parse HEAD --symbolic-full-name HEAD; git ls-files -s; grep '' f*"


def marks(text):
    return set(re.findall(r"^(?:in|out)-\d+-\d+$", text, re.MULTILINE))


def marks_on_host(box):
    return marks(box.outside(
        f"cat f*; (git rev-list --objects --no-object-names --all {STASHES};"
        "git ls-files -s | cut -d' ' -f2) | git cat-file --batch | strings").stdout)


def marks_pending(box):
    files = [path for path in box.path(STATE).glob("*/*/upper/f*") if path.is_file()]
    return marks("\n".join(path.read_text() for path in files))


def work(box, dice, run, alone):
    """Returns the sandbox's own commits, its lines and its state at the end."""
    session = box.session("--review", "--env", "GIT_COMMITTER_NAME=Inside")
    later = []
    for step in range(dice.randrange(4, 14)):
        inside = alone or dice.random() < 0.55
        script = dice.choice(ACTS).format(
            mark=f"{'in' if inside else 'out'}-{run}-{step}", name=dice.randrange(2),
            file=dice.randrange(1, 5), line=dice.randrange(1, 30))
        print("inside: " if inside else "outside:", script)
        if inside:
            session.run(script)
        elif dice.random() < 0.5:
            box.outside(script)
        else:
            later.append(script)
    commits = session.run(f"git rev-list --committer=Inside --all {STASHES} 2>/dev/null").stdout
    lines = marks(session.run("cat f*").stdout)
    state = session.run(STATE_OF_GIT).stdout
    session.end()
    for script in later:
        print("later:  ", script)
        box.outside(script)
    return set(commits.split()), {line for line in lines if line.startswith("in-")}, state


def kill_an_apply(box, dice):
    """With -f, each git that hutch starts is also killed at that call."""
    call = dice.choice(CALLS)
    follow = ["-f"] if call in ("/^rename", "/^unlink") and dice.random() < 0.4 else []
    nth = dice.randrange(1, 3 if follow else MOST[call] + 1)
    result = box.run("strace", *follow, "-o", "/dev/null", f"--trace={call}",
                     f"--inject={call}:signal=KILL:when={nth}", "hutch", "review", "apply")
    print("killed" if result.returncode == -signal.SIGKILL else "not killed", call, nth, follow)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_commit_and_no_line_is_lost(box, seed):
    dice = random.Random(seed)
    if seed % 4 == 3:
        use_new_git(box, "reftable")
    make_repository(box)
    box.outside("git rm -q file; for n in 1 2 3 4; do seq -f \"file $n line %g\" 30 > f$n; done;"
                "git add .; git commit -qm files").out
    for run in range(2):
        alone = run == 0 and seed % 3 == 0
        commits, lines, state = work(box, dice, run, alone)
        commits |= set(git(box, f"rev-list --all {STASHES}").split())
        own_lines = marks_on_host(box)
        kill_an_apply(box, dice)
        healthy(box)
        result = review(box, "apply")
        print(result.stderr)
        assert result.returncode in ((0,) if alone else (0, 1))
        assert "mend that" not in result.stderr and "let git finish" not in result.stderr
        healthy(box)
        assert commits <= set(git(box, f"rev-list --all {STASHES}").split())
        assert own_lines <= marks_on_host(box)
        assert lines <= marks_on_host(box) | marks_pending(box)
        assert not [path for path in tree(box.project) if re.search(r"\.lock$|hutch-apply", path)]
        if alone:
            assert box.outside(STATE_OF_GIT).stdout == state and tree(box.path(STATE)) == {}
