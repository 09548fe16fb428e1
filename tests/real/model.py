"""A scripted model on loopback, which speaks the Messages API and the Responses API and records every request."""

import json
import socketserver
import threading
import time
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from tests.real import messages_api, responses_api
from tests.real.script import Say, Script, Together, Tokens

_APIS = {"/v1/messages": messages_api, "/v1/responses": responses_api}
_NO_TOKENS = Tokens(0, 0, 0, 0)


class Request(NamedTuple):
    time: float  # epoch seconds
    thread: str | None  # the script's prompt; None for a request of the tool's own, such as for a title
    step: int
    tokens: Tokens  # what the reply reported
    body: dict

    def mentions(self, text):
        """Tells whether the model was sent this text."""
        return json.dumps(text)[1:-1] in json.dumps(self.body)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        # Codex tries a WebSocket first. On this status, and only in HTTP/1.1, it falls back without retrying.
        self.send_error(426 if self.headers["Upgrade"] else 404)

    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"] or 0))
        api = _APIS.get(self.path.partition("?")[0])
        if api is None:
            self.send_error(404)
            return
        events = self.server.answer(api, json.loads(content))
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(stream)

    def log_message(self, *arguments):
        pass


class Model(socketserver.ThreadingTCPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.requests = []
        self._scripts, self._lock = {}, threading.Lock()
        self._thread = threading.Thread(target=self.serve_forever, args=(0.01,))
        self._thread.start()

    def script(self, prompt, *steps, tokens=Tokens()):  # noqa: B008
        """Scripts every thread whose first prompt is `prompt`. Later turns of a thread go on with the next step."""
        self._scripts[prompt] = Script(steps, tokens)

    def calls(self, prompt):
        """Returns the requests of the threads with this first prompt."""
        return [request for request in self.requests if request.thread == prompt]

    def served(self, prompt=None):
        """Sums the tokens reported to one thread, or to all, as `tokens(row)` gives them for a report."""
        requests = self.calls(prompt) if prompt else list(self.requests)
        return {name: sum(getattr(request.tokens, name) for request in requests) for name in Tokens._fields}

    def answer(self, api, body):
        prompt = next((text for text in api.prompts(body) if text in self._scripts), None)
        number = api.replies_so_far(body)
        if prompt is None:
            step, tokens = Say("Not scripted."), _NO_TOKENS
        else:
            step = self._scripts[prompt].step(number)
            tokens = step.tokens or self._scripts[prompt].tokens
        with self._lock:
            self.requests.append(Request(time.time(), prompt, number, tokens, body))
            serial = len(self.requests)
        return api.events(body, step.calls if isinstance(step, Together) else [step], tokens, f"{serial:06}")

    def __exit__(self, *error):
        self.shutdown()
        self._thread.join()
        self.server_close()
