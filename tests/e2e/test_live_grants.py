"""`hutch runs` and `hutch allow`."""
import json

import pytest

from harness.box import wait_for

FETCH = "curl -s https://example.test"


def runs(box):
    return json.loads(box.hutch("runs", "--json").out)["runs"]


def test_a_refused_host_is_listed_and_opens_without_a_restart(box, internet):
    internet.https("example.test")
    session = box.session()
    assert session.run(FETCH).returncode == 6
    assert runs(box)[0]["refused"] == \
        [{"host": "example.test", "port": 0, "reason": "unlisted", "count": 1}]
    assert "example.test" in box.hutch("runs").out
    box.hutch("allow", "example.test").out
    assert session.run(FETCH).out == "hello from example.test"
    session.end()
    assert runs(box) == []


def test_only_the_chosen_run_is_opened(box, internet):
    internet.https("example.test")
    first, second = box.session(), box.session()
    box.hutch("allow", "example.test").refused("--run")
    box.hutch("allow", "example.test", "--run", second.run("echo $HUTCH_RUN").out).out
    assert (first.run(FETCH).returncode, second.run(FETCH).returncode) == (6, 0)


def test_a_killed_run_leaves_the_list(box):
    box.session().process.kill()
    wait_for(lambda: runs(box) == [])
    assert not list(box.path("/run/user/4242/hutch").iterdir())


def test_nothing_inside_can_grant(box, internet):
    internet.https("example.test")
    box.session()
    script = f"/srv/hutch/bin/hutch allow example.test; {FETCH}"
    result = box.inside(script, "--map=/srv/hutch", "--rw-map=/run/user/4242")
    assert result.returncode == 6 and "no sandbox is running" in result.stderr


def test_nor_a_sandbox_that_was_given_anothers_socket(box):
    victim = box.session(env={"XDG_RUNTIME_DIR": box.mkdir("~/other")})
    run = victim.run("echo $HUTCH_RUN").out
    allow = f"XDG_RUNTIME_DIR=~/other /srv/hutch/bin/hutch allow example.test --run {run}"
    assert box.inside(allow, "--map=/srv/hutch", "--rw-map=~/other").returncode == 125
    assert box.outside(allow).returncode == 0


@pytest.mark.parametrize("policy", [{"enforce": {"deny-host": "test"}}, {"forbid": "allow-host"}])
def test_the_ceiling_holds(box, internet, policy):
    internet.https("example.test")
    box.organisation(policy)
    session = box.session()
    box.hutch("allow", "example.test").refused("policy.json")
    assert session.run(FETCH).returncode == 6


@pytest.mark.parametrize("before", [
    None, "// mine", "\ufeff{ /* mine é */ }", '{\r\n"mask": "é", // mine\r\n}\r\n',
    '{"mask": "é", "allow-host": [ // mine\n"old.test"]}',
    '{"allow-host": "old\\u002etest"} // mine',
])
def test_save_keeps_the_users_file(box, before):
    if before:
        box.link("~/.config/hutch/config.json", box.write("~/dotfiles/hutch.json", before))
    for _ in range(2):
        box.hutch("allow", "--save", "New.test").out
    hosts = [rule["host"] for rule in box.plan()["rules"] if rule["host"].endswith(".test")]
    assert hosts == ["new.test"] + ["old.test"] * ("old" in (before or ""))
    assert not before or "mine" in box.read("~/dotfiles/hutch.json")
    assert box.path("~/.config/hutch/config.json").is_symlink() == bool(before)
