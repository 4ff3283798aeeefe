"""No spelling, variable or earlier run gets round the policy."""
import shutil

FILE = "/etc/hutch/policy.json"


def test_a_cancelled_help_runs_no_subcommand_without_the_ceiling(box):
    box.organisation({"forbid": "network"})
    box.hutch("status", "--network").refused(FILE)
    for start in (["--help=false"], ["--version", "--no-version"]):
        box.hutch(*start, "status", "--network").refused("cannot be combined")
