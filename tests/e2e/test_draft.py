"""Init builds the core's mounts before the plan is finished. Only the finished plan counts."""
import pytest

from harness import machine
from harness.sdk import USER_PLUGINS, install_plugin, manifest

SOURCE = """
#include <hutch/plugin.h>
static int32_t add(hutch *h) { return %s; }
HUTCH_PLUGIN(.%s = add)
"""
MOUNTS = "cut -d ' ' -f 5,6 /proc/self/mountinfo | grep -v /.hutch/parents/ | sort"


@pytest.mark.parametrize("call, script, without, expected", [
    ('hutch_tmpfs(h, "/opt")', "ls /opt", "host", ""),
    ('hutch_bind(h, "/opt", NULL, HUTCH_WRITE)', "test -w /opt && echo writable", "", "writable"),
    ('hutch_tmpfs(h, "/var")', "ls /var; test -w /var && echo writable", "run tmp",
     "run tmp writable"),
    ('hutch_bind(h, "/opt/host", "/tmp", 0)', "ls /tmp", "", "file"),
    ('hutch_bind(h, "/opt/host", "/opt/beside", 0)', "ls /opt", "host", "beside host"),
    ('hutch_bind(h, "/dev/shm/shared", "/shared", 0)', "ls /shared", "", "file"),
    ('hutch_bind(h, "/opt/host", "/tmp/deep/er", 0)', "ls /tmp/deep/er", "", "file"),
])
def test_a_late_mount_gives_the_tree_that_an_early_one_does(box, call, script, without, expected):
    for folder in ("/opt", "/dev/shm"):
        machine.mount("tmpfs", folder, "tmpfs")
    box.write("/opt/host/file")
    box.write("/dev/shm/shared/file")
    script = f"{script}; true"
    assert box.inside(script).out.split() == without.split()
    trees = []
    for hook in ("plan", "planned"):
        install_plugin(box, "late", box.write("~/late.c", SOURCE % (call, hook)))
        box.write(f"{USER_PLUGINS}/late.json", manifest("late"))
        assert box.inside(script, "--late").out.split() == expected.split()
        trees.append(box.inside(MOUNTS, "--late").out)
    assert trees[0] == trees[1]


def test_a_launch_that_fails_late_says_so_once_and_leaves_nothing(box):
    install_plugin(box, "late", box.write("~/late.c", SOURCE % ("h ? -1 : 0", "planned")))
    box.write(f"{USER_PLUGINS}/late.json", manifest("late"))
    result = box.hutch("--late", "touch", "ran")
    result.refused("late", "planned")
    assert result.stderr.count("\n") == 1 and list(box.project.iterdir()) == []
