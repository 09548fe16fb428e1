"""The vendors' endpoints, as a real HTTP server on loopback, and made-up sign-ins for them."""

import base64
import json
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

PATHS = {
    "claude": "/api/oauth/usage",
    "codex": "/backend-api/wham/usage",
    "gemini": "/v1internal:retrieveUserQuotaSummary",
    "gemini-plan": "/v1internal:loadCodeAssist",
    "copilot": "/copilot_internal/user",
    "cursor": "/aiserver.v1.DashboardService/GetCurrentPeriodUsage",
    "cursor-plan": "/aiserver.v1.DashboardService/GetPlanInfo",
    "zai": "/api/monitor/usage/quota/limit",
    "kimi": "/coding/v1/usages",
    "minimax": "/v1/token_plan/remains",
    "openrouter": "/api/v1/key",
    "openrouter-credits": "/api/v1/credits",
    "opencode-go": "/zen/go/v1/usage",
    "status-page": "/api/v2/components.json",
}
TOKEN = "made-up-secret-7f3a"  # a part of every token below
FAR_FUTURE = 4_000_000_000


class Seen(NamedTuple):
    service: str
    method: str
    headers: dict
    body: bytes


def sign_in(home, service, expires=FAR_FUTURE, folder=None, account="account-a"):
    """Store a sign-in as the vendor's CLI would. `expires` is in epoch seconds."""
    refresh = f"refresh-{TOKEN}"
    if service == "claude":
        oauth = {"accessToken": TOKEN, "refreshToken": refresh, "expiresAt": expires * 1000}
        oauth |= {"scopes": ["user:profile"], "subscriptionType": "max", "rateLimitTier": "default_claude_max_20x"}
        home.write(f"{folder}/.claude.json" if folder else ".claude.json", {"oauthAccount": {"accountUuid": account}})
        return home.write(f"{folder or '.claude'}/.credentials.json", {"claudeAiOauth": oauth})
    if service == "codex":
        claims = base64.urlsafe_b64encode(json.dumps({"exp": expires}).encode()).decode().rstrip("=")
        stored = {"access_token": f"e30.{claims}.{TOKEN}", "refresh_token": refresh, "account_id": account}
        return home.write(f"{folder or '.codex'}/auth.json", {"tokens": stored})
    if service == "cursor":
        return home.write(".config/cursor/auth.json", {"accessToken": TOKEN, "refreshToken": refresh})
    from aiusagebar.model.time import iso
    from aiusagebar.services.registry import SERVICES

    if variables := getattr(SERVICES[service], "variables", None):
        home.environ[next(iter(variables))] = TOKEN
        return None

    stored = {"access_token": TOKEN, "refresh_token": refresh, "expiry": iso(expires * 1000)}
    return home.write(f"{folder or '.gemini/antigravity-cli'}/antigravity-oauth-token", {"token": stored})


def turn_on(home, service):
    """Give the user a key or a sign-in for a service, and allow its polls."""
    sign_in(home, service)
    assert home.run("config", "set", f"services.{service}.live", "true").code == 0


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        service = next((name for name, path in PATHS.items() if path == self.path), self.path)
        seen = Seen(
            service, self.command, dict(self.headers), self.rfile.read(int(self.headers["Content-Length"] or 0))
        )
        self.server.seen.append(seen)
        body, status, headers = self.server.replies.get(service, ({}, 404, {}))
        body = body(seen) if callable(body) else body
        if body is None:
            self.server.stopping.wait(60)
            return
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Server(socketserver.ThreadingTCPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.replies, self.seen, self.stopping = {}, [], threading.Event()
        self._thread = threading.Thread(target=self.serve_forever, args=(0.01,))
        self._thread.start()

    def reply(self, service, body, status=200, headers=None):
        """`body` is bytes, JSON, None to hang, or a function of the request that gives one of those."""
        self.replies[service] = (body, status, headers or {})

    def count(self, service):
        return sum(request.service == service for request in self.seen)

    def handle_error(self, request, client_address):
        pass  # the client gave up, as some tests mean it to

    def __exit__(self, *error):
        self.stopping.set()
        self.shutdown()
        self._thread.join()
        self.server_close()
