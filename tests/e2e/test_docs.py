"""The examples in README.md and docs/*.md work as they are written.

```console    is run, a page's blocks in one shell, in a new git repository. A `$ ` line must exit
              0, or end with `# exits N`. The lines below it must be among its output, in order.
```sh         is not run, but hutch must know the options on its `hutch` lines.
```jsonc      is a policy that hutch must accept: the user's, or the file that a comment on its
              first line names. So is a json block with such a comment.
title="PATH"  after any language: the block is saved there for the console blocks that follow.
"""
import json
import re
import shlex
import socket
import subprocess

import jsonschema
import pytest

from harness import markdown
from harness.box import wait_for
from harness.devices import own_devices
from harness.machine import CHECKOUT, PREFIX
from harness.sdk import SDK_ENV

PAGES = sorted([*CHECKOUT.glob("README.md"), *CHECKOUT.glob("docs/*.md")])
BLOCKS = {page: markdown.blocks(page.read_text()) for page in PAGES}
USER_POLICY = "~/.config/hutch/config.json"


def policy_path(block):
    named = re.match(r"// (\S*hutch\S*\.json)", block.text)
    if block.title or block.language not in ("json", "jsonc"):
        return None
    return named[1] if named else USER_POLICY if block.language == "jsonc" else None


def save(box, path, text):
    if path.startswith("/etc/hutch/"):
        return box.organisation(text, path.removeprefix("/etc/hutch/"))
    return box.write(path, text, 0o755 if text.startswith("#!") else 0o644)


def run(box, shell, command):
    """Returns the status and the output. The shell keeps its folder and variables."""
    output, status = box.path("/tmp/.output"), box.path("/tmp/.status")
    status.unlink(missing_ok=True)
    shell.stdin.write(f"{{ {command}\n}} >{output} 2>&1 </dev/null; echo $? >{status}\n")
    shell.stdin.flush()
    wait_for(lambda: shell.poll() is not None or status.exists() and status.read_text(), 300)
    assert shell.poll() is None, f"the shell ended at: {command}"
    return int(box.read(status)), box.read(output)


@pytest.mark.parametrize("page", [
    pytest.param(page, id=page.name) for page in PAGES
    if any(block.language == "console" for block in BLOCKS[page])])
def test_console_blocks_run(box, internet, page):
    for host in ("example.com", "docs.example.com", "api.example.com"):
        internet.https(host)
    box.write("~/.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n")
    box.run("git", "init", "--quiet", "--initial-branch=main").out
    shell = box.start("bash", env=SDK_ENV, stdout=subprocess.DEVNULL)
    for block in BLOCKS[page]:
        if block.title:
            save(box, block.title, block.text)
        for example in markdown.examples(block) if block.language == "console" else []:
            status, printed = run(box, shell, example.command)
            where = f"{page.name}:{block.line}: $ {example.command}\n{printed}"
            assert status == example.status, where
            assert example.missing_from(printed) is None, where


@pytest.mark.parametrize("block", [
    pytest.param(block, id=f"{page.name}:{block.line}")
    for page in PAGES for block in BLOCKS[page] if policy_path(block)])
def test_policy_blocks_are_accepted(box, block):
    path = policy_path(block)
    file = save(box, path, block.text)
    if path.startswith("/etc/"):
        own_devices()
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
            syslog.bind("/dev/log")
            box.path("/dev/log").chmod(0o666)
            box.hutch("doctor", "--policy", file).out
        return
    if path == ".hutch.json":
        box.hutch("trust").out
    # This reads every layer and makes no plan, so the paths that the example names need not exist.
    box.hutch("plugins").out
    policy = re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/', r"\1", block.text)
    jsonschema.validate(json.loads(re.sub(r",(\s*[]}])", r"\1", policy)),
                        json.loads((PREFIX / "share/hutch/policy.schema.json").read_text()))


def unknown_options(line, values):
    words = iter(shlex.split(line, comments=True))
    for word in words:
        name, equals, _ = word.partition("=")
        if word == "--" or not word.startswith("--"):
            return
        if name not in values:
            yield name
        elif values[name] and not values[name].startswith("[") and not equals:
            next(words, None)


def test_shell_blocks_use_known_options(box):
    values = dict(line.split("\t")[:2] for line in box.hutch("--help=words").out.splitlines())
    lines = [(page.name, line) for page in PAGES for block in BLOCKS[page] if block.language == "sh"
             for line in re.findall(r"^(?:\$ )?(?:\w+=\S+ )*hutch (.*)",
                                    block.text.replace("\\\n", ""), re.M)]
    assert lines
    assert [(name, option) for name, line in lines
            for option in unknown_options(line, values)] == []


def test_links_resolve():
    broken = []
    for page in PAGES:
        for path, anchor in markdown.links(page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in markdown.anchors(target.read_text()):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("printed, missing", [
    ("one  1\nnoise\ntwo 2", None), ("two 2\none 1", "two ..."), ("one 12\ntwo 2", "one 1")])
def test_output_is_matched_by_whole_lines_in_order(printed, missing):
    block, = markdown.blocks("text\n```console\n$ a \\\nb  # exits 3\none 1\ntwo ...\n```\n")
    example, = markdown.examples(block)
    assert (example.command, example.status) == ("a b  # exits 3", 3)
    assert example.missing_from(printed) == missing
