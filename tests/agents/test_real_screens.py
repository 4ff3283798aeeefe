"""The full-screen interfaces, on a pty whose other end is tmux, a real terminal emulator."""
import json
import re
import shlex
import time

import models
import real
from harness.box import wait_for

READY = {"claude": "shift\\+tab to cycle", "codex": "Ask Codex", "gemini": "Type your message"}
QUIT = {"claude": "/exit", "codex": "/quit", "gemini": "/quit"}
ROWS = 40


class Screen:
    def __init__(self, box, *argv):
        self.box = box
        self.client = ["tmux", "-L", f"screen-{time.monotonic_ns()}", "-f", "/dev/null"]
        script = f"{shlex.join(argv)}; echo status-$?; sleep 600"
        self.tmux("new-session", "-d", "-x", "100", "-y", ROWS, "sh", "-c", script)

    def tmux(self, *arguments):
        return self.box.run(*self.client, *arguments).out

    def text(self, *options):
        return self.box.run(*self.client, "capture-pane", "-p", *options).stdout

    def wait(self, pattern, then=None, seconds=90):
        """Waits for a pattern. `then` is a key to press meanwhile, as a dialog that has just been
        drawn may not listen yet."""
        deadline = time.monotonic() + seconds
        while not re.search(pattern, text := self.text(), re.MULTILINE):
            assert time.monotonic() < deadline, f"no {pattern!r} in:\n{text}"
            time.sleep(1 if then else 0.1)
            if then and not re.search(pattern, self.text(), re.MULTILINE):
                self.press(then)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.press("-l", text)

    def styled_rows(self):
        """Each row with its own styles, from one tmux command, so that all are of one moment."""
        captures = [word for row in range(ROWS)
                    for word in ("capture-pane", "-p", "-e", "-S", row, "-E", row, ";")]
        return self.box.run(*self.client, *captures).stdout.splitlines()

    def styled_line(self, text, seconds=90):
        """The row that holds a text, once it has stayed the same for a second: an agent erases and
        draws again at any time, and in several writes."""
        deadline, seen = time.monotonic() + seconds, []
        while len(seen) < 5 or len(set(seen[-5:])) > 1 or seen[-1] is None:
            assert time.monotonic() < deadline, f"no steady {text!r} in:\n{self.text()}"
            time.sleep(0.25)
            seen.append(next((row for row in self.styled_rows() if text in row), None))
        return seen[-1]

    def quit(self, agent):
        self.type(QUIT[agent.name])
        self.wait("status-0", then="Enter")


def converse(box, agent, *launcher):
    """Types, edits, pastes, resizes and sends. Returns how the input and the answer were drawn."""
    screen = Screen(box, *launcher, agent.name)
    screen.wait(READY[agent.name])
    screen.type("héllo wörlx")
    screen.wait("héllo wörlx")
    screen.press("BSpace", "d", "Left", "Left", "Left", "Left", "Left")
    screen.wait("héllo wörld")
    screen.tmux("set-buffer", "世界 ", ";", "paste-buffer", "-p")
    screen.wait("héllo 世界 wörld")
    typed = screen.styled_line("héllo")
    screen.tmux("resize-window", "-x", "120", "-y", ROWS)
    screen.wait("[─▄▀]{110}")
    screen.wait(models.ANSWER, then="Enter")
    answer = screen.styled_line(models.ANSWER)
    screen.quit(agent)
    assert real.warnings(screen.text()) == []
    return typed, answer


def test_it_draws_and_takes_typing_as_it_does_outside(box, agent):
    agent.settle_in()
    inside = converse(box, agent, "hutch")
    prompts = [request.body.decode() for request in agent.api.requests]
    assert any("héllo 世界 wörld" in body for body in prompts)
    assert inside == converse(box, agent)


def test_claude_asks_its_first_questions_once(box, internet):
    claude = real.Claude(box, internet)
    screen = Screen(box, "hutch", "claude")
    screen.wait("Choose the text style")
    screen.wait("use this API key", then="Enter")
    screen.wait("❯ Yes", then="Up")
    screen.wait("Trust this folder", then="Enter")
    screen.wait("❯ Yes", then="Down")
    screen.wait(READY["claude"], then="Enter")
    screen.quit(claude)
    assert real.warnings(screen.text()) == []

    Screen(box, "hutch", "claude").wait(READY["claude"])
    assert json.loads(box.read("~/.claude.json"))["hasCompletedOnboarding"]
    assert "theme" in json.loads(box.read("~/.claude/settings.json"))
    # Trust that was given to a sandboxed agent is not the host's agent's.
    Screen(box, "claude").wait("Trust this folder")


def test_gemini_asks_for_trust_once(box, internet):
    gemini = real.Gemini(box, internet)
    box.path("~/.gemini/trustedFolders.json").unlink()
    screen = Screen(box, "hutch", "gemini")
    screen.wait("Do you trust")
    screen.wait("restarting|" + READY["gemini"], then="Enter")
    screen.wait(READY["gemini"])
    screen.type("/vim")
    screen.wait("INSERT", then="Enter")
    screen.quit(gemini)
    assert real.warnings(screen.text()) == []
    assert json.loads(box.read("~/.gemini/settings.json"))["general"] == {"vimMode": True}

    Screen(box, "hutch", "gemini").wait("INSERT")
    Screen(box, "gemini").wait("Do you trust")


def test_claude_connects_to_the_editor(box, internet):
    claude = real.Claude(box, internet)
    claude.settle_in()
    editor = internet.http("127.0.0.1", lambda request: (404, ""), port=0)
    box.write(f"~/.claude/ide/{editor.port}.lock", {
        "pid": box.start("sleep", "600").pid, "workspaceFolders": [str(box.project)],
        "ideName": "Editor", "transport": "ws", "authToken": "token"})
    Screen(box, "hutch", "--ide", "claude").wait(READY["claude"])
    request = wait_for(lambda: editor.requests, seconds=90)[0]
    assert request.headers["X-Claude-Code-Ide-Authorization"] == "token"
