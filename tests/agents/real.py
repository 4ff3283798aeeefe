"""The real agents, installed under the test user's home, each with a mock of its API."""
import re

import models
from harness import machine

PREFIX = machine.HOME / ".npm-global"


def warnings(text):
    """What hutch said, apart from the hosts that have no mock, and how to resume."""
    return re.findall("^hutch: (?!blocked|could not reach|to resume).*", text, re.MULTILINE)


class Agent:
    """`command` is what the model asks to run next; with None it only answers. `settle_in` gives
    it the state of a user who has logged in and trusted the project."""

    def __init__(self, box, internet):
        self.box, self.command = box, None
        machine.bind(machine.SOURCE / "build/agents", box.mkdir(PREFIX), write=False)
        box.env["PATH"] = f"{PREFIX}/bin:{box.env['PATH']}"
        box.env[self.variable] = self.key
        self.api = internet.https(self.host, lambda request: self.model(request, self.command))
        self.set_up(internet)

    def run(self, *launcher, command=None, **options):
        """One unattended run, on the host or through a launcher such as "hutch"."""
        self.command = command
        result = self.box.run(*launcher, self.name, *self.unattended, input="", **options)
        assert models.ANSWER in result.out, result
        return result

    def say(self, prompt, *launcher, resume=False):
        """Runs with a prompt, in a new session or the last one. Returns what the model was sent."""
        self.api.requests.clear()
        usual = self.unattended
        self.unattended = [prompt if word == "hi" else word
                           for word in (self.resumed if resume else usual)]
        self.run(*launcher)
        self.unattended = usual
        return "".join(request.body.decode() for request in self.api.requests)

    def keys_sent(self):
        return {request.headers[self.header].removeprefix("Bearer ")
                for request in self.api.requests if self.header in request.headers}


class Claude(Agent):
    name, host, model = "claude", "api.anthropic.com", staticmethod(models.anthropic)
    variable, header, key = "ANTHROPIC_API_KEY", "x-api-key", "sk-ant-api03-" + "made-up-" * 5
    unattended = ["-p", "hi", "--allowedTools", "Bash"]
    resumed = ["--continue", *unattended]

    def set_up(self, internet):
        internet.https("platform.claude.com", lambda request: self.model(request, None))
        self.box.env["NODE_EXTRA_CA_CERTS"] = internet.ca_file

    def settle_in(self):
        self.box.write("~/.claude.json", {
            "hasCompletedOnboarding": True, "hasSeenAutoDefaultNotice": True,
            "customApiKeyResponses": {"approved": [self.key[-20:]], "rejected": []},
            "projects": {str(self.box.project): {"hasTrustDialogAccepted": True}}})


class Codex(Agent):
    name, host, model = "codex", "api.openai.com", staticmethod(models.openai)
    variable, header, key = "CODEX_API_KEY", "Authorization", "sk-" + "made-up-" * 5
    unattended = ["exec", "--skip-git-repo-check", "-s", "workspace-write", "hi"]
    resumed = ["exec", "--skip-git-repo-check", "resume", "--last", "hi"]

    def set_up(self, internet):
        # Outside hutch, Codex waits five seconds for each name that does not resolve.
        for name in ("chatgpt.com", "ab.chatgpt.com", "github.com", "api.github.com"):
            internet.https(name, lambda request: (404, ""))

    def settle_in(self):
        self.box.write("~/.codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": self.key})
        self.box.write("~/.codex/config.toml",
                       f'[projects."{self.box.project}"]\ntrust_level = "trusted"\n')


class Gemini(Agent):
    name, host, model = "gemini", "generativelanguage.googleapis.com", staticmethod(models.google)
    variable, header, key = "GEMINI_API_KEY", "x-goog-api-key", "AIza" + "made-up-" * 4
    unattended = ["-p", "hi", "--yolo", "-m", "gemini-2.5-flash"]
    resumed = ["--resume", "latest", *unattended]

    def set_up(self, internet):
        self.box.env["NODE_EXTRA_CA_CERTS"] = internet.ca_file
        self.box.write("~/.gemini/settings.json",
                       {"security": {"auth": {"selectedType": "gemini-api-key"}}})
        self.box.write("~/.gemini/trustedFolders.json", {str(self.box.project): "TRUST_FOLDER"})

    def settle_in(self):
        self.box.env["GEMINI_MODEL"] = "gemini-2.5-flash"


ALL = [Claude, Codex, Gemini]
