"""The full-screen interfaces, on a pty whose other end is tmux, a real terminal emulator."""
import copy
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
        self.pane = self.tmux("new-session", "-dPF#D", "-x", "100", "-y", ROWS, "sh", "-c", script)

    def split(self):
        """A second pane beside this one, with a shell of the host's."""
        other = copy.copy(self)
        self.tmux("resize-window", "-x", "201", "-y", ROWS)
        other.pane = self.tmux("split-window", "-hPF#D", "sh")
        return other

    def tmux(self, *arguments):
        return self.box.run(*self.client, *arguments).out

    def text(self, *options):
        return self.box.run(*self.client, "capture-pane", "-pt", self.pane, *options).stdout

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
        self.tmux("send-keys", "-t", self.pane, *keys)

    def type(self, text):
        self.press("-l", text)

    def styled_rows(self):
        """Each row with its own styles, from one tmux command, so that all are of one moment."""
        captures = [word for row in range(ROWS)
                    for word in ("capture-pane", "-pet", self.pane, "-S", row, "-E", row, ";")]
        return self.box.run(*self.client, *captures).stdout.splitlines()

    def steady(self, look, seconds=90):
        """What a look at the rows gives, once that has stayed the same for a second: an agent
        erases and draws again at any time, and in several writes."""
        deadline, seen = time.monotonic() + seconds, []
        while len(seen) < 5 or len(set(seen[-5:])) > 1 or seen[-1] is None:
            assert time.monotonic() < deadline, f"not steady:\n{self.text()}"
            time.sleep(0.25)
            seen.append(look(self.styled_rows()))
        return seen[-1]

    def styled_line(self, text):
        return self.steady(lambda rows: next((row for row in rows if text in row), None))

    def quit(self, agent):
        self.type(QUIT[agent.name])
        self.wait("status-0", then="Enter")


def converse(box, agent, *launcher):
    """Types, edits, pastes, resizes and sends. Returns how the input and the answer were drawn."""
    screen = Screen(box, *launcher, agent.name)
    screen.wait(READY[agent.name])
    screen.type("héllo wörlx")
    screen.wait("héllo wörlx")
    screen.press("BSpace", "d")
    # Gemini drops Left while it takes the prompt for empty, which it may until it draws again.
    screen.wait("héllo wörld")
    screen.press(*["Left"] * 5)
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


def test_a_host_a_port_and_a_folder_are_granted_from_a_second_pane(box, internet):
    claude = real.Claude(box, internet)
    claude.settle_in()
    internet.https("docs.example.com")
    internet.http("127.0.0.1", port=8001)
    box.write("~/papers/one", "a paper")
    attempts = ("{ curl -s https://docs.example.com; echo; curl -s localhost:8001; echo; "
                "cat ~/papers/one && echo new > ~/papers/two; } 2>/dev/null > seen; true")
    server = "socat TCP-LISTEN:3000,bind=127.0.0.1,fork 'EXEC:echo inside' >/dev/null 2>&1 &"

    def model(request, command):
        """Runs a command in the second turn too."""
        if box.path("seen").exists() and b"try again" in request.body:
            request.body = request.body.replace(b'"tool_use_id"', b'"earlier"', 1)
        return models.anthropic(request, command)

    claude.model, claude.command = model, f"{server} {attempts}"
    agent = Screen(box, "hutch", "--auto-publish", "claude", "--permission-mode", "acceptEdits",
                   "--allowedTools", "Bash")
    shell = agent.split()
    agent.wait(READY["claude"])
    agent.type("try")
    agent.wait(models.ANSWER, then="Enter")
    assert box.read("seen").split() == []
    agent.type("try again")

    def conversation(rows):
        """Down to the prompt. Below it the agent shows hints that come and go."""
        ends = [number for number, row in enumerate(rows) if "try again" in row]
        return tuple(rows[:ends[0] + 2]) if ends else None

    before = agent.steady(conversation)
    shell.type("hutch runs\n")
    shell.wait("refused docs.example.com")
    shell.type("hutch allow docs.example.com --forward 8001 --rw-map ~/papers; echo status-$?\n")
    shell.wait("status-0")
    # hutch has a line to print about this port.
    wait_for(lambda: box.outside("socat -u TCP:127.0.0.1:3000 -").stdout == "inside\n", seconds=90)
    assert agent.steady(conversation) == before
    assert "hutch:" not in agent.text("-S", "-")

    claude.command = attempts
    agent.wait(f"(?s){models.ANSWER}.*{models.ANSWER}", then="Enter")
    assert box.read("seen").splitlines() == ["hello from docs.example.com",
                                             "hello from localhost:8001", "a paper"]
    assert box.read("~/papers/two") == "new\n"
    agent.quit(claude)
    words = agent.text("-J", "-S", "-")
    assert real.warnings(words) == ["hutch: published localhost:3000"]
    assert re.search(r"to resume in the sandbox: hutch claude --resume [-0-9a-f]{36}", words)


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
