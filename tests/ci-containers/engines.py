"""Docker and Podman in the box's namespaces, with an image that is made from local files."""
import contextlib
import io
import os
import re
import subprocess
import tarfile
from pathlib import Path

from harness import machine
from harness.box import wait_for
from harness.machine import PREFIX, SOURCE, UID

DISK = Path("/srv/disk")
PROFILE = PREFIX / "share/hutch/seccomp/container.json"
IMAGE = "localhost/ci"
DOCKER = SOURCE / "build/ci-containers/usr"
CGROUPS = Path("/sys/fs/cgroup")


def write_image(path):
    """busybox, hutch and their libraries, and a user who is not root."""
    programs = [PREFIX / "bin/hutch", *PREFIX.glob("lib/hutch/plugins/*.so")]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    applets = subprocess.run(["busybox", "--list"], capture_output=True, text=True).stdout
    with tarfile.open(path, "w", dereference=True) as image:
        def add(name, kind=tarfile.DIRTYPE, text="", **fields):
            entry = tarfile.TarInfo(name)
            for field, value in {"type": kind, "size": len(text), "mode": 0o755, **fields}.items():
                setattr(entry, field, value)
            image.addfile(entry, io.BytesIO(text.encode()))
        for folder in ("etc", "home", "usr", "usr/bin", "usr/lib", "usr/lib64", "opt", "run"):
            add(folder)
        for folder in ("home/ci", "work"):
            add(folder, uid=UID, gid=UID)
        add("tmp", mode=0o1777)
        for name in ("bin", "lib", "lib64"):
            add(name, tarfile.SYMTYPE, linkname=f"usr/{name}")
        add("etc/passwd", tarfile.REGTYPE,
            f"root:x:0:0::/home/ci:/bin/sh\nci:x:{UID}:{UID}::/home/ci:/bin/sh\n")
        add("etc/group", tarfile.REGTYPE, f"root:x:0:\nci:x:{UID}:\n")
        add("home/ci/private", tarfile.REGTYPE, "key\n")
        image.add("/bin/busybox", "usr/bin/busybox")
        for applet in set(applets.split()) - {"busybox"}:
            add(f"usr/bin/{applet}", tarfile.SYMTYPE, linkname="busybox")
        for library in sorted(set(re.findall(r"(/\S+) \(0x", linked))):
            image.add(library, "usr" + library.removeprefix("/usr"))
        image.add(PREFIX, "opt/hutch")


class Engine:
    ENV = {"HOME": DISK, "XDG_RUNTIME_DIR": None, "TMPDIR": DISK, "PATH": "/usr/sbin:/usr/bin"}

    def __init__(self, box, command, *run_options):
        self.box, self.command = box, command
        self.starter = [*command, "run", "--network=none", "--pull=never", *run_options]

    def call(self, *argv):
        return self.box.run(*argv, root=True, env=self.ENV)

    def load(self):
        write_image(DISK / "image.tar")
        self.call(*self.command, "import", "--change=ENV PATH=/opt/hutch/bin:/usr/bin",
                  DISK / "image.tar", IMAGE).out

    def run(self, script, *options, user="ci"):
        return self.call(*self.starter, "--rm", f"--user={user}", "--workdir=/work", *options,
                         IMAGE, "sh", "-c", script)

    def run_line(self, arguments):
        """Runs what follows `ENGINE run` in a shell's command, where IMAGE names the image."""
        return self.call("sh", "-c", f'IMAGE={IMAGE}; "$@" {arguments}', "sh", *self.starter)


@contextlib.contextmanager
def own_cgroup():
    """Shows the engines cgroup v2 alone, as they refuse a mixture, and leaves no group behind."""
    machine.mount("none", CGROUPS, "cgroup2")
    group = CGROUPS / f"hutch-test-{os.getpid()}"
    group.mkdir()
    try:
        yield f"--cgroup-parent=/{group.name}"
    finally:
        (group / "cgroup.kill").write_text("1")
        wait_for(lambda: "populated 0" in (group / "cgroup.events").read_text())
        for folder, _, _ in os.walk(group, topdown=False):
            os.rmdir(folder)


@contextlib.contextmanager
def docker(box):
    with own_cgroup() as parent, open(DISK / "dockerd.log", "w") as log:
        machine.mount("tmpfs", "/opt", "tmpfs")  # containerd makes a folder there
        daemon = box.start(DOCKER / "sbin/dockerd", f"--data-root={DISK}/docker", "--bridge=none",
                           "--iptables=false", "--ip-forward=false", parent,
                           "--exec-opt=native.cgroupdriver=cgroupfs", root=True, stdout=log,
                           stderr=log, env={"PATH": f"{DOCKER}/bin:/usr/sbin:/usr/bin"})
        engine = Engine(box, [DOCKER / "bin/docker", "--host=unix:///run/docker.sock"])
        try:
            wait_for(lambda: daemon.poll() is not None or
                     engine.call(*engine.command, "info").returncode == 0, 120)
            assert daemon.poll() is None, (DISK / "dockerd.log").read_text()
            engine.load()
            yield engine
        finally:
            daemon.terminate()
            daemon.wait()


@contextlib.contextmanager
def podman(box):
    with own_cgroup():
        machine.mount("tmpfs", "/var/lib", "tmpfs")  # it keeps a cache there, whatever its root
        engine = Engine(box, ["podman", f"--root={DISK}/podman", "--events-backend=none",
                              "--cgroup-manager=cgroupfs"], "--cgroups=disabled",
                        # It would raise these past what a test machine may allow.
                        "--ulimit=nofile=1024", "--ulimit=nproc=4096")
        engine.load()
        yield engine
