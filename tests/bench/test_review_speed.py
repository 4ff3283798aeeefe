"""`hutch review list` and `apply` with many new ignored files, against find and cp."""
import os
import statistics

from harness.git import make_repository
from harness.probes import python
from harness.reviews import STATE, review
from measure import race

FILES = int(os.environ.get("HUTCH_BENCH_FILES", 50000))
INSTALL = """
import os, sys
for number in range(int(sys.argv[1])):
    folder = f"node_modules/package{number // 50}/lib{number // 10 % 5}"
    os.makedirs(folder, exist_ok=True)
    with open(f"{folder}/file{number}.js", "w") as file:
        file.write(f"export const value = {number};\\n" * 40)
"""


def test_many_ignored_files(box, figures):
    make_repository(box)
    box.write(".gitignore", "node_modules/\n")
    ratios = {"list": [], "apply": []}
    for _ in range(3):
        box.hutch("--review", *python(INSTALL, FILES), timeout=1000).out
        layer, = box.path(STATE).glob("*/*/upper/node_modules")
        assert f"{FILES} files" in review(box, "list").out
        times = race(box, {"list": ["hutch", "review", "list"], "find": ["find", str(layer)]}, 9)
        for name, argv in [("cp", ["cp", "-a", str(layer), "../copy"]),
                           ("apply", ["hutch", "review", "apply"])]:
            os.sync()
            times |= race(box, {name: argv}, 1)
        box.outside("diff -r node_modules ../copy && rm -r node_modules ../copy", timeout=1000).out
        ratios["list"].append(times["list"] / times["find"])
        ratios["apply"].append(times["apply"] / times["cp"])
    for verb, peer, key in [("list", "find", "find"), ("apply", "cp -a", "cp")]:
        figures.add(f"review {verb} / {peer}, {FILES} new ignored files",
                    statistics.median(ratios[verb]),
                    f"last: {times[verb] * 1000:.0f} ms against {times[key] * 1000:.0f} ms")
