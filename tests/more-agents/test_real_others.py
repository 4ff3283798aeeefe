"""Six more real agents finish a tool call through the user's own provider, with no option."""
import pytest

import models
import real
from harness import machine

URL, KEY = "https://llm.example.com/v1", "made-up-key"
OPENCODE = {"model": "mine/mock", "permission": "allow", "provider": {"mine": {
    "npm": "@ai-sdk/openai-compatible", "models": {"mock": {}},
    "options": {"baseURL": URL, "apiKey": "{env:MY_KEY}"}}}}

# The arguments, the variables and the files of each.
AGENTS = {
    "copilot": (["-p", "hi", "--allow-all-tools"],
                {"COPILOT_PROVIDER_BASE_URL": URL, "COPILOT_PROVIDER_API_KEY": KEY,
                 "COPILOT_MODEL": "mock", "COPILOT_OFFLINE": "true"}, {}),
    "qwen": (["--yolo", "hi"],
             {"OPENAI_BASE_URL": URL, "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "mock"}, {}),
    "opencode": (["run", "hi"], {"MY_KEY": KEY, "OPENCODE_DISABLE_MODELS_FETCH": "1"},
                 {"~/.config/opencode/opencode.json": OPENCODE}),
    "kilo": (["run", "hi"], {"MY_KEY": KEY, "KILO_DISABLE_MODELS_FETCH": "1"},
             {"~/.config/kilo/kilo.json": OPENCODE}),
    "crush": (["run", "hi"], {"MY_KEY": KEY, "CRUSH_DISABLE_PROVIDER_AUTO_UPDATE": "1"}, {
        "~/.config/crush/crush.json": {"providers": {"mine": {
            "type": "openai-compat", "base_url": URL, "api_key": "$MY_KEY", "models": [
                {"id": "mock", "name": "mock", "context_window": 99999,
                 "default_max_tokens": 999}]}}}}),
    "pi": (["-p", "hi", "--model", "mine/mock"], {"MY_KEY": KEY}, {
        "~/.pi/agent/models.json": {"providers": {"mine": {
            "baseUrl": URL, "api": "openai-completions", "apiKey": "$MY_KEY",
            "models": [{"id": "mock"}]}}}}),
}


@pytest.mark.parametrize("name", AGENTS)
def test_a_tool_call(box, internet, name):
    arguments, variables, files = AGENTS[name]
    machine.bind(machine.SOURCE / "build/more-agents", box.mkdir(real.PREFIX), write=False)
    box.env["PATH"] = f"{real.PREFIX}/bin:{box.env['PATH']}"
    box.env.update(variables, NODE_EXTRA_CA_CERTS=internet.ca_file)
    for path, content in {**files, "~/.ssh/id_ed25519": "private-key"}.items():
        box.write(path, content)
    command = "echo ran > made; cat ~/.ssh/id_ed25519 >> made; true"
    api = internet.https("llm.example.com", lambda request: models.chat(request, command))

    result = box.hutch(name, *arguments, input="")
    assert models.ANSWER in result.out, result
    assert box.read("made") == "ran\n"
    assert {request.headers["Authorization"] for request in api.requests} == {f"Bearer {KEY}"}
    assert real.warnings(result.stderr) == []
    if name in ("qwen", "pi"):
        api.requests.clear()
        box.run(name, "--continue", *arguments, input="").out
        assert any(b"id_ed25519" in request.body for request in api.requests[:1])
