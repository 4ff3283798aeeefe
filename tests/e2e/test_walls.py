"""Each wall, beside the same act without it."""
import os
import platform
import socket
from pathlib import Path

import pytest

from harness import machine
from harness.probes import SYSCALL, compile_c, python

NUMBERS = {
    "x86_64": dict(unshare=272, keyctl=250, ptrace=101, clone3=435, io_uring=425, socket=41,
                   ioctl=16, userfaultfd=323, perf=298, bpf=321),
    "aarch64": dict(unshare=97, keyctl=219, ptrace=117, clone3=435, io_uring=425, socket=198,
                    ioctl=29, userfaultfd=282, perf=241, bpf=280),
}[platform.machine()]


def landlock_abi():
    return machine.libc.syscall(444, 0, 0, 1)


def test_the_project_is_writable_at_its_real_path(box):
    assert box.inside("echo made > file; pwd; id -un").out == f"{box.project}\ntester"
    assert box.read("file") == "made\n"


def test_home_is_empty_and_private(box):
    box.write("~/.ssh/id_ed25519", "key")
    script = "cat ~/.ssh/id_ed25519; echo x > ~/note && echo ran"
    assert box.inside(script).out == "ran"
    assert not box.path("~/note").exists()
    assert box.outside(script).out == "keyran"


@pytest.mark.parametrize("folder", ["/tmp", "/var/tmp", "/dev/shm", "/run/user/4242"])
def test_scratch_folders_are_fresh(box, folder):
    machine.mount("tmpfs", "/var/tmp", "tmpfs")
    box.write(f"{folder}/host", "x")
    assert box.inside(f"echo y > {folder}/own; cat {folder}/own {folder}/host; true").out == "y"
    assert not Path(folder, "own").exists()


@pytest.mark.parametrize("option", ["--seccomp", "--no-landlock"])
def test_the_system_is_read_only_even_where_the_user_owns_it(box, option):
    box.mkdir("/etc/mine")
    script = "touch /etc/mine/file 2>/dev/null && echo wrote || echo refused"
    assert box.inside(script, option).out == "refused"
    assert box.outside(script).out == "wrote"


def test_the_rest_of_the_host_is_absent(box):
    box.write("/srv/data/file", "x")
    assert box.inside("ls /srv/data /sys/firmware/* /root 2>/dev/null; echo ran").out == "ran"
    assert box.outside("ls /srv/data").out == "file"


def test_every_namespace_is_new(box):
    script = "cd /proc/self/ns; readlink user mnt pid ipc uts cgroup net"
    inside, outside = box.inside(script).out.split(), box.outside(script).out.split()
    assert len(inside) == 7 and not set(inside) & set(outside)


def test_the_hosts_processes_and_init_are_out_of_sight(box):
    other = box.start("sleep", "987")
    script = "cat /proc/*/cmdline /proc/*/environ 2>/dev/null; " \
             f"kill -0 {other.pid} 2>/dev/null && echo reached; " \
             "test -e /proc/1 && echo saw-init; true"
    env = {"TOKEN": "hunter2"}
    inside = box.hutch("sh", input=script, env=env).out
    assert "HOME=" in inside
    assert not any(word in inside for word in ("sleep\0", "hunter2", "reached", "saw-init"))
    outside = box.run("sh", input=script, env=env).out
    assert all(word in outside for word in ("hunter2", "reached", "saw-init"))


def test_no_capability_is_left(box):
    status = box.inside("grep -E '^(Cap|NoNewPrivs)' /proc/self/status").out
    assert [line.split()[1] for line in status.splitlines()] == ["0" * 16] * 5 + ["1"]


def test_only_the_standard_descriptors_get_in(box):
    folder = os.open(box.home, os.O_RDONLY)
    script = f"test -e /proc/self/fd/{folder} && echo open || echo closed"
    assert box.inside(script, pass_fds=[folder]).out == "closed"
    assert box.outside(script, pass_fds=[folder]).out == "open"
    box.hutch("true", stdin=folder).refused("standard input")
    os.close(folder)


def test_a_file_as_a_stream_goes_through_a_pipe(box):
    box.write("~/input", "one\ntwo\n")
    box.outside("hutch sh -c 'cat; echo err >/dev/stderr; echo x >/proc/self/fd/0; echo last' "
                "<~/input >~/output 2>&1").out
    assert box.read("~/input") == "one\ntwo\n"
    assert box.read("~/output").startswith("one\ntwo\nerr\n")
    assert box.read("~/output").endswith("last\n")


def test_unread_input_stays_for_the_next_reader(box):
    box.write("lines", "one\ntwo\n")
    assert box.outside("{ hutch sh -c 'read line'; cat; } < lines").out == "two"


def test_large_files_stream_both_ways(box):
    data = os.urandom(20 << 20)
    box.write("~/in", data)
    box.outside("hutch cat <~/in >~/out").out
    assert box.path("~/out").read_bytes() == data


@pytest.mark.parametrize("call, arguments, error", [
    ("unshare", [0x10000000], "EPERM"),
    ("keyctl", [0, -3, 1], "EPERM"),
    ("ptrace", [0], "EPERM"),
    ("clone3", [0, 0], "ENOSYS"),
    ("socket", [40, 1, 0], "EPERM"),
    ("socket", [38 + (1 << 32), 5, 0], "EPERM"),
    ("ioctl", [0, 0x5412, 0], "EPERM"),
    ("ioctl", [0, 0x5412 + (1 << 32), 0], "EPERM"),
    ("ioctl", [0, 0x541C, 0], "EPERM"),
    ("userfaultfd", [1], "EPERM"),
    ("bpf", [9999, 0, 0], "EPERM"),
])
def test_the_filter_refuses(box, call, arguments, error):
    probe = python(SYSCALL, NUMBERS[call], *arguments)
    assert box.hutch(*probe).out == error
    assert box.hutch("--no-seccomp", *probe).out != error


def test_io_uring_looks_absent_and_perf_is_refused(box):
    assert box.hutch(*python(SYSCALL, NUMBERS["io_uring"], 1, 0)).out == "ENOSYS"
    assert box.hutch(*python(SYSCALL, NUMBERS["perf"], 0, 0, -1, -1, 0)).out == "EPERM"


def test_unix_and_route_sockets_stay_open(box):
    assert box.hutch(*python(SYSCALL, NUMBERS["socket"], 1, 1, 0)).out == "ok"
    assert box.hutch(*python(SYSCALL, NUMBERS["socket"], 16, 3, 0)).out == "ok"


if platform.machine() == "x86_64":
    def test_the_filter_covers_the_32_bit_abi(box):
        probe = compile_c(box, "probe", """
            #include <stdio.h>
            int main(void) {
                int result;
                __asm__ volatile("int $0x80" : "=a"(result) : "a"(310), "b"(0x10000000));
                printf("%d", result);
            }""")
        outside = box.run(probe)
        # A kernel may be built without that ABI.
        expected = (0, "-1") if outside.stdout == "0" else (128 - outside.returncode, "")
        inside = box.hutch(probe)
        assert (inside.returncode, inside.stdout) == expected


def test_landlock_stops_a_write_that_the_mounts_would_allow(box):
    """A device that is handed in can be opened again by /proc, outside the mounts."""
    os.mknod("/dev/shm/zero", 0o20666, os.makedev(1, 5))
    os.chmod("/dev/shm/zero", 0o666)
    script = "echo x 2>/dev/null >/proc/self/fd/0 && echo wrote || echo refused"
    with open("/dev/shm/zero") as device:
        assert box.inside(script, stdin=device).out == "refused"
        assert box.inside(script, "--no-landlock", stdin=device).out == "wrote"


def test_the_hosts_abstract_sockets_are_out_of_reach_or_hutch_says_so(box):
    probe = python("import socket; print(socket.socket(socket.AF_UNIX).connect_ex('\\0service'))")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("\0service")
        server.listen()
        assert box.hutch(*probe).out != "0"
        unfenced = box.hutch("--network", "--no-landlock", *probe)
        assert unfenced.out == "0" and "abstract sockets" in unfenced.stderr
        fenced = box.hutch("--network", *probe)
    if landlock_abi() >= 6:
        assert (fenced.out, fenced.stderr) == ("1", "")
        assert box.hutch("--landlock", "echo", "ran").out == "ran"
    else:
        assert "abstract sockets" in fenced.stderr
        box.hutch("--landlock", "echo", "ran").refused("--landlock")


def test_nested_opens_namespaces_and_keeps_masks(box):
    box.write(".env", "secret")
    script = "bwrap --unshare-all --bind / / --proc /proc --dev /dev sh -c 'cat .env; echo ran'"
    assert box.inside(script, "--nested", "--mask", ".env").out == "ran"
    assert box.inside(script).returncode == 1
    assert box.outside(script).out == "secretran"


def test_limits_bind_the_command(box):
    limits = box.hutch("--rlimit", "nofile=40", "--rlimit", "fsize=1K", "bash", "-c",
                       "ulimit -Hn; ulimit -Hc; ulimit -Hf").out
    assert limits.split() == ["40", "0", "1"]
    box.hutch("--rlimit", "files=1", "true").refused("files=1", "nofile")


class TestRootCaller:
    @pytest.fixture
    def as_root(self, box):
        Path("/home/root/project").mkdir(parents=True)
        return dict(root=True, cwd="/home/root/project",
                    env={"HOME": "/home/root", "XDG_RUNTIME_DIR": None})

    def test_private_files_in_etc_are_unreadable(self, box, as_root):
        Path("/etc/vault").mkdir(mode=0o700)
        Path("/etc/vault/key").write_text("key")
        script = "for f in shadow vault/key passwd; do cat /etc/$f >/dev/null && echo $f; done"
        assert box.inside(script, **as_root).out == "passwd"
        assert box.outside(script, **as_root).out.split() == ["shadow", "vault/key", "passwd"]

    def test_the_kernels_settings_cannot_be_opened_for_writing(self, box, as_root):
        script = "for f in sys/kernel/core_pattern sysrq-trigger; do " \
                 "test -w /proc/$f && echo $f; done; echo ran"
        assert box.inside(script, "--no-landlock", **as_root).out == "ran"
        assert "core_pattern" in box.outside(script, **as_root).out

    def test_root_cannot_nest(self, box, as_root):
        box.hutch("--nested", "true", **as_root).refused("root")


class TestOwnThings:
    def test_they_are_safe_under_a_writable_home(self, box):
        box.configure({})
        box.write("~/.local/state/hutch/audit/key", "key")
        script = """
            echo x > ~/ordinary; cat ~/.local/state/hutch/audit/key
            echo x > ~/.config/hutch/config.json && echo config
            mv ~/.config ~/moved && echo moved
            mkdir -p ~/.local/lib/hutch/plugins; touch ~/.local/lib/hutch/plugins/x && echo plugin
            ls /run/user/4242/hutch; echo ran"""
        assert box.inside(script, "--rw-map", "~", "--rw-map", "/run/user/4242").out == "ran"
        assert box.read("~/ordinary") == "x\n"
        assert box.outside(script).out.split() == ["keyconfig", "moved", "plugin", "ran"]

    def test_state_cannot_be_mapped(self, box):
        box.mkdir("~/.local/state/hutch/trust")
        box.hutch("--map", "~/.local/state/hutch/trust", "true").refused("state")

    def test_a_policy_that_lives_in_the_project_is_pinned(self, box):
        box.link("~/.config/hutch/config.json", box.write("dotfiles/hutch.json", "{}"))
        box.write(".hutch.json", "{}")
        script = "echo x > dotfiles/hutch.json; mv dotfiles d; rm .hutch.json; echo ran"
        assert box.inside(script).out == "ran"
        assert box.read("dotfiles/hutch.json") == box.read(".hutch.json") == "{}"
