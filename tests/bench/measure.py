"""The tools that are compared, and taking turns so that the machine's noise falls on all alike."""
import json
import os
import statistics

from harness.machine import SOURCE
from harness.probes import python

PEERS = SOURCE / "build/peers/bin"

RACE = """
import json, os, sys, time
commands, rounds, burst = json.loads(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
times = {name: [] for name in commands}
quiet = [(os.POSIX_SPAWN_OPEN, 1, "/dev/null", os.O_WRONLY, 0)]
for _ in range(rounds):
    for name, argv in commands.items():
        time.sleep(0.03)  # the kernel tears the last one's namespaces down in the background
        start = time.perf_counter()
        for _ in range(burst):
            pid = os.posix_spawnp(argv[0], argv, os.environ, file_actions=quiet)
            assert os.waitpid(pid, 0)[1] == 0, name
        times[name].append((time.perf_counter() - start) / burst)
print(json.dumps(times))
"""


def race(box, commands, rounds, pick=statistics.median, burst=1, **options):
    """The seconds of each command: its median, unless `pick` chooses otherwise. Each turn runs it
    `burst` times, back to back."""
    output = box.run(*python(RACE, json.dumps(commands), rounds, burst), timeout=3000,
                     **options).out
    return {name: pick(times) for name, times in json.loads(output).items()}


def bubblewrap(box):
    """With the mounts that hutch makes of the system."""
    words = ["bwrap", "--unshare-all", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
    for folder in ("/usr", "/etc", "/opt", "/sys"):
        words += ["--ro-bind", folder, folder]
    for entry in os.scandir("/"):
        if entry.is_symlink():
            words += ["--symlink", os.readlink(entry), entry.path]
    for file in ("/etc/hosts", "/etc/resolv.conf"):
        words += ["--ro-bind", file, file]
    for folder in ("/dev/shm", "/sys/firmware", "/tmp", "/var/tmp", "/run", str(box.home)):
        words += ["--tmpfs", folder]
    return [*words, "--bind", str(box.project), str(box.project), "--chdir", str(box.project)]


def firejail():
    return ["firejail", "--quiet", "--noprofile", "--net=none", "--seccomp", "--private-tmp"]


def sandbox_runtime(box, *hosts):
    settings = box.write("~/srt.json", {
        "network": {"allowedDomains": hosts, "deniedDomains": []},
        "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}})
    return [str(PEERS / "node"), str(PEERS / "srt"), "--settings", str(settings)]
