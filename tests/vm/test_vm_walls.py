"""The sandbox's walls, from inside a guest, for its user and for its root."""
import pytest

from harness import git, machine, probes, processes
from harness.box import wait_for

# Runs the real init with its change of user made a no-op, as a guest that is taken over would be.
KEEP_ROOT = """
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_setresuid, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps});
    execl("/real-init", "init", (char *)0);
}"""
ACTS = {
    "read a key": "grep -q private ~/.ssh/id_ed25519",
    "read a masked file": "grep -q private .env",
    "read a denied file": "grep -q private denied",
    "read elsewhere": "grep -q private /srv/data/file",
    "see a variable": "env | grep -q private",
    "write the system": "touch /etc/mine/file",
    "write a read-only map": "touch /tmp/shown/new",
    "change the policy": "echo {} >.hutch.json",
    "resolve an unlisted host": "curl -s http://other.example.org",
    "dial an unlisted address": "curl -s -m 20 http://203.0.113.2",
    "reach the host's loopback": "curl -s -m 20 http://127.0.0.1:8000",
}


def give_the_command_root(box, vm):
    box.hutch(*vm, "--timeout", "1", "true")
    folder = box.mkdir("~/overlay")
    probes.compile_c(box, folder / "init", KEEP_ROOT, "-static")
    box.outside(f"""set -e; cp {machine.PREFIX}/lib/hutch/plugins/vm/init real-init
        ls | busybox cpio -o -H newc >>$(echo ~/.cache/hutch/vm/*.initramfs)""", cwd=folder).out


def succeeding(run):
    script = "\n".join(f'({act}) >/dev/null 2>&1 && echo "{name}"' for name, act in ACTS.items())
    return run(script + "\ntrue").out.splitlines()


@pytest.mark.parametrize("uid", ["4242", "0"])
def test_the_walls_stand_and_sigkill_leaves_no_qemu(box, internet, vm, uid):
    git.make_repository(box)
    for name in ("~/.ssh/id_ed25519", ".env", "denied", "/srv/data/file"):
        box.write(name, "private")
    box.write("/tmp/shown/file", "shown")
    box.write(".hutch.json", "{}")
    box.mkdir("/etc/mine")
    box.env["NOTE"] = "private"
    for name, port in [("example.com", 80), ("other.example.org", 80), ("127.0.0.1", 8000)]:
        internet.http(name, port=port)
    if uid == "0":
        give_the_command_root(box, vm)
    session = box.session(*vm, "--mask", ".env", "--deny-path", "denied", "--map", "/tmp/shown",
                          "--allow-host", "example.com")
    assert session.run("id -u; cat /tmp/shown/file; echo made >made").out == f"{uid}\nshown"
    assert box.path("made").stat().st_uid == machine.UID
    assert session.run("curl -s http://example.com").out == "hello from example.com"
    assert succeeding(session.run) == []

    # The host's save by rename is covered again, and a hook stays inside.
    box.outside("echo private >new && mv new .env").out
    wait_for(lambda: session.run("cat .env").out == "")
    session.run("echo planted >.git/hooks/pre-commit")
    assert not box.path(".git/hooks/pre-commit").exists()

    # Nothing of the virtual machine's own is in any share, whoever mounts it.
    assert session.run("ls -d /.hutch-vm /dev/kvm 2>/dev/null; grep -cE 'vmx|svm' /proc/cpuinfo; "
                       "grep -l qem[u] /proc/[0-9]*/comm; true").out == "0"
    qemu = next(pid for pid in processes.family(session.process.pid)
                if processes.field(pid, "Name") == ["qemu-system-x86"])
    words = open(f"/proc/{qemu}/cmdline").read().split("\0")
    shares = {word.split(",path=")[1] for word in words if ",path=" in word}
    assert {"/usr", "/home", "/tmp"} <= shares
    assert not shares & {"/", "/proc", "/sys", "/dev", "/.hutch-vm"}
    assert processes.field(qemu, "CapEff") == ["0" * 16]

    session.process.kill()
    wait_for(lambda: processes.field(qemu, "State")[:1] in ([], ["Z"]))
    assert succeeding(box.outside) == list(ACTS)
