"""`hutch runs` and `hutch allow`."""
import json
import socket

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


def test_a_map_and_a_writable_map_arrive_under_home(box):
    box.write("~/papers/2026/one", "text")
    box.write("~/notes/old", "old")
    box.write("~/single", "file")
    session = box.session()
    assert session.run("cat ~/papers/2026/one").returncode == 1
    box.hutch("allow", "--map", "../papers/2026", "--map", "~/single", "--rw-map", "~/notes").out
    assert session.run("cat ~/papers/2026/one ~/single; echo new >~/notes/new").out == "textfile"
    assert "Read-only" in session.run("touch ~/papers/2026/two").stdout
    assert box.read("~/notes/new") == "new\n"
    box.hutch("allow", "--rw-map", "~/papers/2026").out
    session.run("touch ~/papers/2026/two").out
    assert box.path("~/papers/2026/two").exists()
    assert f"allowed --rw-map={box.home}/notes" in session.run("cat /run/hutch/README").out
    session.end()


def test_a_folder_arrives_over_a_file_of_it_that_shows_already(box):
    for name in ("one", "two"):
        box.write(f"~/bin/{name}", name)
    session = box.session("--map", "~/bin/one")
    box.hutch("allow", "--rw-map", "~/bin").refused("would hide")
    box.hutch("allow", "--map", "~/bin").out
    assert session.run("cat ~/bin/*").out == "onetwo"


def test_masks_hold_in_a_live_map(box):
    box.write("~/lib/early.pem", "secret")
    box.write("~/lib/open", "open")
    session = box.session("--mask", "~/lib/**/*.pem")
    box.write("~/lib/deep/late.pem", "secret")
    box.hutch("allow", "--rw-map", "~/lib").out
    assert session.run("cd ~/lib; cat early.pem deep/late.pem open").out == "open"
    box.write("~/lib/later.pem", "secret")
    wait_for(lambda: session.run("cat ~/lib/later.pem").out == "")


@pytest.mark.parametrize("policy, path, cause", [
    ({"never-map": ["~/lib/keys"]}, "~/lib", "forbidden"),
    ({"forbid": ["rw-map"]}, "~/lib", "forbidden"),
    ({}, "~", "hutch's own"), ({}, "~/absent", "No such file"), ({}, "~/made", "its own"),
    ({}, "/srv/disk", "only paths under home"), ({}, "out", "leads out of the project"),
])
def test_a_refused_map_leaves_the_run_as_it_was(box, policy, path, cause):
    box.organisation(policy)
    box.write("~/lib/keys/one", "secret")
    box.mkdir("~/made")
    box.link("out", box.path("~/lib"))
    session = box.session()
    session.run("mkdir ~/made; echo mine >~/made/file").out
    box.hutch("allow", "--rw-map", path).refused(cause)
    assert session.run("cat ~/made/file; ls ~/lib 2>/dev/null; true").out == "mine"
    session.end()


def test_a_link_inside_cannot_aim_a_live_map(box):
    box.write("~/lib/sub/file", "text")
    session = box.session()
    session.run("ln -s project ~/lib").out
    box.hutch("allow", "--map", "~/lib/sub").refused("inside")
    assert not box.path("sub").exists()


def test_lockdown_takes_no_map(box):
    box.session("--lockdown")
    box.hutch("allow", "--map", box.mkdir("~/lib")).refused("--lockdown")


def serve_inside(session, port, text):
    session.run(f"socat TCP-LISTEN:{port},bind=127.0.0.1,fork 'EXEC:echo {text}' "
                ">/dev/null 2>&1 &").out


def answer_on_host(box, port):
    return box.outside(f"socat -u TCP:127.0.0.1:{port} -").stdout.strip()


def test_ports_open_without_a_restart(box, internet):
    internet.http("127.0.0.1", port=8001)
    session = box.session()
    serve_inside(session, 3000, "inside")
    assert session.run("curl -s localhost:8001").returncode == 7 and not answer_on_host(box, 3000)
    box.hutch("allow", "--publish", "3000", "--forward", "8001").out
    assert session.run("curl -s localhost:8001").out == "hello from localhost:8001"
    assert wait_for(lambda: answer_on_host(box, 3000)) == "inside"
    box.hutch("allow", "--publish", "4000:8001").refused("8001", "in use")
    box.hutch("allow", "--publish", "many").refused("give a port")
    session.end()


def test_a_taken_port_is_refused_though_its_server_is_published_on_another(box):
    session = box.session("--publish-port=3000")
    with socket.create_server(("127.0.0.1", 3001)):
        box.hutch("allow", "--publish", "3000:3001").refused("in use")
    box.hutch("allow", "--publish", "3000:3001", "--publish", "3000").out
    session.end()


def test_a_denied_plugin_grants_nothing_live(box):
    box.organisation({"deny-plugins": ["ports"]})
    box.session()
    box.hutch("allow", "--publish", "3000").refused("forbidden")


def test_auto_publish_shows_each_new_server_and_not_hutchs_own(box):
    session = box.session("--auto-publish", "--forward-port", "8001")
    for port in (3000, 3001):
        serve_inside(session, port, port)
        assert wait_for(lambda: answer_on_host(box, port)) == str(port)
    assert ":8001" not in box.run("ss", "-ltn").out
    assert session.end().stderr.splitlines() == [
        "hutch: published localhost:3000", "hutch: published localhost:3001"]


def test_auto_publish_waits_for_a_port_keeps_it_and_gives_it_back(box):
    def listening():
        return box.run("ss", "-Hltnp", "sport = 3000", root=True).out

    holder = box.start("socat", "TCP-LISTEN:3000,reuseaddr", "-")
    wait_for(listening)
    session = box.session("--auto-publish")
    server = session.run("socat TCP-LISTEN:3000,fork 'SYSTEM:echo 3000' >/dev/null 2>&1 & echo $!")
    assert "Address already in use" in session.process.stderr.readline()
    holder.kill()
    assert session.process.stderr.readline() == "hutch: published localhost:3000\n"
    session.run("sleep 4").out
    assert wait_for(lambda: answer_on_host(box, 3000)) == "3000"
    session.run(f"kill {server.out}").out
    wait_for(lambda: not listening())
    session.end()


def test_the_summary_inside_names_the_plan_and_no_value(box):
    text = box.inside("cat /run/hutch/README", "--allow-host=docs.test", "--mask=.env",
                      "--env=KEY=hunter2").out
    assert all(word in text for word in (f"  {box.project}\n", "docs.test", ".env", "hutch allow"))
    assert "hunter2" not in text


def test_the_summary_has_each_refusal_with_the_command_that_lifts_it(box, internet):
    internet.https("example.test")
    internet.tcp("plain.test", 443, lambda client: client.sendall(client.recv(9) and b"plain"))
    internet.host("near.test", "10.0.0.1")
    internet.https("near.test")
    session = box.session("--agent=claude", "--allow-host=plain.test", "--allow-host=near.test")
    plain = "echo hello | socat -t 9 - TCP:plain.test:443 2>&-; true"
    session.run(f"{FETCH}; {FETCH}; {plain}; curl -s https://near.test https://sentry.io; true").out
    lines = session.run("grep blocked /run/hutch/README").out.splitlines()
    assert len(lines) == 3 and lines[2].endswith("--allow-private-host near.test")
    for line in lines:
        box.outside(line[line.index("hutch allow"):]).out
    assert session.run(f"{FETCH}; {plain}").out == "hello from example.testplain"
    assert session.run("curl -s https://near.test").out == "hello from near.test"


def test_a_private_host_needs_its_own_option_and_the_organisations_leave(box, internet):
    for name, address in (("near.test", "10.0.0.1"), ("next.test", "10.0.0.2")):
        internet.host(name, address)
        internet.https(name)
    session = box.session()
    box.hutch("allow", "near.test", "next.test").out
    box.hutch("allow", "--allow-private-host", "near.test", "--save").out
    assert session.run("curl -s https://near.test https://next.test; true").out \
        == "hello from near.test"
    assert json.loads(box.read("~/.config/hutch/config.json")) == {
        "allow-private-host": ["near.test"]}
    box.organisation({"forbid": "allow-private-host"})
    box.hutch("allow", "--allow-private-host", "next.test").refused("policy.json")


def test_under_lockdown_no_grant_is_offered(box):
    script = f"{FETCH}; cat /run/hutch/README ~/.claude/rules/hutch.md"
    text = box.inside(script, "--lockdown", "--agent=claude").out
    assert "no network" in text and "inside hutch" in text and "hutch allow" not in text


def test_a_path_that_would_stop_every_launch_is_not_saved(box):
    box.hutch("allow", "--map", "/absent", "--save").refused("/absent", "No such file")
    box.hutch("true").out
