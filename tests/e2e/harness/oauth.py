"""A token server whose refresh tokens are good for one use, as a subscription's are."""
import base64
import json
import threading
import time
from urllib.parse import parse_qsl

JSON = {"Content-Type": "application/json"}


def jwt(claims, signature):
    parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")
             for part in ({"alg": "RS256"}, claims))
    return ".".join([*parts, signature])


class Tokens:
    """Every real token has MARK in it. A refresh retires both earlier tokens. `before_reply` is
    called once a refresh token is spent."""
    MARK = "Real" + "Token"

    def __init__(self, as_jwt=False, lifetime=3600):
        self.as_jwt, self.lifetime, self.lock = as_jwt, lifetime, threading.Lock()
        self.refreshes, self.refusals, self.before_reply = 0, 0, lambda: None
        self.issue(-60)

    def issue(self, lifetime):
        self.expires = int(time.time()) + lifetime
        self.access = f"access-{self.MARK}-{self.refreshes}-" + "a" * (20 + self.refreshes)
        self.refresh = f"refresh-{self.MARK}-{self.refreshes}-" + "r" * 20
        self.identity = jwt({"email": "me@example.com"}, f"identity-{self.MARK}")
        if self.as_jwt:
            self.access = jwt({"exp": self.expires}, self.access)

    def revoke(self):
        self.access = "revoked"

    def admits(self, request):
        return request.headers["Authorization"] == f"Bearer {self.access}" and \
            time.time() < self.expires

    def serve(self, request):
        text = request.body.decode()
        asked = json.loads(text) if text.startswith("{") else dict(parse_qsl(text))
        with self.lock:
            if asked.get("refresh_token") != self.refresh:
                self.refusals += 1
                return 400, json.dumps({"error": "invalid_grant"}), JSON
            self.refreshes += 1
            self.issue(self.lifetime)
            reply = {"access_token": self.access, "refresh_token": self.refresh,
                     "id_token": self.identity, "expires_in": self.lifetime}
        self.before_reply()
        scope = {"scope": asked["scope"]} if "scope" in asked else {}
        return 200, json.dumps({**reply, **scope}), JSON
