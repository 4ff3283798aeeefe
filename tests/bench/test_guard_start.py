"""What a large project adds to the guard's part of a launch."""
import os

from harness.git import make_repository
from measure import race

FOLDERS = int(os.environ.get("HUTCH_BENCH_FOLDERS", 1000))


def in_folder(folder, *words):
    return ["env", "-C", str(folder), "hutch", "--quiet", *words]


def test_a_project_of_100000_files(box, figures):
    empty, large = make_repository(box, "~/empty"), make_repository(box, "~/large")
    for name in ".mcp.json", ".claude/settings.json", ".claude/skills/a/SKILL.md", "7/.mcp.json":
        box.write(large / name, "{}")
    box.outside(f"seq {FOLDERS} | xargs mkdir -p && for d in $(seq {FOLDERS}); do"
                " (cd $d; seq 100 | xargs touch); done && git add . &&"
                " git -c gc.auto=0 commit -qm many && sync", cwd=large, timeout=900).out
    for words in ["true"], ["--agent", "claude", "true"]:
        seconds = race(box, {"empty": in_folder(empty, *words), "large": in_folder(large, *words)},
                       FOLDERS // 5)
        figures.add(f"hutch {' '.join(words)}: {FOLDERS * 100:,} files, to an empty project",
                    seconds["large"] / seconds["empty"],
                    f"{seconds['large'] * 1000:.2f} ms, {seconds['empty'] * 1000:.2f} ms")
