"""Sessions and logins of the real agents cross the wall."""
import json
import time

import models
import real
from harness.box import wait_for


def test_the_last_session_goes_on_across_the_wall_in_both_directions(box, agent):
    """Each side has an older session of its own, which its index would lead it to."""
    agent.say("word-one", "hutch")
    agent.say("word-two")
    sent = agent.say("word-three", "hutch", resume=True)
    assert "word-two" in sent and "word-one" not in sent
    agent.say("word-four", "hutch")
    sent = agent.say("word-five", resume=True)
    assert "word-four" in sent and "word-two" not in sent


def test_a_refresh_inside_reaches_the_host_while_the_agent_runs(box, internet):
    claude = real.Claude(box, internet)
    del box.env[claude.variable]
    claude.header = "Authorization"
    path = box.write("~/.claude/.credentials.json", {"claudeAiOauth": {
        "accessToken": "access-1", "refreshToken": "refresh-1", "scopes": ["user:inference"],
        "expiresAt": int(time.time() * 1000), "subscriptionType": "max"}}, mode=0o600)

    def model(request, command):
        if request.path == "/v1/oauth/token":
            assert b"refresh-1" in request.body
            return 200, json.dumps({"access_token": "access-2", "refresh_token": "refresh-2",
                                    "expires_in": 9000, "scope": "user:inference"}), models.JSON
        if request.path.startswith("/v1/messages"):
            wait_for(lambda: "refresh-2" in path.read_text())
        return models.anthropic(request, command)

    claude.model = model
    claude.run("hutch")
    claude.api.requests.clear()
    claude.run()
    assert claude.keys_sent() == {"access-2"}
