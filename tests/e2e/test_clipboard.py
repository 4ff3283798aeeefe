"""--paste and --copy, with a real X server and the host's xclip."""
import hashlib
import subprocess

import pytest

from harness.box import wait_for
from harness.terminal import Terminal

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 2000
XCLIP = "xclip -selection clipboard"


@pytest.fixture
def desktop(box):
    server = box.start("Xvfb", ":7", "-displayfd", "1", "-noreset", "-screen", "0", "64x64x24",
                       "-extension", "GLX", stderr=subprocess.DEVNULL)
    assert server.stdout.readline() == "7\n"
    box.env["DISPLAY"] = ":7"


def offer(box, content, kind):
    box.outside(f"{XCLIP} -t {kind} {box.write('~/offered', content)} >/dev/null 2>&1").out
    wait_for(lambda: kind in box.outside(f"{XCLIP} -o -t TARGETS").stdout)


def after_key(box, key, script, *options):
    terminal = Terminal(box, "hutch", *options, "sh", "-c",
                        f"stty -iexten; echo ready; read key; {script}; echo status $?")
    terminal.expect("ready")
    terminal.type(f"{key}\n")
    assert terminal.wait() == 0
    return terminal.output.decode()


@pytest.mark.parametrize("key, types, image", [
    ("\x16", f"{XCLIP} -o -t TARGETS", f"{XCLIP} -o -t image/png"),
    ("\033[118;5u", "wl-paste --list-types", "wl-paste --type image/png"),
])
def test_an_image_is_read_after_ctrl_v_and_not_before(box, desktop, key, types, image):
    offer(box, PNG, "image/png")
    output = after_key(box, key, f"{types}; {image} | sha256sum", "--paste")
    assert "image/png\r\n" in output and hashlib.sha256(PNG).hexdigest() in output
    output = after_key(box, "v", image, "--paste")
    assert "just after" in output and "status 1" in output
    assert "needs --paste" in after_key(box, key, f"{XCLIP} -o -t image/png", "--copy")


@pytest.mark.parametrize("kind", ["UTF8_STRING", "image/png"])
def test_text_is_never_read(box, desktop, kind):
    offer(box, "hunter2", kind)
    assert box.outside(f"{XCLIP} -o -t {kind}").out == "hunter2"
    output = after_key(box, "\x16", f"{XCLIP} -o; {XCLIP} -o -t image/png; wl-paste --no-newline; "
                       "xsel --clipboard --output", "--paste", "--copy")
    assert "hunter2" not in output and output.count("hutch: ") == 4


@pytest.mark.parametrize("script", [f"echo é text | {XCLIP}", "wl-copy é text",
                                    "echo é text | xsel --clipboard --input"])
def test_text_is_copied(box, desktop, script):
    box.inside(script, "--copy").out
    assert wait_for(lambda: box.outside(f"{XCLIP} -o").stdout).strip() == "é text"


def test_what_cannot_be_copied_is_refused(box, desktop):
    assert "needs --copy" in box.inside(f"echo x | {XCLIP}", "--paste").stderr
    assert "only text" in box.inside(f"printf 'a\\0b' | {XCLIP}", "--copy").stderr
    assert "too large" in box.inside(f"yes | {XCLIP}", "--copy").stderr


def test_the_terminals_own_copy_passes_and_its_read_does_not(box):
    write = "\033]52;c;" + "aGkh" * 5000 + "\a"
    text = box.write("text", f"<{write}\033]52;c;?\a\033]52;c;{'aGkh' * 2000}?\a>")
    terminal = Terminal(box, "hutch", "--copy", "cat", text)
    assert (terminal.wait(), terminal.output.decode()) == (0, f"<{write}>")
