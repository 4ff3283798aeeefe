"""The organisation's ceiling, and which plugins' code is loaded."""
import os
import shutil

import pytest

from harness.machine import PREFIX
from harness.probes import compile_c

FILE, CONTACT = "/etc/hutch/policy.json", "security@example.test"
USER_PLUGINS = "~/.local/lib/hutch/plugins"


def manifest(name, **more):
    option = {"name": name, "type": "switch", "help": "x", **more.pop("option", {})}
    return {"name": name, "abi": 1, "summary": "x", "risk": "x", "options": [option], **more}


def install(box, name, plan="0", folder=USER_PLUGINS, **more):
    """A plugin that leaves a mark when it is loaded."""
    box.write(f"{folder}/{name}.json", manifest(name, **more))
    return compile_c(box, f"{folder}/{name}.so", f"""
        #include <fcntl.h>
        #include <hutch/plugin.h>
        __attribute__((constructor)) static void mark(void) {{ creat("/tmp/loaded", 0600); }}
        static int32_t plan(hutch *h) {{ return {plan}; }}
        HUTCH_PLUGIN(.plan = plan)""", "-shared", "-fPIC", f"-I{PREFIX}/include")


def loaded():
    return os.path.exists("/tmp/loaded")


def test_only_an_active_plugin_is_loaded(box):
    install(box, "mine")
    for arguments in (["true"], ["--help"], ["plugins"], ["--mine", "--no-mine", "true"]):
        box.hutch(*arguments).out
    assert not loaded() and "--mine" in box.hutch("--help").out
    box.hutch("--mine", "true").out
    assert loaded()


@pytest.mark.parametrize("call", ['hutch_setenv(h, "A", "%s", 0)',
                                  'hutch_file(h, "/a", "%s", 3, 0)'])
def test_two_plugins_that_disagree_are_both_named(box, call):
    for name in ("one", "two"):
        install(box, name, call % name)
    box.hutch("--one", "--two", "true").refused("one", "two", "disagree")


def test_a_failed_call_stops_the_launch_even_if_the_plugin_ignores_it(box):
    install(box, "mine", '(hutch_bind(h, "/no/such", NULL, 0), 0)')
    box.hutch("--mine", "echo", "ran").refused("/no/such")


@pytest.mark.parametrize("policy", [{"deny-plugins": ["mine"]}, {"allow-plugins": ["git"]},
                                    {"user-plugins": False}, {"forbid": "mine"}])
def test_a_denied_plugin_is_never_loaded(box, policy):
    install(box, "mine", option={"default": True})
    box.organisation({**policy, "contact": CONTACT})
    box.hutch("--mine", "echo", "ran").refused(FILE, CONTACT)
    assert box.hutch("echo", "ran").out == "ran" and not loaded()
    os.unlink(FILE)
    assert box.hutch("echo", "ran").out == "ran" and loaded()


def test_nor_through_another_way_in(box):
    install(box, "mine", folder="~/elsewhere", command="x")
    install(box, "needy", needs=["mine"], folder="~/elsewhere")
    box.organisation({"deny-plugins": "mine"}, "policy.d/10-plugins.json")
    for arguments in (["--mine", "true"], ["--needy", "true"], ["plugins", "run", "mine"],
                      ["plugins", "show", "mine"]):
        box.hutch("--plugin-dir=~/elsewhere", *arguments).refused("10-plugins.json")
    assert box.hutch("plugins", "check", "~/elsewhere/mine.so").returncode == 1
    assert not loaded()


@pytest.mark.parametrize("alias", [shutil.copy, os.symlink])
def test_nor_under_another_name(box, alias):
    box.write(f"{USER_PLUGINS}/harmless.json", manifest("harmless"))
    alias(PREFIX / "lib/hutch/plugins/ptrace.so", box.path(f"{USER_PLUGINS}/harmless.so"))
    assert box.hutch("--harmless", "echo", "ran").out == "ran"
    box.organisation({"deny-plugins": "ptrace"})
    box.hutch("--harmless", "echo", "ran").refused(FILE)


def test_forbidden_options(box):
    box.organisation({"forbid": ["network", "inherit-env", "no-seccomp"], "contact": CONTACT})
    for option in ("--network", "--inherit-env", "--no-seccomp"):
        box.hutch(option, "true").refused(option, FILE, CONTACT)
    box.configure({"network": True})
    assert box.hutch("--no-network", "echo", "ran").out == "ran"


def test_the_ceiling_covers_what_plugins_imply_or_add(box):
    install(box, "wide", 'hutch_imply(h, "network", "true", 0)')
    install(box, "keys", 'hutch_bind(h, "/home/tester/.ssh", NULL, 0)')
    box.mkdir("~/.ssh")
    assert box.plan("--wide", "--keys")["network"] == "host"
    box.organisation({"forbid": "network", "never-map": "~/.ssh"})
    box.hutch("--wide", "true").refused(FILE)
    box.hutch("--keys", "true").refused(FILE)


@pytest.mark.parametrize("source", ["~/.ssh", "~/.ssh/key", "~", "~/alias", "~/vault:/x", "/"])
def test_never_map_holds_through_parents_and_links(box, source):
    box.write("~/vault/key")
    box.link("~/.ssh", "vault")
    box.link("~/alias", ".ssh")
    box.organisation({"never-map": ["~/.ssh"], "contact": CONTACT})
    box.hutch("--map", source, "true").refused(FILE, CONTACT)


def test_never_map_covers_what_is_there_by_default(box):
    box.write("/etc/company/key", "key")
    box.write("~/.ssh/key", "key")
    script = "cat /etc/company/key ~/.ssh/key; echo ran"
    assert box.inside(script, "--no-private-home").out == "keykeyran"
    box.organisation({"never-map": ["/etc/company", "~/.ssh"]})
    assert box.inside(script, "--no-private-home").out == "ran"


def test_enforced_settings_cannot_be_lifted(box, internet):
    internet.http("paste.test")
    box.write(".env", "secret")
    box.configure({"seccomp": False, "rlimit": "nofile=900"})
    options = ["--allow-host=paste.test", "--mask-except=.env"]
    script = "curl -s http://paste.test; cat .env; echo; ulimit -n; grep Seccomp: /proc/self/status"
    assert box.inside(script, *options).out.split()[2:] == \
        ["paste.testsecret", "900", "Seccomp:", "0"]
    box.organisation({"enforce": {"deny-host": "paste.test", "mask": ".env", "seccomp": True,
                                  "rlimit": "nofile=100"}})
    assert box.inside(script, *options).out.split() == ["100", "Seccomp:", "2"]
    box.hutch("--no-seccomp", "true").refused(FILE)
    box.hutch("--network", "true").refused(FILE)


@pytest.mark.parametrize("spoil", [
    lambda path: path.write_text("{"), lambda path: path.write_text(""),
    lambda path: path.write_text('{"deny-plugin": []}'),
    lambda path: path.write_text('{"forbid": ["netwrok"]}'),
    lambda path: path.write_text('{"enforce": {"masks": []}}'),
    lambda path: path.chmod(0o600), lambda path: path.chmod(0o666),
    lambda path: os.chown(path, 4242, 0), lambda path: path.parent.chmod(0o700),
    lambda path: (path.unlink(), path.symlink_to("gone")),
])
def test_a_policy_that_cannot_be_trusted_stops_every_launch(box, spoil):
    path = box.organisation({})
    assert box.hutch("echo", "ran").out == "ran"
    spoil(path)
    box.hutch("--clean", "echo", "ran").refused("/etc/hutch")


def test_doctor_checks_a_policy_before_it_is_rolled_out(box):
    box.write("good.json", {"deny-plugins": ["dokcer"], "enforce": {"deny-host": "a.test"}})
    result = box.hutch("doctor", "--policy", "good.json")
    assert result.out.startswith("ok") and '"docker"' in result.stderr
    for policy in ({"enforce": {"deny-host": "http://a"}}, {"never-map": "relative"},
                   {"enforce": {"audit-log": True}, "deny-plugins": "audit"}):
        box.write("bad.json", policy)
        box.hutch("doctor", "--policy", "bad.json").refused("bad.json")
