"""What --containers says when it cannot work."""
import os
from pathlib import Path

import pytest

from harness import machine


def hide(*paths):
    for path in paths:
        machine.mount("/etc/passwd", path, flags=machine.MS_BIND)


@pytest.mark.parametrize("spoil, words", [
    (lambda: hide("/usr/sbin/dockerd"), "install docker.io"),
    (lambda: hide("/usr/bin/slirp4netns"), "install slirp4netns"),
    (lambda: hide("/usr/bin/newuidmap"), "install uidmap"),
    (lambda: machine.replace("/etc/subuid", "other:300000:65536\n"), "usermod --add-subuids"),
    (lambda: machine.replace("/etc/subgid", "tester:300000:10\n"), "usermod --add-subuids"),
    (lambda: os.chmod("/dev/net/tun", 0o600), "/dev/net/tun"),
], ids=["engine", "network", "newuidmap", "no range", "short range", "tun"])
def test_what_is_missing_stops_the_launch_and_shows_in_doctor(host, spoil, words):
    assert host.hutch("--containers", "echo", "ran").out == "ran"
    assert "--containers:" not in host.hutch("doctor").stderr
    spoil()
    host.hutch("--containers", "echo", "ran").refused(words)
    assert words in host.hutch("doctor").stderr


def test_a_range_may_be_given_by_uid(host):
    machine.replace("/etc/subuid", f"other:1:65536\n\n{machine.UID}:500000:65536")
    assert host.hutch("--containers", "cat", "/proc/self/uid_map").out.split() \
        == ["4242", "4242", "1", "500000", "500000", "65536"]


@pytest.mark.parametrize("policy", [{"forbid": ["nested"]}, {"deny-plugins": ["nested"]}])
def test_a_ban_on_nesting_binds_it(host, policy):
    host.organisation(policy)
    host.hutch("--containers", "echo", "ran").refused("nested", "/etc/hutch/policy.json")


def test_options_that_clash_are_named(host):
    host.hutch("--containers", "--no-nested", "true").refused("nested")
    host.hutch("--containers", "--docker", "true").refused("--docker")


def test_a_dry_run_lists_the_registries_and_writes_nothing(host):
    def hosts(*options):
        return {rule["host"] for rule in host.plan("--containers", *options, "true")["rules"]}
    assert {"docker.io", "ghcr.io", "quay.io"} <= hosts()
    assert hosts("--no-network") == set()
    assert not host.path("~/.cache/hutch").exists()


def test_the_engines_settings_are_read_as_people_save_them(host):
    def mirrors(text):
        host.write("~/.config/docker/daemon.json", text)
        return {rule["host"] for rule in host.plan("--containers", "true")["rules"]
                if rule["host"].endswith(".test")}
    assert mirrors('\ufeff{\r\n"registry-mirrors": ["https://Mirror.test/"],\r\n}') \
        == {"mirror.test"}
    assert mirrors("") == set()
    host.write("~/.config/docker/daemon.json", '{\n"registry-mirrors": [}')
    host.hutch("--containers", "true").refused("daemon.json:2")


def test_an_engine_that_fails_says_why_and_the_run_goes_on(host):
    Path("/srv/dockerd").write_text("#!/bin/sh\necho no such driver >&2\n")
    Path("/srv/dockerd").chmod(0o755)
    machine.mount("/srv/dockerd", "/usr/sbin/dockerd", flags=machine.MS_BIND)
    session = host.session("--containers")
    assert session.run("docker version").returncode == 1
    assert any("no such driver" in line for line in iter(session.process.stderr.readline, ""))
    session.end()
