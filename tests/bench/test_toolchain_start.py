"""What the user's toolchains add to a launch."""
import shutil

from harness.toolchains import on_path, program
from measure import bubblewrap, race

ROUNDS = 200


def compare(box, figures, label):
    box.hutch("true").out
    seconds = race(box, {"bubblewrap": [*bubblewrap(box), "true"], "hutch": ["hutch", "true"]},
                   ROUNDS)
    figures.add(f"start, {label}: hutch, to bubblewrap", seconds["hutch"] / seconds["bubblewrap"],
                f"{seconds['hutch'] * 1000:.2f} ms, {seconds['bubblewrap'] * 1000:.2f} ms")


def test_start_with_a_developers_home(box, figures):
    for name in (".cargo/bin/cargo", ".local/bin/uv", ".nvm/versions/node/v22/bin/node"):
        on_path(box, program(box, f"~/{name}").parent)
    box.write("~/.cargo/config.toml", "[registries.m]\nindex = 'https://mirror.test/'\n")
    box.write("~/.npmrc", "ignore-scripts=true\n")
    compare(box, figures, "cargo, uv and nvm in home")
    on_path(box, program(box, "~/.pyenv/shims/python3").parent)
    compare(box, figures, "those and pyenv's layer")


def test_the_first_launch_ever(box, figures):
    first = []
    for _ in range(20):
        for folder in ("~/.local/state/hutch", "~/.cache/hutch"):
            shutil.rmtree(box.path(folder), ignore_errors=True)
        first.append(race(box, {"first": ["hutch", "true"]}, 1)["first"])
    later = race(box, {"later": ["hutch", "true"]}, 20)["later"]
    median = sorted(first)[len(first) // 2]
    figures.add("the first launch ever, to a later one", median / later,
                f"{median * 1000:.2f} ms, {later * 1000:.2f} ms")
