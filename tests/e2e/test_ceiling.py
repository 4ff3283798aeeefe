"""The organisation's ceiling binds every source of a grant, and gives way to nobody."""
import json
import socket

import pytest

from harness.sdk import USER_PLUGINS, manifest

FILE, CONTACT = "/etc/hutch/policy.json", "security@example.test"
PRESET = "~/.config/hutch/agents/mine.json"
TABLE = "~/.config/hutch/toolchains/table.json"
FETCH = "curl -s https://far.test || echo stopped"
KEY = {"KEY": "k" * 40, "GH_ENTERPRISE_TOKEN": "k" * 40}


def bind(box, **policy):
    box.organisation({**{key.replace("_", "-"): value for key, value in policy.items()},
                      "contact": CONTACT})


def outcome(result):
    if result.returncode == 125:
        result.refused(FILE, CONTACT)
        return "refused"
    return "reached" if "hello from" in result.out else result.out


# options, variables, files; then what "forbid" and "only-hosts" make of it
SOURCES = {
    "allow-host": (["--allow-host=far.test"], {}, {}, "refused", "refused"),
    "private": (["--allow-private-host=far.test"], {}, {}, "refused", "refused"),
    "allow-http": (["--allow-http=GET far.test/**"], {}, {}, "refused", "refused"),
    "secret": (["--secret=KEY=far.test"], {}, {}, "refused", "refused"),
    "file": ([], {}, {"~/.config/hutch/config.json": {"secret": "KEY=far.test"}},
             "stopped", "stopped"),
    "preset": (["--agent=mine"], {}, {PRESET: {"version": 1, "hosts": ["far.test"]}},
               "stopped", "stopped"),
    "table": ([], {}, {TABLE: {"version": 1, "toolchains": {
        "mine": {"programs": ["sh"], "hosts": ["far.test"]}}}}, "stopped", "stopped"),
    "manifest": (["--mine"], {}, {f"{USER_PLUGINS}/mine.json":
                                  manifest("mine", grants={"allow-host": "far.test"})},
                 "refused", "refused"),
    "ssh": (["--ssh=far.test:443"], {"SSH_AUTH_SOCK": "/home/tester/agent"}, {},
            "reached", "refused"),
    "index": ([], {"PIP_INDEX_URL": "https://far.test/simple"}, {}, "reached", "stopped"),
    "github": (["--github"], {"GH_HOST": "far.test"}, {}, "reached", "refused"),
    "network": (["--network"], {}, {}, "reached", "refused"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_no_source_gets_a_host_past_the_ceiling(box, internet, source):
    options, env, files, under_forbid, under_only_hosts = SOURCES[source]
    internet.https("far.test")
    for name, content in files.items():
        box.write(name, content)
    if source == "ssh":
        box.outside("ssh-agent -a ~/agent >/dev/null 2>&1").out

    def fetch():
        return outcome(box.inside(FETCH, *options, env={**KEY, **env}))
    assert fetch() == "reached"
    bind(box, forbid="allow-host")
    assert fetch() == under_forbid
    bind(box, only_hosts="near.test")
    assert fetch() == under_only_hosts


def test_only_hosts_opens_nothing_and_its_files_intersect(box, internet):
    hosts = ["a.corp.test", "b.corp.test", "other.test"]
    for host in hosts:
        internet.https(host)
    script = "".join(f"curl -sf https://{host} >/dev/null && echo {host};" for host in hosts)
    allowed = ["--allow-host=corp.test"]
    bind(box, only_hosts=["corp.test", "other.test"])
    assert box.inside(script + "true").out == ""
    assert box.inside(script + "true", *allowed).out.split() == hosts[:2]
    box.organisation({"only-hosts": "a.corp.test"}, "policy.d/team.json")
    assert box.inside(script + "true", *allowed).out.split() == hosts[:1]
    box.hutch("--allow-host=other.test", "true").refused("team.json", CONTACT)
    box.hutch("--allow-host=a.corp.test:22", "true").refused(FILE)


def test_a_default_host_beyond_it_is_dropped_in_silence(box):
    assert len(box.plan("--agent=claude", "true")["rules"]) > 1
    bind(box, only_hosts="api.anthropic.com")
    assert {rule["host"] for rule in box.plan("--agent=claude", "true")["rules"]} == \
        {"api.anthropic.com"}
    for sealing in ("--no-seal", "--seal"):
        result = box.hutch("--agent=claude", sealing, "echo", "ran")
        assert result.out == "ran" and FILE not in result.stderr


def test_only_hosts_bounds_forwarded_ports_and_live_grants(box, internet):
    internet.https("far.test")
    internet.https("near.test")
    bind(box, only_hosts=["near.test", "localhost:5432"])
    box.hutch("--forward-port=3128", "true").refused(FILE)
    box.hutch("--forward-port=5432", "true").out
    session = box.session()
    box.hutch("allow", "far.test").refused(FILE, CONTACT)
    box.hutch("allow", "near.test").out
    assert session.run(FETCH).out == "stopped"
    assert session.run("curl -s https://near.test").out == "hello from near.test"


def test_the_ceiling_binds_live_maps_and_ports(box):
    box.write("~/lib/.env", "secret")
    box.write("~/lib/code", "code")
    box.write("~/vault/key", "key")
    bind(box, only_hosts=[], never_map="~/vault", enforce={"mask": ".env", "audit-log": True})
    session = box.session()
    box.hutch("allow", "--map", "~/lib").out
    assert session.run("cat ~/lib/.env ~/lib/code").out == "code"
    box.hutch("allow", "--map", "~/vault").refused(FILE, CONTACT)
    box.hutch("allow", "--forward", "3128").refused(FILE, CONTACT)
    box.hutch("allow", "--rw-map", "~/lib", "--publish", "3000").out
    assert session.run("touch ~/lib/new; cat ~/lib/.env ~/lib/code").out == "code"
    bind(box, forbid=["map", "publish-port"], enforce={"audit-log": True})
    box.hutch("allow", "--rw-map", "~/lib").refused(FILE, CONTACT)
    box.hutch("allow", "--publish", "3001").refused(FILE, CONTACT)
    session.end()
    log = box.hutch("audit", "show").out
    assert log.count(" forbidden  ") == 4 and box.path("~/lib/new").exists()
    for grant in ("map value=/home/tester/lib", "rw-map value=/home", "publish-port value=3000"):
        assert f"option={grant}" in log


def test_a_run_keeps_the_ceiling_that_it_started_under(box):
    box.mkdir("~/lib")
    bind(box, forbid=["map", "publish-port", "forward-port"], enforce={"audit-log": True})
    session = box.session()
    bind(box)
    for grant in ("--map=~/lib", "--rw-map=~/lib", "--publish-port=3000", "--forward-port=3000"):
        box.hutch("allow", grant).refused(FILE, CONTACT)
    assert session.run("ls ~").out == "project"
    session.end()
    assert box.hutch("audit", "show").out.count(" forbidden  ") == 4


def test_the_readme_inside_gives_the_command_or_the_contact(box, internet):
    bind(box, only_hosts="near.test")
    script = "curl -s https://near.test; curl -s https://far.test; grep blocked /run/hutch/README"
    near, far = box.inside(script).out.splitlines()
    assert "hutch allow" in near and near.endswith(" near.test")
    assert "hutch allow" not in far and "far.test" in far and CONTACT in far


def test_nobody_is_asked_about_a_host_beyond_the_ceiling(box, internet):
    internet.https("far.test")
    bind(box, only_hosts="near.test")
    result = box.inside(FETCH, "--ask", timeout=50)
    assert result.out == "stopped" and "hutch allow" not in result.stderr
    assert CONTACT in result.stderr


def test_secrets_and_rules_still_work_on_a_host_that_is_open_anyway(box, internet):
    server = internet.https("far.test")
    bind(box, forbid="allow-host", enforce={"allow-host": "far.test"})
    box.inside('curl -s -H "Authorization: $KEY" https://far.test/a; curl -s https://far.test/b',
               "--secret=KEY=far.test", "--allow-http=GET far.test/a", env=KEY).out
    assert [(seen.path, seen.headers["Authorization"]) for seen in server.requests] == \
        [("/a", KEY["KEY"])]


@pytest.mark.parametrize("options, name, content", [
    (["--agent=mine"], PRESET, {"version": 1, "state": ["~/papers/"], "pass": ["TOKEN"]}),
    ([], f"{USER_PLUGINS}/mine.json",
     manifest("mine", commands=["sh"], grants={"map": "~/papers", "env": "TOKEN"})),
])
def test_forbid_covers_a_users_own_preset_or_manifest(box, options, name, content):
    box.write("~/papers/draft", "draft")
    box.write(name, content)
    script, env = 'cat ~/papers/draft; echo "$TOKEN ran"', {"TOKEN": "token"}
    assert box.inside(script, *options, env=env).out == "drafttoken ran"
    bind(box, forbid=["map", "rw-map", "env"])
    result = box.inside(script, *options, env=env)
    assert result.out == "ran" and CONTACT in result.stderr


def test_forbid_leaves_what_bundled_plugins_grant(box):
    arguments, env = ["--agent=claude", "--host-shm", "true"], {"ANTHROPIC_API_KEY": "k"}
    before = box.plan(*arguments, env=env)
    bind(box, forbid=["map", "rw-map", "env", "allow-host"])
    after = box.plan(*arguments, env=env)
    assert (after["rules"], after["environment"]) == (before["rules"], before["environment"])
    assert len(after["mounts"]) == len(before["mounts"])


@pytest.mark.parametrize("forbidden, option", [
    ("map", "--rw-map=~/papers"), ("map", "--overlay-map=~/papers"), ("map", "--no-private-home"),
    ("env", "--inherit-env"), ("env", "--env-from-file=~/papers/env")])
def test_forbid_covers_an_options_equivalents(box, forbidden, option):
    box.write("~/papers/env", "A=1\n")
    assert box.hutch(option, "echo", "ran").out == "ran"
    bind(box, forbid=forbidden)
    box.hutch(option, "echo", "ran").refused(option.split("=")[0], FILE, CONTACT)


@pytest.mark.parametrize("mask", [".env", "**/.env", "keys/*.pem", "keys"])
def test_enforced_masks_cover_every_mapped_folder(box, mask):
    name = "keys/a.pem" if "keys" in mask else ".env"
    for folder in (".", "lib"):
        box.write(f"{folder}/{name}", "secret")
    box.mkdir("sub")
    tries = [("--rw-map=..", f"../{name}"), ("--map=../lib", f"../lib/{name}"),
             ("--overlay-map=../lib", f"../lib/{name}"), (f"--map=../{name}:/file", "/file"),
             (f"--map={box.path(name).parent}:/folder", f"/folder/{name.split('/')[-1]}")]

    def read():
        return [box.inside(f"cat {path}; echo ran", option, cwd="sub").out
                for option, path in tries]
    assert set(read()) == {"secretran"}
    bind(box, enforce={"mask": mask})
    assert set(read()) == {"ran"}


def test_enforced_masks_cover_a_shown_home_and_the_folder_of_a_preset_or_a_variable(box):
    box.write("~/lib/.env", "secret")
    box.write(PRESET, {"version": 2, "read": ["~/lib"]})

    def read():
        return {box.inside("cat ~/lib/.env; echo ran", option, env={"PYTHONPATH": path}).out
                for option, path in [("--no-private-home", None), ("--agent=mine", None),
                                     ("--toolchains", box.path("~/lib"))]}
    assert read() == {"secretran"}
    bind(box, enforce={"mask": "**/.env"})
    assert read() == {"ran"}


def test_never_map_keeps_an_agents_state_out(box):
    box.write("~/.claude/CLAUDE.md", "notes ")
    agent = box.write("claude", "#!/bin/sh\ncat ~/.claude/CLAUDE.md; echo ran", 0o755)
    assert box.hutch(agent).out == "notes ran"
    bind(box, never_map="~/.claude")
    result = box.hutch(agent)
    assert result.out == "ran" and CONTACT in result.stderr
    box.hutch("--agent=claude", "true").refused(FILE, CONTACT)


def test_never_map_leaves_the_one_login_that_an_option_takes(box):
    box.write("~/.aws/credentials", "".join(
        f"[{name}]\naws_access_key_id=AKIAMADEUP\naws_secret_access_key=key-of-{name}\n"
        for name in ("default", "other")))
    bind(box, never_map="~/.aws")
    shown = box.inside("find ~ /run -type f -exec cat {} +; true", "--aws").out
    assert "key-of-default" in shown and "key-of-other" not in shown


@pytest.mark.parametrize("option", ["--mask", "--deny-path"])
def test_a_users_mask_still_hides_copies_under_never_map(box, option):
    box.write("~/.ssh/known_hosts", "known ")
    box.outside("ssh-agent -a ~/agent >/dev/null 2>&1").out
    bind(box, never_map="~/.ssh")
    assert [box.inside("cat ~/.ssh/known_hosts; echo ran", "--ssh=far.test", *more,
                       env={"SSH_AUTH_SOCK": box.path("~/agent")}).out
            for more in ([], [f"{option}=~/.ssh"])] == ["known ran", "ran"]


def test_never_map_covers_an_env_file(box):
    box.write("~/vault/env", "TOKEN=secret\n")
    box.link("~/alias", "vault/env")
    assert box.hutch("--env-from-file=~/alias", "printenv", "TOKEN").out == "secret"
    bind(box, never_map="~/vault")
    for path in ("~/vault/env", "~/alias"):
        box.hutch(f"--env-from-file={path}", "printenv", "TOKEN").refused(FILE, CONTACT)


def test_an_enforced_http_rule_cannot_be_widened(box, internet):
    secure, plain = internet.https("far.test"), internet.http("far.test")
    script = "for url in https://far.test/docs/a https://far.test/admin http://far.test/admin; " \
        "do curl -s $url; done; true"
    bind(box, enforce={"allow-http": "GET far.test/docs/**"})
    box.inside(script, "--allow-http=* far.test/**").refused(FILE, CONTACT)
    box.configure({"allow-http": "* far.test/**", "network": True})
    result = box.inside(script, "--allow-host=far.test")
    assert [request.path for request in secure.requests + plain.requests] == ["/docs/a"]
    assert "--allow-http 'GET" not in result.stderr + result.out


def test_a_user_may_narrow_an_enforced_http_rule(box, internet):
    server = internet.https("far.test")
    bind(box, enforce={"allow-http": "* far.test/docs/**"})
    script = "curl -s https://far.test/docs/a https://far.test/docs/b https://far.test/admin"
    box.inside(script).out
    box.inside(script, "--allow-http=GET far.test/docs/b").out
    assert [request.path for request in server.requests] == ["/docs/a", "/docs/b", "/docs/b"]


def test_sealing_a_host_does_not_keep_it_open(box, internet):
    internet.https("far.test")
    described = json.dumps({"name": "KEY", "variable": "KEY", "hosts": ["far.test"]})
    box.write(f"{USER_PLUGINS}/mine.json", manifest("mine", shares={"seal": [described]}))
    box.configure({"allow-http": "GET far.test/**"})
    script = 'curl -s -H "Authorization: Bearer $KEY" https://far.test || echo stopped'
    assert outcome(box.inside(script, "--seal", env=KEY)) == "reached"
    bind(box, forbid="allow-host")
    assert outcome(box.inside(script, "--seal", env=KEY)) == "stopped"


@pytest.mark.parametrize("policy, options, url, hint", [
    ({"forbid": "allow-host"}, [], "far.test", "--allow-host"),
    ({"only_hosts": "near.test"}, [], "far.test", "--allow-host"),
    ({"forbid": "allow-private-host"}, ["--allow-host=inner.test"], "inner.test",
     "--allow-private-host"),
    ({"forbid": "allow-http", "enforce": {"allow-http": "GET far.test/a"}}, [], "far.test/b",
     "--allow-http")])
def test_no_hint_recommends_what_is_forbidden(box, internet, policy, options, url, hint):
    internet.host("inner.test", "10.1.2.3")
    for host in ("far.test", "inner.test"):
        internet.https(host)

    def said(*more):
        result = box.inside(f"curl -s https://{url}; true", *options, *more)
        return result.out + result.stderr
    enforced = policy.get("enforce", {})
    assert hint in said(*(f"--{key}={value}" for key, value in enforced.items()))
    bind(box, **policy)
    assert hint not in (text := said()) and CONTACT in text and url.split("/")[0] in text


@pytest.mark.parametrize("policy, mine, typed", [
    ({"forbid": "allow-host", "enforce": {"allow-host": "a.test"}}, {"allow-host": "a.test"},
     "--allow-host=b.test"),
    ({"enforce": {"deny-host": "a.test"}}, {"network": True}, "--network"),
    ({"only_hosts": "a.test"}, {"network": True}, "--network"),
    ({"enforce": {"guard": True}}, {"guard": False}, "--no-guard"),
    ({"enforce": {"guard-strict": True}}, {"guard": False}, "--no-guard"),
    ({"enforce": {"seal": True}}, {"network": True}, "--network"),
    ({"forbid": "no-guard"}, {"guard": False}, "--no-guard"),
    ({"deny_plugins": "host-shm"}, {"host-shm": True}, "--host-shm"),
    ({"never_map": "/var"}, {"map": "/var/tmp"}, "--map=/var/tmp"),
    ({"user_plugins": False}, {"plugin-dir": "/usr/bin"}, "--plugin-dir=/usr/bin"),
])
def test_a_users_file_gives_way_and_what_is_typed_is_refused(box, policy, mine, typed):
    bind(box, **policy)
    expected = box.plan("true")
    box.configure(mine)
    result = box.hutch("echo", "ran")
    assert result.out == "ran" and "config.json:2" in result.stderr and FILE in result.stderr
    plan = box.plan("true")
    assert [plan[key] for key in ("network", "rules", "plugins")] == \
        [expected[key] for key in ("network", "rules", "plugins")]
    assert "/var/tmp" not in [mount["source"] for mount in plan["mounts"]]
    box.hutch(typed, "echo", "ran").refused(FILE, CONTACT)


def test_an_overlay_in_a_users_file_gives_way_too(box):
    box.write("~/lib/vault/key", "key")
    box.configure({"overlay-map": "~/lib"})
    assert box.inside("cat ~/lib/vault/key; echo ran").out == "keyran"
    bind(box, never_map="~/lib/vault")
    result = box.inside("cat ~/lib/vault/key; echo ran")
    assert result.out == "ran" and "config.json:2" in result.stderr and FILE in result.stderr
    box.hutch("--overlay-map=~/lib", "true").refused(FILE, CONTACT)


def test_the_organisation_may_enforce_what_it_forbids_to_users(box, internet):
    internet.host("inner.test", "10.1.2.3")
    internet.https("inner.test")
    bind(box, forbid="allow-private-host", enforce={"allow-private-host": "inner.test"})
    assert box.hutch("curl", "-s", "https://inner.test").out == "hello from inner.test"


def test_an_agent_that_nests_starts_under_enforced_landlock(box):
    assert box.plan("--agent=codex", "true")["syscalls"] == ["nested"]
    bind(box, enforce={"landlock": True})
    assert box.plan("--agent=codex", "true")["syscalls"] == []
    result = box.hutch("--agent=codex", "echo", "ran")
    assert result.out == "ran" and "--sandbox" in result.stderr
    box.hutch("--nested", "true").refused(FILE, CONTACT)


def test_status_shows_the_ceiling(box):
    bind(box, only_hosts=["a.test"], forbid="map", user_plugins=False)
    assert json.loads(box.hutch("status", "--json").out)["ceiling"] == [
        {"name": name, "value": value, "origin": FILE} for name, value in
        [("only-hosts", "a.test"), ("forbid", "map"), ("user-plugins", "false"),
         ("contact", CONTACT)]]
    assert "only-hosts" in box.hutch("status").out


@pytest.mark.parametrize("policy", [
    {"enforce": {"audit-log": True, "audit-keep": 1}}, {"enforce": {"audit-keep": 1}},
    {"enforce": {"secret": ["K"]}}, {"enforce": {"map": "/no/such"}}, {"only-hosts": "*.a.test"},
    {"enforce": {"audit-syslog": "/no/such"}}, {"never-map": "/usr"},
    {"only-hosts": "a.test", "enforce": {"network": True}}])
def test_doctor_fails_a_policy_under_which_nothing_starts(box, policy):
    assert box.hutch("doctor", "--policy", box.write("new.json", policy)).returncode == 125
    box.organisation(policy)
    box.hutch("--audit-log", "echo", "ran").refused()


@pytest.mark.parametrize("arguments", [
    ["--network", "true"], ["--allow-host=far.test", "true"], ["--host-shm", "true"],
    ["--map=/var/tmp", "true"], ["--plugin-dir=/usr/bin", "true"], ["allow", "far.test"],
    ["--no-audit-log", "true"]])
def test_a_refusal_by_policy_goes_to_syslog(box, arguments):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.bind("/run/log")
        box.path("/run/log").chmod(0o666)
        syslog.setblocking(False)
        bind(box, only_hosts="near.test", deny_plugins="host-shm", never_map="/var",
             user_plugins=False, enforce={"audit-syslog": "/run/log"})
        result = box.hutch(*arguments)
        record = json.loads(syslog.recv(1 << 16).decode().split(": ", 1)[1])
    result.refused(record["data"]["reason"])
    assert (record["event"], record["user"]) == ("forbidden", "tester")
    assert box.hutch("audit", "verify").out.startswith("intact: 1 record")
