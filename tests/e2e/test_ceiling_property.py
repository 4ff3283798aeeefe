"""Draws policies and users' settings from every source, and checks each plan against them."""
import json
import random
import shutil

import pytest

from harness.sdk import USER_PLUGINS, manifest

HOSTS = ["a.test", "x.a.test", "y.x.a.test", "b.test", "xa.test"]
PORTS = ["", "", ":443", ":80", ":22"]
FOLDERS = ["/home/tester/one", "/home/tester/one/two", "/home/tester/three"]
FORBIDDABLE = ["map", "rw-map", "env", "allow-host", "allow-private-host", "network"]
ENV = {"TOKEN": "t" * 40, "KEY": "k" * 40}


def some(draw, items, most=2):
    return draw.sample(items, draw.randint(0, most))


def draw_rule(draw):
    return draw.choice(HOSTS) + draw.choice(PORTS)


def draw_policy(draw):
    policy = {"forbid": some(draw, FORBIDDABLE), "never-map": some(draw, FOLDERS, 1)}
    if draw.random() < 0.5:
        policy["only-hosts"] = [draw_rule(draw) for _ in range(draw.randint(0, 4))]
    if draw.random() < 0.3:
        policy["enforce"] = draw.choice([{"mask": ".env"}, {"deny-host": draw.choice(HOSTS)}])
    return policy


def draw_settings(draw, most):
    return dict(some(draw, [
        ("allow-host", draw_rule(draw)), ("allow-private-host", draw_rule(draw)),
        ("secret", f"KEY={draw.choice(HOSTS)}"), ("allow-http", f"GET {draw.choice(HOSTS)}/**"),
        ("map", draw.choice(FOLDERS)), ("rw-map", draw.choice(FOLDERS)), ("env", "TOKEN"),
        ("inherit-env", True), ("env-from-file", f"{draw.choice(FOLDERS)}/.env")], most))


def set_up_user(box, draw):
    """Returns the typed options and the variables."""
    box.configure({**draw_settings(draw, 3), **some_network(draw)})
    grants = draw_settings(draw, 2)
    box.write(f"{USER_PLUGINS}/mine.json", manifest("mine", commands=["true"], grants=grants))
    box.write("~/.config/hutch/agents/true.json", {
        "version": 1, "hosts": [draw_rule(draw)], "pass": some(draw, ["TOKEN"], 1),
        "read": some(draw, FOLDERS, 1), "state": [f"{f}/" for f in some(draw, FOLDERS[2:], 1)]})
    box.write("~/.config/hutch/toolchains/table.json", {"version": 1, "toolchains": {
        "mine": {"programs": ["sh"], "hosts": [draw_rule(draw)], "also": some(draw, FOLDERS, 1)}}})
    typed = [f"--{key}" if value is True else f"--{key}={value}"
             for key, value in draw_settings(draw, 1).items()]
    return typed, {**ENV, "PIP_INDEX_URL": f"https://index.{draw.choice(HOSTS)}/simple"}


def some_network(draw):
    return {"network": True} if draw.random() < 0.15 else {}


def within(path, folder):
    return f"{path}/".startswith(f"{folder}/")


def matches(text, host, port):
    name, _, spelt = text.partition(":")
    return (host == name or host.endswith(f".{name}")) and port in \
        ([int(spelt)] if spelt else [80, 443])


def check_network(plan, policy, forbidden):
    opened = [rule for rule in plan["rules"] if rule["action"] != "deny"]
    if "only-hosts" in policy or "network" in forbidden or "deny-host" in policy.get("enforce", {}):
        assert plan["network"] == "gateway"
    for rule in opened if "only-hosts" in policy else []:
        for port in [rule["port"]] if rule["port"] else [80, 443]:
            assert any(matches(text, rule["host"], port) for text in policy["only-hosts"]), rule
    if "allow-private-host" in forbidden:
        assert not any(rule["private"] for rule in opened)
    if "allow-host" in forbidden:
        assert all(rule["host"].startswith("index.") for rule in opened
                   if rule["host"].endswith(".test"))


def check_files(plan, policy, forbidden):
    mapped = [mount for mount in plan["mounts"] if mount["kind"] in ("bind", "overlay")
              and any(within(mount["source"], folder) for folder in FOLDERS)]
    assert not ("map" in forbidden and mapped)
    assert not ("rw-map" in forbidden and any(mount["write"] for mount in mapped))
    for mount in mapped:
        assert not any(within(mount["source"], never) or within(never, mount["source"])
                       for never in policy["never-map"])
        if "mask" in policy.get("enforce", {}):
            assert f"{mount['source']}/.env" in [cover["path"] for cover in plan["guards"]]
    names = {variable["name"] for variable in plan["environment"]}
    assert not ("env" in forbidden and any(name.startswith(("TOKEN", "FROM_")) for name in names))
    assert not any(f"FROM_{number}" in names for number, folder in enumerate(FOLDERS)
                   for never in policy["never-map"] if within(folder, never))


@pytest.mark.parametrize("seed", range(2))
def test_every_plan_is_under_the_ceiling(box, seed):
    draw, planned = random.Random(seed), 0
    for number, folder in enumerate(FOLDERS):
        box.write(f"{folder}/.env", f"FROM_{number}=1\n")
    for _ in range(60):
        shutil.rmtree("/etc/hutch", ignore_errors=True)
        typed, env = set_up_user(box, draw)
        if box.hutch("--dry-run", *typed, "true", env=env).returncode != 0:
            continue  # the user's own settings clash, such as --network with a secret
        policies = [draw_policy(draw) for _ in range(draw.randint(1, 2))]
        for number, policy in enumerate(policies):
            box.organisation(policy, f"policy.d/{number}.json")
        result = box.hutch("--dry-run", "--json", *typed, "true", env=env)
        if result.returncode != 0:
            result.refused("/etc/hutch/policy.d/", "command line")
            result = box.hutch("--dry-run", "--json", "true", env=env)
        plan = json.loads(result.out)
        planned += 1
        for policy in policies:
            check_network(plan, policy, policy["forbid"])
            check_files(plan, policy, policy["forbid"])
    assert planned > 30
