"""What ten times the size costs. Time is the best of a few rounds; memory is hutch's own."""
import time

from harness import machine
from harness.git import make_repository
from harness.processes import family, field, peak_kib
from harness.workloads import ECHO_RULE, Client, finish_many, serve_echo, start_many


def compare(figures, what, size, measure, rounds=3):
    """`measure` does work of a size, and returns its seconds and KiB."""
    results = [(*measure(size), *measure(10 * size)) for _ in range(rounds)]
    seconds, kib, more_seconds, more_kib = map(min, zip(*results))
    label = f"{10 * size:,} {what} to {size:,}"
    figures.add(f"{label}: time", more_seconds / seconds, f"{more_seconds:.3f} s, {seconds:.3f} s")
    figures.add(f"{label}: memory", more_kib / kib, f"{more_kib:,} KiB, {kib:,} KiB")


def own_processes(supervisor):
    return [pid for pid in family(supervisor) if field(pid, "Name") == ["hutch"]]


def peak(supervisor):
    return sum(map(peak_kib, own_processes(supervisor)))


def test_masks(box, figures):
    def measure(count):
        project = box.path(f"~/{count}")
        began = time.perf_counter()
        session = box.session("--mask", "**/*.key", cwd=project)
        seconds = time.perf_counter() - began
        assert session.run("find . -name '*.key' -empty | wc -l").out == str(count)
        kib = peak(session.process.pid)
        began = time.perf_counter()
        session.end()
        return seconds + time.perf_counter() - began, kib

    for count in (1000, 10000):
        project = make_repository(box, f"~/{count}")
        for number in range(count):
            box.write(project / f"package{number // 10}/{number}.key", "secret")
    compare(figures, "masks", 1000, measure)


def measure_client(box, work, *options):
    client = Client(box, *options)
    began = time.perf_counter()
    work(client)
    result = time.perf_counter() - began, peak(client.process.pid)
    client.end()
    return result


def test_connections(box, internet, figures):
    def measure(count):
        def work(client):
            assert client.connect(count) == client.echo() == count
        return measure_client(box, work, *ECHO_RULE)

    make_repository(box)
    serve_echo(box, internet)
    compare(figures, "open connections", 500, measure)


def test_names(box, figures):
    def measure(count):
        def work(client):
            assert client.resolve("allowed.example.com", 0, count // 2) == count // 2
            assert client.resolve("refused.example.com", 0, count // 2) == 0
        return measure_client(box, work, "--allow-host", "allowed.example.com")

    make_repository(box)
    compare(figures, "DNS names", 10000, measure, rounds=1)


def test_sandboxes(box, figures):
    def measure(count):
        began = time.perf_counter()
        runs = start_many(box, count, "echo $0")
        seconds = time.perf_counter() - began
        kib = sum(int(field(pid, "Pss", "smaps_rollup")[0])
                  for run in runs for pid in own_processes(run.pid))
        began = time.perf_counter()
        assert finish_many(runs) == [f"{number}\n" for number in range(count)]
        return seconds + time.perf_counter() - began, kib

    make_repository(box)
    box.hutch("true").out
    compare(figures, "sandboxes at once", 20, measure, rounds=2)


def test_unrelated_host_mounts(box, figures):
    def launch_seconds():
        def one():
            began = time.perf_counter()
            assert box.hutch("echo", "ran").out == "ran"
            return time.perf_counter() - began
        return min(one() for _ in range(50))

    make_repository(box)
    without = launch_seconds()
    for number in range(1000):
        machine.mount("tmpfs", box.mkdir(f"/srv/mounts/{number}"), "tmpfs")
    seconds = launch_seconds()
    figures.add("start-up with 1,000 unrelated host mounts to none", seconds / without,
                f"{1000 * seconds:.1f} ms, {1000 * without:.1f} ms")
