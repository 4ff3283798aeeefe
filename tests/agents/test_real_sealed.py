"""--seal with each real agent, by key and by subscription login."""
import json
import threading

import pytest

import models
import real
from harness.oauth import Tokens
from harness.secrecy import SEARCH, SEARCH_MEMORY, places_with

SEALED = ["hutch", "--seal"]
UNAUTHORISED = 401, json.dumps({"error": {"type": "authentication_error", "message": "no"}})


def refusals(result):
    return [line for line in real.warnings(result.stderr) if "refused" in line or "seal" in line]


def search(box, value):
    """A command for the model, which leaves its findings in the files `found` and `memory`."""
    box.write("search.py", SEARCH)
    box.write("memory.py", SEARCH_MEMORY)
    box.write("wanted", value[::-1])
    return "/usr/bin/python3 search.py <wanted >found; /usr/bin/python3 memory.py <wanted >memory"


def found_nothing(box):
    return box.read("found").split() == ["searched"] and "True" not in box.read("memory")


class Login:
    """An agent whose login has expired, with mocks that want the newest token."""

    def __init__(self, box, internet):
        self.agent = agent = self.kind(box, internet)
        self.box, self.tokens, self.answered = box, Tokens(self.kind is real.Codex), 0
        del box.env[agent.variable]
        servers = {server.address: server for server in internet.servers}
        for host in self.hosts:
            server = servers.get(internet.host(host)) or internet.https(host)
            server.function = self.serve
        box.write(self.file, self.document(self.tokens), 0o600)

    def serve(self, request):
        if request.path.endswith("/token"):
            return self.tokens.serve(request)
        if not self.tokens.admits(request) and not request.path.endswith("hello"):
            return *UNAUTHORISED, models.JSON
        self.answered += 1
        return self.api(request)


class ClaudeLogin(Login):
    kind, file = real.Claude, "~/.claude/.credentials.json"
    hosts = ["api.anthropic.com", "platform.claude.com"]

    def document(self, tokens):
        return {"mcpOAuth": {"server": {"accessToken": f"mcp-{tokens.MARK}"}}, "claudeAiOauth": {
            "accessToken": tokens.access, "refreshToken": tokens.refresh,
            "expiresAt": tokens.expires * 1000, "scopes": ["user:inference", "user:profile"],
            "subscriptionType": "max"}}

    def api(self, request):
        return models.anthropic(request, self.agent.command)


class CodexLogin(Login):
    kind, file, hosts = real.Codex, "~/.codex/auth.json", ["chatgpt.com", "auth.openai.com"]

    def document(self, tokens):
        return {"auth_mode": "chatgpt", "OPENAI_API_KEY": None,
                "last_refresh": "2020-01-01T00:00:00Z",
                "tokens": {"id_token": tokens.identity, "access_token": tokens.access,
                           "refresh_token": tokens.refresh, "account_id": "account"}}

    def api(self, request):
        if request.path.endswith("/accounts/check"):
            account = {"id": "account", "workspace_backend_origin": "https://chatgpt.com",
                       "account_routing_override": "NO_CONSTRAINT"}
            return 200, json.dumps({"accounts": [account]}), models.JSON
        request.path = request.path.replace("/backend-api/codex", "/v1")
        return models.openai(request, self.agent.command)

    def __init__(self, box, internet):
        super().__init__(box, internet)
        box.write("~/.codex/config.toml", "[features]\nenable_request_compression = false\n")


class GeminiLogin(Login):
    kind, file = real.Gemini, "~/.gemini/oauth_creds.json"
    hosts = ["cloudcode-pa.googleapis.com", "oauth2.googleapis.com"]

    def document(self, tokens):
        self.box.write("~/.gemini/settings.json",
                       {"security": {"auth": {"selectedType": "oauth-personal"}}})
        return {"access_token": tokens.access, "refresh_token": tokens.refresh, "scope": "all",
                "id_token": tokens.identity, "expiry_date": tokens.expires * 1000,
                "token_type": "Bearer"}

    def api(self, request):
        if "enerateContent" not in request.path:
            known = {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "project",
                     "expires_in": 3600, "scope": "all"}
            return 200, json.dumps(known), models.JSON
        status, text, headers = models.google(request, self.agent.command)
        prefix = "data: " if text.startswith("data: ") else ""
        reply = json.dumps({"response": json.loads(text.removeprefix(prefix))})
        return status, f"{prefix}{reply}\n\n", headers


@pytest.fixture(params=[ClaudeLogin, CodexLogin, GeminiLogin], ids=lambda kind: kind.kind.name)
def login(request, box, internet):
    return request.param(box, internet)


def test_a_turn_by_key(box, agent):
    result = agent.run(*SEALED, command=search(box, agent.key))
    assert found_nothing(box)
    assert agent.keys_sent() == {agent.key}
    assert refusals(result) == []
    assert f"credential {agent.variable}: sealed" in box.hutch("status", "--seal", agent.name).out


def test_a_turn_by_login_across_a_refresh(box, login):
    tokens = login.tokens
    result = login.agent.run(*SEALED, command=search(box, tokens.MARK))
    assert found_nothing(box)
    assert refusals(result) == []
    assert (tokens.refreshes, tokens.refusals) == (1, 0)
    saved = box.read(login.file)
    assert tokens.access in saved and tokens.refresh in saved
    assert json.loads(saved).keys() == login.document(tokens).keys()

    # The host goes on with what hutch saved, and without --seal the same search finds it.
    login.agent.run()
    assert (tokens.refreshes, tokens.refusals) == (1, 0)
    preset = f"--agent={login.agent.name}"
    assert str(box.path(login.file)) in places_with(box, tokens.MARK, preset)
    assert places_with(box, tokens.MARK, "--seal", preset) == []


@pytest.mark.parametrize("kind", [ClaudeLogin, CodexLogin], ids=lambda kind: kind.kind.name)
def test_two_sandboxes_and_the_host_refresh_at_once(box, internet, kind):
    """The first refresh is kept waiting, so that the others meet its locks."""
    login = kind(box, internet)
    agent, spent = login.agent, threading.Event()
    login.tokens.before_reply = lambda: (spent.set(), threading.Event().wait(4))

    def start(*launcher, folder):
        return box.start(*launcher, agent.name, *agent.unattended, cwd=box.mkdir(folder))

    runs = [start(*SEALED, folder="~/one"), start(*SEALED, folder="~/two")]
    assert spent.wait(120)
    runs.append(start(folder="~/three"))
    for run in runs:
        output, errors = run.communicate("", 120)
        assert models.ANSWER in output, errors
    # Codex itself locks only to save, so on the host it may try the spent token once.
    assert login.tokens.refreshes == 1 and login.tokens.refusals <= (kind is CodexLogin)
    assert login.tokens.refresh in box.read(login.file)


def test_the_search_of_memory_finds_a_key_that_is_not_sealed(box):
    search(box, Tokens.MARK)
    script = "sleep 600 & exec /usr/bin/python3 memory.py <wanted"
    assert box.inside(script, "--env", f"KEY={Tokens.MARK}").out.endswith(" True")


def test_a_missing_login_says_so(box, agent):
    del box.env[agent.variable]
    result = box.hutch("--seal", "--agent", agent.name, "true")
    assert result.returncode == 0 and "log in outside hutch first" in result.stderr
