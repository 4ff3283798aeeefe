"""No spelling, variable or earlier run gets round the policy."""
import shutil

FILE = "/etc/hutch/policy.json"


def test_a_cancelled_help_runs_no_subcommand_without_the_ceiling(box):
    box.organisation({"forbid": "network"})
    box.hutch("status", "--network").refused(FILE)
    for start in (["--help=false"], ["--version", "--no-version"]):
        box.hutch(*start, "status", "--network").refused("cannot be combined")


def test_another_home_does_not_lift_the_ceiling(box):
    key = box.write("~/.ssh/key", "key")
    moved = {"HOME": box.mkdir("~/other")}
    script, shown = f"cat {key}; echo ran", f"--map={key.parent}"
    assert box.inside(script, shown, env=moved).out == "keyran"
    box.organisation({"never-map": "~/.ssh"})
    box.inside(script, shown, env=moved).refused(FILE)
    box.organisation({"enforce": {"mask": "~/.ssh/key"}})
    assert box.inside(script, shown, env=moved).out == "ran"


def test_forbidding_hosts_covers_the_private_spelling(box):
    assert box.inside("echo ran", "--allow-private-host=a.test").out == "ran"
    box.organisation({"forbid": "allow-host"})
    box.inside("echo ran", "--allow-private-host=a.test").refused(FILE)
