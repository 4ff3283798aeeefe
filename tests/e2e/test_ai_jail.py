"""ai-jail's files and spellings."""
import json
import os
import shutil

import pytest

from harness.machine import PREFIX

SWITCHES = ("inherit_env private_home lockdown network agent_state audit_log terminal_passthrough "
            "ssh x11 audio kvm host_shm pictures tailscale systemd_user github aws kube gcloud "
            "docker_config").split()
INVERTED = "gpu docker display worktree mise toolchains landlock seccomp".split()
# ai-jail's key, hutch's option, and whether one is the other's opposite.
TOGGLED = [
    *((key, key.replace("_", "-"), False) for key in SWITCHES),
    *((f"no_{key}", key, True) for key in INVERTED),
    ("prompt_hosts", "ask", False),
]
# ai-jail's key, its TOML value, and the same in hutch's own file.
SAME = [
    ("claude_dir", '"~/data"', {"claude-dir": "~/data"}),
    ("secret_hosts", '{ KEY = "a.example" }', {"secret": ["KEY=a.example"]}),
    *((key, json.dumps([value]), {option: [value]}) for key, option, value in [
        ("rw_maps", "rw-map", "~/data"), ("ro_maps", "map", "~/data:/data"),
        ("overlay_maps", "overlay-map", "~/data"), ("mask", "mask", "*.pem"),
        ("mask_exceptions", "mask-except", "a.key"), ("deny_paths", "deny-path", "*.pem"),
        ("deny_path_exceptions", "deny-path-except", "a.crt"), ("env_pass", "env", "A=b"),
        ("env_from_file", "env-from-file", "~/data/env"), ("hide_dotdirs", "hide-dotdir", "x"),
        ("allow_hosts", "allow-host", "a.example"), ("forward_ports", "forward-port", 8080),
        ("allow_private_hosts", "allow-private-host", "a.example"),
        ("publish_ports", "publish-port", 8080)]),
]


def without_plugin(box, name):
    """The path of a hutch that lacks one plugin."""
    prefix = shutil.copytree(PREFIX, "/srv/partial",
                             ignore=shutil.ignore_patterns(f"{name}.*", "include", "share"))
    return f"{prefix}/bin/hutch"


def outcome(box):
    """The plan, without who asked for each entry."""
    result = box.hutch("--dry-run", "--json", "claude", env={"KEY": "value"})
    return json.loads(result.out, object_hook=lambda entry: {**entry, "by": None})


def common_outcome(box, line, policy):
    """The plan that both ai-jail's line and hutch's own policy give."""
    box.configure(policy)
    box.write("~/.ai-jail")
    expected = outcome(box)
    box.configure({})
    box.write("~/.ai-jail", line)
    assert outcome(box) == expected, line
    return expected


@pytest.fixture
def furnished(box):
    """A machine on which every key has something to change."""
    box.outside("git init -q ../main && cd ../main && git -c user.name=a -c user.email=a@b "
                "commit -q --allow-empty -m first && git worktree add -q ../project").out
    for name in ("a.pem", "a.key", "a.crt", "~/.local/share/mise/shims/tool"):
        box.write(name)
    box.write("~/data/env", "A=b")
    for name in ("claude", "mise"):
        box.write(f"/etc/{name}", "#!/bin/sh\n", 0o755)
    box.env["PATH"] += ":/etc"


def test_each_switch_gives_the_plans_of_its_option(box, furnished):
    for key, option, inverted in TOGGLED:
        on, off = (common_outcome(box, f"{key} = {json.dumps(value != inverted)}", {option: value})
                   for value in (True, False))
        assert on != off, key


def test_each_value_gives_the_plan_of_its_option(box, furnished):
    base = {"mask": ["*.key"], "deny-path": ["*.crt"]}
    lines = {"mask": "mask = ['*.key']", "deny_paths": "deny_paths = ['*.crt']"}
    plain = common_outcome(box, "\n".join(lines.values()), base)
    for key, value, policy in SAME:
        text = "\n".join({**lines, key: f"{key} = {value}"}.values())
        assert common_outcome(box, text, {**base, **policy}) != plain, key


def test_the_users_file_and_its_command_tables(box):
    box.write("~/data/file", "data")
    box.write("~/.ai-jail", """
        env_pass = ["WHO=all", "BASE=kept"]
        [commands.sh]
        env_pass = ["WHO=sh"]
        ro_maps = ["~/data"]
    """)
    assert box.inside("echo $WHO $BASE; cat ~/data/file").out == "sh kept\ndata"
    assert box.hutch("bash", "-c", "echo $WHO; ls ~").out == "all\nproject"


def test_the_plugin_is_not_loaded_without_a_file(box):
    assert "ai-jail" not in box.plan("true")["plugins"]
    box.write(".ai-jail")
    assert "ai-jail" in box.plan("true")["plugins"]


def test_a_project_only_tightens_until_it_is_trusted(box):
    box.write(".env", "secret")
    box.write("~/data/file", "data")
    box.write(".ai-jail", 'mask = [".env"]\nrw_maps = ["~/data"]\nno_seccomp = true\n')
    script = "cat .env ~/data/file 2>/dev/null; grep Seccomp: /proc/self/status"
    result = box.inside(script, "--quiet")
    assert result.out == "Seccomp:\t2"
    assert ".ai-jail:2" in result.stderr and ".ai-jail:3" in result.stderr
    assert box.hutch("trust").returncode == 0
    assert box.inside(script).out.startswith("dataSeccomp:")


def test_trust_project_config_counts_only_in_the_users_file(box):
    box.write(".ai-jail", 'trust_project_config = ["~"]\ncommand = ["echo", "a b"]\n')
    result = box.hutch(input="echo shell")
    assert result.out == "shell" and "trust_project_config is ignored" in result.stderr
    box.write("~/.ai-jail", 'trust_project_config = ["~/project"]')
    assert box.hutch().out == "a b"
    assert box.hutch("echo", "typed").out == "typed"


def test_the_projects_file_cannot_be_changed_and_can_be_hidden(box):
    box.write(".ai-jail", "# policy\n")
    assert box.inside("cat .ai-jail; echo >.ai-jail || rm -f .ai-jail || echo kept").out \
        == "# policy\nkept"
    box.write(".ai-jail", "no_hide_config = false\n")
    assert box.inside("wc -c <.ai-jail").out == "0"


def test_an_untrusted_project_can_make_its_own_paths_read_only(box):
    box.write("vendor/file")
    box.link("out", box.write("~/data/file", "data").parent)
    script = "touch vendor/new 2>/dev/null; ls vendor; ls ~"
    box.write(".ai-jail", 'ro_maps = ["vendor", "out"]')
    assert box.inside(script).out.split() == ["file", "project"]
    box.write(".ai-jail")
    assert box.inside(script).out.split() == ["file", "new", "project"]
    box.write(".hutch.json", {"ai-jail-overlay": ["out"]})
    box.hutch("true").refused("out is not in the project")


def test_an_untrusted_project_can_make_its_own_folder_copy_on_write(box):
    box.write("data/file", "old")
    box.write(".ai-jail", 'overlay_maps = ["data"]')
    assert box.inside("echo new >data/file; cat data/file").out == "new"
    assert box.read("data/file") == "old"


def test_an_untrusted_projects_hosts_shrink_the_users(box, internet):
    for name in "abc":
        internet.https(f"{name}.example")
    script = "for h in a b c; do curl -s https://$h.example >/dev/null && printf $h; done; :"
    user = 'allow_hosts = ["a.example", "b.example"]\n'
    box.write("~/.ai-jail", user)
    assert box.inside(script).out == "ab"
    box.write(".ai-jail", 'allow_hosts = ["A.example", "c.example"]')
    assert box.inside(script).out == "a"
    box.write("~/.ai-jail", user + 'trust_project_config = ["~/project"]')
    assert box.inside(script).out == "abc"


def test_hidden_dotdirs(box):
    box.write("~/.notes/file", "notes")
    box.write("~/.keys/file", "keys")
    script = "cat ~/.notes/file ~/.keys/file; :"
    assert box.inside(script, "--no-private-home").out == "noteskeys"
    assert box.inside(script, "--no-private-home", "--hide-dotdir", "keys").out == "notes"
    box.write(".ai-jail", 'hide_dotdirs = [".keys", "absent"]')
    assert box.inside(script, "--map", "~/.keys", "--map", "~/.notes").out == "notes"
    box.hutch("--hide-dotdir", "..", "true").refused("not a name")


def test_no_rlimits_lifts_the_default_limits(box):
    script = "grep -E 'processes|open files|core' /proc/self/limits"
    host = box.outside(script).out
    assert box.inside(script).out == box.inside(script, "--rlimits").out != host
    assert box.inside(script, "--no-rlimits").out == host
    box.write(".ai-jail", "no_rlimits = true")
    assert box.inside(script).out != host
    box.write("~/.ai-jail", "no_rlimits = true")
    assert box.inside(script).out == host


def test_other_spellings_and_cosmetic_settings(box):
    box.write("~/data/file", "data")
    cosmetic = ("--exec -s -s=light --status-bar=dark --no-status-bar --update-check "
                "--no-update-check --save-config --no-save-config --no-prompt-hosts").split()
    script = "cat ~/data/file; touch ~/data/new 2>/dev/null || echo ' read-only'"
    assert box.inside(script, *cosmetic, "--ro-map", "~/data").out == "data read-only"
    assert "ask" in box.plan("--prompt-hosts", "true")["plugins"]
    assert box.hutch("echo", "--exec", "--ro-map").out == "--exec --ro-map"
    box.write(".ai-jail", """
        no_status_bar = true
        status_bar_style = "pastel"
        update_check = true
        no_save_config = true
        macos_host_ipc = true
        rw_maps = []
        allow_hosts = []
        allow_tcp_ports = []
        command = []
    """)
    result = box.inside("echo ran")
    assert (result.out, result.stderr) == ("ran", "")


def test_a_grant_that_hutch_lacks_warns(box):
    box.write("~/.ai-jail", "allow_tcp_ports = [22]\naws = true\n")
    result = box.run(without_plugin(box, "aws"), "--quiet", "echo", "ran")
    assert result.out == "ran"
    assert ".ai-jail:1:1: allow_tcp_ports is left out" in result.stderr
    assert ".ai-jail:2:1: aws is left out" in result.stderr


@pytest.mark.parametrize("plugin, line", [
    ("audit", "audit_log = true"), ("secret", 'secret_hosts = { KEY = "a.example" }'),
    ("review", 'overlay_maps = ["."]'), ("none", 'browser_profile = "hard"')])
def test_a_restriction_that_it_cannot_honour_stops_that_command(box, plugin, line):
    hutch = without_plugin(box, plugin)
    box.write("~/.ai-jail", f"[commands.echo]\n{line}\n")
    box.run(hutch, "echo", "ran").refused(".ai-jail:2:1:", "cannot be honoured")
    box.run(hutch, "--lockdown", "echo", "ran").refused("cannot be honoured")
    assert box.run(hutch, "printf", "ran").out == "ran"


@pytest.mark.parametrize("text, words", [
    ('mask = [".env"\nssh = true\n', [".ai-jail:2:1:"]),
    ("ssh = false\n\nssh = true\n", [".ai-jail:3:", "ssh"]),
    ('\n  masks = [".env"]', [".ai-jail:2:3:", '"masks"', 'did you mean "mask"']),
    ('lockdown = "yes"', [".ai-jail:1:12:", "true or false"]),
    ('mask = [\n  "a",\n  1.5,\n]', [".ai-jail:3:3:", "list of strings"]),
    ('mask = ["a\\u0000b"]', [".ai-jail:1:9:"]),
    ("[commands]\nlockdown = true", [".ai-jail:2:1:", "[commands.NAME]"]),
    ("lockdown = true".encode("utf-16"), ["UTF-8"]),
    ("a" + ".a" * 400000 + " = 1", [".ai-jail:1:2:", "32 levels"]),
    ("a = " + "[" * 400000, [".ai-jail:1:", "32 levels"]),
    ("#" * (1 << 20) + "\n", ["1 MiB"]),
], ids=lambda value: ascii(value[:16]))
def test_a_bad_file_is_refused_with_its_place(box, text, words):
    box.write(".ai-jail", text)
    box.inside("echo ran").refused(*words)


def test_a_project_file_that_is_no_file_is_refused(box):
    os.mkfifo(box.path(".ai-jail"))
    box.inside("echo ran").refused(".ai-jail")
    box.path(".ai-jail").unlink()
    box.link(".ai-jail", box.write("~/other", "ssh = false"))
    box.inside("echo ran").refused(".ai-jail")


def test_a_file_as_people_save_it(box):
    box.write(".env", "secret")
    box.write(".ai-jail", "\ufeff# mine\r\n\r\n\t\"mask\" = '.env' # one\r\n")
    assert box.inside("wc -c <.env").out == "0"


def test_the_audit_spellings_run_the_subcommand(box):
    box.write("~/.ai-jail", "audit_log = true")
    assert box.hutch("echo", "recorded").out == "recorded"
    assert box.hutch("--audit-show").out == box.hutch("audit", "show").out != ""
    assert box.hutch("--audit-verify").out == box.hutch("audit", "verify").out
