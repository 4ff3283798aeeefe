"""Random file operations under --review, then apply, equal the same operations done directly."""
import random

import pytest

from harness.machine import SOURCE
from harness.reviews import STATE, pending, review, tree

PROGRAM = SOURCE / "tests/e2e/programs/file_operations.py"


@pytest.mark.parametrize("seed", range(12))
def test_review_then_apply_equals_doing_it_directly(box, seed):
    def operate(name, count, *prefix, **options):
        return box.run(*prefix, "/usr/bin/python3", "-S", PROGRAM, f"{seed} {name}", count,
                       **options).out

    dice = random.Random(seed)
    direct = box.mkdir("~/direct")
    assert operate("start", 150) == operate("start", 150, cwd=direct)
    for run in range(3):
        before = tree(box.project)
        assert operate(run, 50, "hutch", "--review", "--map", PROGRAM) == \
            operate(run, 50, cwd=direct)
        assert tree(box.project) == before
        wanted = tree(direct)
        changed = {path for path in before | wanted if before.get(path) != wanted.get(path)}
        assert set(pending(box)) == changed != set()
        if some := dice.sample(sorted(changed), dice.randrange(min(4, len(changed)))):
            review(box, "apply", "--", *some).out
            assert all(tree(box.project).get(path) == wanted.get(path) for path in some)
    review(box, "apply").out
    assert tree(box.project) == tree(direct)
    assert tree(box.path(STATE)) == {}
