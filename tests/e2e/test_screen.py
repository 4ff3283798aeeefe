"""The screen is the agent's: hutch's words wait, and what acts on the desktop is filtered."""
import pytest

from harness.box import wait_for
from harness.terminal import Terminal

ASK = "curl -s -m 0.3 http://asked.test"


@pytest.mark.parametrize("take", [r"printf '\033[?1049h'", "stty raw"])
def test_messages_wait_for_a_busy_screen_and_a_warning_goes_to_the_desktop(box, take):
    box.write("~/bin/notify-send", '#!/bin/sh\necho "$@" >>~/notified\n', 0o755)
    box.env["PATH"] = f"{box.home}/bin:{box.env['PATH']}"
    box.write("~/notified")
    script = f"{take}; echo taken; read go; {ASK}; echo asked; read go"
    terminal = Terminal(box, "hutch", "--ask", "sh", "-c", script)
    terminal.expect("taken")
    terminal.type("\n")
    terminal.expect("asked")
    wait_for(lambda: "-- hutch: asked.test:80 waits" in box.read("~/notified"))
    assert b"hutch:" not in terminal.output
    terminal.type("\n")
    assert terminal.wait() == 0
    terminal.expect("hutch: asked.test:80 waits")


def test_on_a_plain_screen_they_come_at_once(box):
    terminal = Terminal(box, "hutch", "--ask", "sh", "-c", f"{ASK}; read go")
    terminal.expect("hutch: asked.test:80 waits")


def shown(box, text, *options):
    terminal = Terminal(box, "hutch", *options, "cat", box.write("text", text))
    assert terminal.wait() == 0
    return terminal.output.decode()


def test_a_dropped_clipboard_write_is_mentioned_once(box):
    output = shown(box, "\033]52;c;aGk=\a" * 2 + "end\n")
    assert "]52" not in output and output.count("--copy") == 1


@pytest.mark.parametrize("sequence, passes", [
    ("]9;Done", True), ("]777;notify;Agent;Done", True), ("]99;i=1:d=0:p=title;Done", True),
    ("]99;i=1:a=report;Done", False), ("]99;p=?;", False), ("]9;Do\x08ne", False),
])
def test_notifications_pass_cleaned(box, sequence, passes):
    assert shown(box, f"<\033{sequence}\a>") == (f"<\033{sequence}\a>" if passes else "<>")


def test_a_hint_to_resume_is_repeated_with_hutch(box):
    text = "Resume this session with:\n\033[2mclaude --resume\033[22m \033[1m6f1c-2a90\033[m\n"
    assert "hutch claude --resume 6f1c-2a90\r\n" in shown(box, text, "--agent=claude")
    assert "hutch" not in shown(box, text)
    with_options = shown(box, "claude --model a;b --resume 6f1c\n", "--agent=claude")
    assert "hutch claude --resume 6f1c\r\n" in with_options
    assert "hutch" not in shown(box, "codex can resume work\n", "--agent=codex")
