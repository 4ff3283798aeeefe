"""Starting, idling and working inside, with the default plugins, in a git project."""
import re
import time
from pathlib import Path

import pytest

from harness import machine
from harness.terminal import Terminal
from measure import bubblewrap, firejail, race, sandbox_runtime


@pytest.fixture(autouse=True)
def repository(box):
    box.write("~/.gitconfig", "[user]\nname = Tester\nemail = tester@example.test\n")
    box.outside("git init -q && echo x > file && git add . && git commit -qm first").out
    box.hutch("true").out


def compare(box, figures, label, commands, rounds, **options):
    seconds = race(box, {"bubblewrap": [*bubblewrap(box), "true"], **commands}, rounds, **options)
    for name in commands:
        figures.add(f"{label}: {name}, to bubblewrap", seconds[name] / seconds["bubblewrap"],
                    f"{seconds[name] * 1000:.2f} ms, {seconds['bubblewrap'] * 1000:.2f} ms")


@pytest.mark.parametrize("label, rounds, burst", [("spaced", 100, 1), ("back to back", 12, 25)])
def test_start(box, figures, label, rounds, burst):
    box.env["KEY"] = "made-up-value"
    variants = {"": [], " --agent claude": ["--agent=claude"], " --agent codex": ["--agent=codex"],
                " --secret": ["--secret=KEY=example.test"], " --no-guard": ["--no-guard"],
                ", no plugin": ["--no-git", "--no-guard", "--no-toolchains", "--no-rescue"]}
    compare(box, figures, f"start, {label}",
            {f"hutch{name}": ["hutch", *options, "true"] for name, options in variants.items()},
            rounds, burst=burst)


def test_first_start(box, figures):
    times = []
    for _ in range(9):
        box.outside("rm -rf ~/.cache/hutch ~/.local/state/hutch").out
        times.append(race(box, {"first": ["hutch", "true"], "later": ["hutch", "true"]}, 1))
    first, later = (sorted(turn[name] for turn in times)[4] for name in ("first", "later"))
    figures.add("start: the first ever, to a later one", first / later, f"{first * 1000:.2f} ms")


def test_start_of_peers(box, figures):
    compare(box, figures, "start", {
        "firejail": [*firejail(), "true"],
        "sandbox-runtime": [*sandbox_runtime(box, "example.test"), "true"]}, 10)


def test_start_in_a_large_repository(box, figures):
    box.outside("seq 1000 | xargs mkdir && for d in $(seq 1000); do (cd $d; seq 100 | xargs touch)"
                "; done && git add . && git -c gc.auto=0 commit -qm many && sync", timeout=900).out
    compare(box, figures, "start, 100,000 files", {"hutch": ["hutch", "true"]}, 200)


def total(pids, file, field):
    text = "".join(Path(f"/proc/{pid}/{file}").read_text() for pid in pids)
    return sum(map(int, re.findall(rf"{field}:\s*(\d+)", text)))


def test_idle(box, figures):
    session = box.session()
    time.sleep(1)
    pids = [pid for pid in machine.processes() if pid == session.process.pid]
    pids += Path(f"/proc/{pids[0]}/task/{pids[0]}/children").read_text().split()
    before = total(pids, "status", "ctxt_switches")
    time.sleep(10)
    figures.add("idle: wake-ups in 10 s", total(pids, "status", "ctxt_switches") - before)
    figures.add("idle: PSS of hutch's processes, MiB", total(pids, "smaps_rollup", r"\nPss") / 1024,
                f"{len(pids)} processes")
    assert "libssl" not in Path(f"/proc/{pids[0]}/maps").read_text()


def test_build(box, figures):
    box.outside(f"tar -C {machine.SOURCE} --exclude=./build --exclude=./.git -c . | tar -x").out
    build = ["sh", "-c", "rm -rf out && CC=gcc meson setup out -Dplugins= && ninja -C out"]
    seconds = race(box, {"outside": build, "inside": ["hutch", *build]}, 7, pick=min)
    figures.add("building the core inside, to outside", seconds["inside"] / seconds["outside"],
                f"{seconds['inside']:.1f} s, {seconds['outside']:.1f} s")


def test_terminal(box, figures):
    box.write("text", "\033[32mok\033[m a line of a build's output, with café in it\n" * 400000)
    seconds = {"plain": [], "hutch": []}
    for _ in range(5):
        for name, prefix in (("plain", []), ("hutch", ["hutch"])):
            start = time.perf_counter()
            terminal = Terminal(box, *prefix, "sh", "-c", "cat text; echo END")
            while b"END" not in terminal.output[-16:]:
                terminal.output = terminal.output[-16:]
                assert terminal.read(30)
            seconds[name].append(time.perf_counter() - start)
    figures.add("terminal throughput, to a plain pty",
                sorted(seconds["plain"])[2] / sorted(seconds["hutch"])[2])
