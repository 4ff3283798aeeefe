"""What --containers costs: a launch that never uses Docker, and a container's short life."""
import statistics

from harness import containers
from harness.box import wait_for
from measure import race

LAUNCHES, RUNS = 200, 15
RUN = "s=$(date +%s%N); docker run --rm busybox true && echo $(($(date +%s%N) - s))"


def test_launch(box, figures):
    containers.install(box)
    times = race(box, {"plain": ["hutch", "true"], "with": ["hutch", "--containers", "true"]},
                 LAUNCHES)
    figures.add("--containers true / a plain launch (at most 2)", times["with"] / times["plain"],
                f"{times['with'] * 1000:.1f} ms, {times['plain'] * 1000:.1f} ms")


def start_rootless_engine(box):
    """The same engine, started in Docker's own way. Returns the variables that reach it."""
    engine = box.start("/usr/share/docker.io/contrib/dockerd-rootless.sh", "--log-level=fatal",
                       env={"PATH": box.env["PATH"] + ":/usr/sbin"})
    env = {"DOCKER_HOST": f"unix://{box.env['XDG_RUNTIME_DIR']}/docker.sock"}
    wait_for(lambda: engine.poll() is not None or box.run("docker", "ps", env=env).returncode == 0)
    assert engine.poll() is None, engine.stderr.read()
    return engine, env


def test_docker_run(box, figures):
    containers.install(box)
    box.write("image.tar", containers.layer())
    load = "docker import -c 'ENV PATH=/bin' image.tar busybox"
    engine, env = start_rootless_engine(box)
    session = box.session("--containers")
    places = {"inside": session.run, "outside": lambda script: box.outside(script, env=env)}
    times = {name: [] for name in places}
    for run in places.values():
        run(load).out
    for _ in range(RUNS):
        for name, run in places.items():
            times[name].append(int(run(RUN).out) / 1e9)
    session.end()
    engine.terminate()
    engine.wait()
    inside, outside = map(statistics.median, times.values())
    figures.add("docker run --rm, inside / rootless outside (at most 1.3)", inside / outside,
                f"{inside:.2f} s, {outside:.2f} s")
