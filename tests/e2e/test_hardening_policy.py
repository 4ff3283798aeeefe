"""No spelling, variable or earlier run gets round the policy."""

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


def test_a_trusted_folder_does_not_trust_what_a_sandbox_wrote(box):
    box.configure({"trusted-folders": "~"})
    policy, show = {"env": "GRANTED=yes"}, "echo ${GRANTED:-no}"
    box.write("~/mine/.hutch.json", policy)
    assert [box.inside(show, cwd="~/mine").out for _ in range(2)] == ["yes", "yes"]

    box.write("draft", policy)
    box.inside("mkdir sub; cp draft .hutch.json; cp draft sub/.hutch.json").out
    for folder in ("sub", "."):
        result = box.inside(show, cwd=folder)
        assert result.out == "no" and "a sandbox could have written" in result.stderr
        box.hutch("trust", cwd=folder).out
        assert box.inside(show, cwd=folder).out == "yes"


def test_a_manifest_that_is_linked_into_the_project_is_pinned(box):
    manifest = box.write("mine.json", {"name": "mine", "abi": 1, "summary": "s", "risk": "r"})
    script = "echo >> mine.json && echo changed || echo kept"
    assert box.inside(script).out == "changed"
    box.link("~/.local/lib/hutch/plugins/mine.json", manifest)
    assert box.inside(script).out == "kept"
