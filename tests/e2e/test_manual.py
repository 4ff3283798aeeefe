"""The man pages, the reference pages and the help keep up with the program."""
import json
import re

import pytest

from harness.machine import CHECKOUT, PREFIX, SOURCE
from harness.sdk import USER_PLUGINS, install_plugin


def page(box, name):
    """As `man` finds and shows it, which must be without a warning."""
    shown = box.run("man", "--warnings", "--no-hyphenation", name,
                    env={"MANWIDTH": 1000, "LANG": "C.UTF-8"})
    assert shown.stderr == ""
    return shown.out.replace("\N{HYPHEN}", "-").replace("\N{MINUS SIGN}", "-")


def literal_blocks(name):
    return re.findall(r"^```\n(.*?)^```", (SOURCE / "docs/man" / name).read_text(), re.M | re.S)


def test_hutch_1_has_every_option_and_subcommand_and_no_other(box):
    text = page(box, "hutch")
    words = {line.split("\t")[0] for line in box.hutch("--help=words").out.splitlines()}
    options = text[text.index("\nOPTIONS"):text.index("\nSUBCOMMANDS")]
    assert set(re.findall(r"--\w[\w-]*", options)) - words == set()
    headings = " ".join(re.findall(r"^ {7}(\S.*)\n {8}", text, re.M))
    described = set(re.findall(r"[\w-]+", headings))
    assert {word for word in words - described if not word.startswith("--no-")} == set()


def test_hutch_plugin_3_has_every_call_and_hook(box):
    words = set(re.findall(r"\w+", page(box, "hutch-plugin")))
    header = (PREFIX / "include/hutch/plugin.h").read_text()
    hooks = re.findall(r"\(\*(\w+)\)\(", header[header.index("struct hutch_plugin {"):])
    calls = re.findall(r"#define (hutch_\w+)\(", header)
    assert hooks and calls and {*hooks, *calls} - words == set()


def test_the_example_of_hutch_plugin_3_builds(box):
    _, source, manifest = literal_blocks("hutch-plugin.3.scd")
    box.write(f"{USER_PLUGINS}/fuse.json", manifest)
    box.hutch("plugins", "check", install_plugin(box, "fuse", box.write("fuse.c", source))).out


def test_the_examples_of_hutch_policy_5_apply(box):
    assert "never-map" in page(box, "hutch-policy")
    user, project, organisation = literal_blocks("hutch-policy.5.scd")
    box.configure(user)
    box.write(".hutch.json", project)
    box.organisation(organisation)
    box.write(".env", "one")
    box.write("secrets/key", "two")
    box.write("plain", "three")
    assert box.hutch("cat", ".env", "secrets/key", "plain").out == "three"
    box.hutch("--network", "true").refused("security@example.com")


def test_the_page_of_plugins_has_each_with_its_options(box):
    words = {line.split("\t")[0] for line in box.hutch("--help=words").out.splitlines()}
    rows = dict(re.findall(r"^\| \[?([a-z][\w-]*)\S* \|(.*?)\|",
                           (SOURCE / "docs/plugins.md").read_text(), re.M))
    assert {name: set(re.findall(r"--[\w-]+", options)) for name, options in rows.items()} == {
        plugin["name"]: {f"--{option}" for option in plugin["options"]} & words
        for plugin in json.loads(box.hutch("plugins", "--json").out)["plugins"]}


def test_the_reference_and_hutch_plugin_3_have_every_key_of_a_manifest(box):
    keys = set(re.findall(r'{"([\w-]+)", SHAPE_', (SOURCE / "core/loader/manifest.c").read_text()))
    reference = (SOURCE / "docs/plugin-reference.md").read_text()
    assert keys and keys - set(re.findall(r'[`"]([\w-]+)[`"]', reference)) == set()
    assert keys - set(re.findall(r"[\w-]+", page(box, "hutch-plugin"))) <= {"user"}


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (CHECKOUT / "README.md").read_text()
                            .partition("## Manual")[2]))
    assert listed == {path.name for path in CHECKOUT.glob("docs/*.md")}


def test_the_installed_schema_is_the_programs_own(box):
    installed = json.loads((PREFIX / "share/hutch/policy.schema.json").read_text())
    assert installed == json.loads(box.hutch("--help=schema").out)


@pytest.mark.parametrize("option", ["--help", "-h"])
def test_the_help_fits_two_screens(box, option):
    lines = box.hutch(option).out.splitlines()
    assert len(lines) <= 100 and max(map(len, lines)) <= 100
    assert len([line for line in lines if re.fullmatch(r"[A-Z][\w ]+", line)]) >= 4
