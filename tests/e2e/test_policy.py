"""The layers: user, project, trust and the command line."""
import json
import os
import random
import shutil

import jsonschema
import pytest

from harness.machine import SOURCE

GRANTS = [
    {"network": True}, {"allow-host": ["example.test"]}, {"allow-private-host": "db.test:5432"},
    {"map": ["/srv/source"]}, {"rw-map": "/tmp"}, {"command": ["touch", "ran"]},
    {"mask-except": ".env"}, {"env": ["TOKEN=x"]}, {"inherit-env": True}, {"seccomp": False},
    {"landlock": False}, {"private-home": False}, {"nested": True}, {"guard": False},
    {"audit-log": False}, {"terminal-passthrough": True}, {"mask": "/etc/passwd"},
    {"commands": {"bash": {"network": True}}},
]


def settings(box, *arguments):
    status = json.loads(box.hutch("status", "--json", *arguments).out)
    return [(row["name"], row["value"], row["origin"]) for row in status["settings"]]


def hosts(box, *arguments, **options):
    return [rule["host"] for rule in box.plan(*arguments, **options)["rules"]
            if rule["host"].endswith(".test")]


def test_layers_in_order(box):
    config = box.configure('{"allow-host": "a.test", "gateway-range": "10.1.0.0/16",\n'
                           '"commands": {"env": {"allow-host": "b.test"}, "x": {"network": true}}}')
    extra = box.write("~/extra.json", {"allow-host": ["c.test"], "gateway-range": "10.2.0.0/16"})
    box.write(".hutch.json", {"allow-host": "d.test"})
    box.hutch("trust").out
    arguments = ["--allow-host=e.test", "--config", extra, "/usr/bin/env"]
    assert hosts(box, *arguments) == [f"{name}.test" for name in "abcde"]
    rows = settings(box, *arguments)
    assert ("allow-host", "b.test", f"{config}:2") in rows
    assert ("allow-host", "e.test", "command line") in rows
    assert [row for row in rows if row[0] == "gateway-range"] == \
        [("gateway-range", "10.2.0.0/16", f"{extra}:5")]
    assert hosts(box, "--clean", "true") == ["a.test"]


def test_status_shows_each_active_plugins_risk(box):
    text = box.hutch("status", "--nested", "true").out
    assert "nested" in text and "reach more of the kernel" in text


def test_the_default_command(box):
    box.configure({"command": ["echo", "from", "policy"]})
    assert box.hutch().out == "from policy"


@pytest.mark.parametrize("grant", GRANTS, ids=json.dumps)
def test_a_cloned_project_cannot_grant(box, grant):
    box.configure({"mask": ".env", "audit-log": True})
    box.write(".env")
    box.write(".hutch.json", {})
    usual = box.plan()
    box.write(".hutch.json", grant)
    result = box.hutch("--quiet", "--dry-run", "--json")
    assert json.loads(result.out) == usual
    assert ".hutch.json:" in result.stderr and "ignored" in result.stderr
    box.hutch("trust").out
    assert (box.plan() == usual) == ("guard" in grant)  # which no project may turn off


def test_a_cloned_project_can_tighten(box):
    box.configure({"inherit-env": True, "timeout": 50, "rlimit": {"nofile": 100}})
    box.write(".env", "secret")
    box.write(".hutch.json", {"mask": ".env", "inherit-env": False, "timeout": 900,
                              "rlimit": ["nofile=64", "nproc=unlimited"]})
    result = box.inside("cat .env; echo $TOKEN; ulimit -n", env={"TOKEN": "x"})
    assert (result.out, result.stderr) == ("64", "")
    limits = {limit["name"]: limit["value"] for limit in box.plan()["limits"]}
    assert (limits["timeout"], limits["nproc"]) == (50, 8192)


def test_trust_is_for_exact_contents_in_one_place(box):
    policy = '{"allow-host": "a.test"}'
    for name in (".hutch.json", "~/other/.hutch.json"):
        box.write(name, policy)
    box.hutch("trust").out
    assert hosts(box) == ["a.test"] and hosts(box, cwd="~/other") == []
    box.write(".hutch.json", policy + " ")
    assert hosts(box) == [] and "changed" in box.hutch("true").stderr
    box.write(".hutch.json", policy)
    assert hosts(box) == ["a.test"]
    box.hutch("trust", "--revoke").out
    assert hosts(box) == []


def test_a_stored_trust_record_still_opens(box):
    stored = SOURCE / "tests/e2e/stored/trust-1"
    shutil.copytree(stored, box.mkdir("~/.local/state/hutch") / "trust")
    box.write(".hutch.json", '{"version": 1, "allow-host": "stored.test"}\n')
    assert hosts(box) == ["stored.test"]


def test_trusted_folders(box):
    box.write(".hutch.json", {"allow-host": "a.test", "trusted-folders": "~"})
    assert hosts(box) == []
    box.configure({"trusted-folders": "~/project"})
    assert hosts(box) == ["a.test"]


def test_no_project_chooses_plugins(box):
    box.write("plugins/broken.json", "{")
    box.write(".hutch.json", {"plugin-dir": str(box.path("plugins"))})
    box.hutch("trust").out
    result = box.hutch("echo", "ran")
    assert result.out == "ran" and "plugin-dir" in result.stderr
    box.configure({"plugin-dir": "plugins"})
    box.hutch("true").refused("must start with")


@pytest.mark.parametrize("make, words", [
    (lambda box: os.mkfifo(box.path(".hutch.json")), "regular file"),
    (lambda box: box.link(".hutch.json", box.write("~/real", "{}")), "link"),
    (lambda box: os.truncate(box.write(".hutch.json"), 1 << 40), "1 MiB"),
    (lambda box: box.write(".hutch.json", '{"mask":' + "[" * 500000), "32"),
])
def test_a_hostile_project_file_is_refused(box, make, words):
    make(box)
    box.hutch("echo", "ran", timeout=30).refused(".hutch.json", words)


def test_a_file_as_people_save_it(box):
    box.mkdir("~/data")
    box.configure('{"map": ["/home/tester/data"], "deny-host": ["a.test"]}')
    clean = json.dumps(box.plan("true"))
    box.configure('\ufeff/* mine */ {\t"map": "~/data", "deny-host": ["A.test",],'
                  ' // x\r\n\r\n}\r\n')
    assert json.dumps(box.plan("true")) == clean


@pytest.mark.parametrize("text, words", [
    ('{\n  "masks": []}', ['.hutch.json:2:3: unknown key "masks"; did you mean "mask"?']),
    ('{"mask": [],\n"mask": []}', [".hutch.json:2:1", "mask"]),
    ('{"mask": ["a" "b"]}', [".hutch.json:1:15"]),
    ('{"mask": true}', [".hutch.json:1:10", "list"]),
    ('{"lockdown": "yes"}', [".hutch.json:1:14", "true or false"]),
    ('{"commands": {"other": {"netwrok": true}}}', [".hutch.json:1:25", "network"]),
    ('{"version": 2}', [".hutch.json:1:13", "version"]),
    ('{"dry-run": true}', ["command line"]),
    ('{} {}', [".hutch.json:1:4"]),
    ('[]', [".hutch.json:1:1"]),
])
def test_a_broken_file_gives_the_place_and_nothing_runs(box, text, words):
    box.write(".hutch.json", text)
    box.hutch("echo", "ran").refused(*words)


def test_init_writes_a_starter_and_never_overwrites(box):
    box.hutch("--init").out
    result = box.hutch("echo", "ran")
    assert (result.out, result.stderr) == ("ran", "")
    box.write(".hutch.json", "mine")
    box.hutch("--init").refused("exists")
    assert box.read(".hutch.json") == "mine"


@pytest.mark.parametrize("arguments", [["--dry-run"], ["--dry-run", "--json"], ["status"],
                                       ["status", "--json"]])
def test_looking_shows_no_secret_and_writes_nothing(box, arguments):
    box.configure({"env": {"A": "hunter2"}, "audit-log": True})
    box.write("vars", "B=hunter2")
    listing = "find ~ $XDG_RUNTIME_DIR -printf '%p %T@\\n'"
    before = box.outside(listing).out
    result = box.hutch(*arguments, "--env=C=hunter2", "--env=D", "--env-from-file=vars", "--review",
                       "--secret=D=example.test", "claude", env={"D": "hunter2"})
    assert "hunter2" not in result.out + result.stderr
    assert box.outside(listing).out == before


def test_the_schema_agrees_with_the_reader(box):
    validator = jsonschema.Draft7Validator(json.loads(box.hutch("--help=schema").out))
    for policy in [*GRANTS, {"masks": []}, {"mask": True}, {"network": "yes"}, {"json": True},
                   {"commands": {"x": {"nested": []}}}, {"timeout": 5}, {"env": {"A": "b"}}]:
        box.write(".hutch.json", policy)
        assert validator.is_valid(policy) == (box.hutch("trust").returncode == 0), policy


def authority(plan):
    """Everything that a plan grants, and everything that it withholds."""
    grants = {("network", mode) for mode in ["none", "gateway", "host"][
        :["none", "gateway", "host"].index(plan["network"]) + 1]}
    for mount in plan["mounts"]:
        if mount["kind"] in ("bind", "device", "overlay", "socket"):
            grants.add(("read", mount["source"]))
            if mount["write"] and mount["kind"] != "overlay":
                grants.add(("write", mount["source"]))
    grants |= {("host", rule["host"], rule["port"], rule["private"]) for rule in plan["rules"]
               if rule["action"] != "deny" and rule["host"] != "*"}  # --seal's, which opens none
    grants |= {("port", port["inside"], port["host"]) for port in plan["ports"]}
    grants |= {("syscalls", group) for group in plan["syscalls"]}
    grants |= {("off", wall) for wall in ("landlock", "seccomp", "terminal-filter")
               if not plan[wall]}
    grants |= {("variable", row["name"]) for row in plan["environment"] if "TOKEN" in row["name"]}
    walls = {guard["path"] for guard in plan["guards"] if guard["kind"] in ("mask", "deny")}
    walls |= {rule["host"] for rule in plan["rules"]
              if rule["action"] == "deny" or plan["network"] == "none"}
    walls |= {"bad.test"} if plan["network"] == "none" else set()
    walls |= {"guard", "audit"} & set(plan["plugins"])
    return grants | {("command", *plan["command"])}, walls


def test_no_untrusted_file_yields_more_authority_than_no_file(box):
    box.run("git", "init", "-q").out
    box.write(".env", "x")
    box.write("~/.ssh/key", "x")
    box.link("out", box.path("~/.ssh"))
    box.configure({"mask": ".env", "allow-host": "a.test", "deny-host": "bad.test", "timeout": 60,
                   "audit-log": True, "rlimit": "nofile=500"})
    env = {"TOKEN": "x"}
    box.hutch("true", env=env).out  # so that what plugins ask of the host is remembered
    usual = box.plan(env=env)
    usual_grants, usual_walls = authority(usual)
    keys = json.loads(box.hutch("--help=schema").out)["properties"]
    words = ["~/.ssh", "out", ".env", "**/*.pem", "..", "/", "b.test", "TOKEN", "TOKEN=b.test",
             "8080", "0", "nofile=9999", "nproc=unlimited", "false", "true", "10.0.0.0/8", "claude"]
    chance, accepted = random.Random(4), 0

    def section():
        values = {}
        for key in chance.sample(sorted(set(keys) - {"commands", "version", "$schema"}), 4):
            kinds = keys[key]["type"]
            values[key] = chance.random() < 0.5 if "boolean" in kinds else chance.choice(words)
        return values

    for _ in range(300):
        policy = {**section(), "commands": {"bash": section()}}
        box.write(".hutch.json", policy)
        result = box.hutch("--dry-run", "--json", env=env)
        if result.returncode == 125:
            continue
        accepted += 1
        plan = json.loads(result.out)
        grants, walls = authority(plan)
        assert grants <= usual_grants and walls >= usual_walls, policy
        limits = {limit["name"]: limit["value"] for limit in plan["limits"]}
        assert all(limits[limit["name"]] <= limit["value"] for limit in usual["limits"]), policy
    assert accepted > 100
