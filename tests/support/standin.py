"""A loopback server that speaks TypeSafe's protocol. Its answers are scripted by the test; they are not Jev's.

By default it reads them from the judged text: `polite=0.2` is that question's probability of yes, and
`tone=curt:0.6,warm:0.3` gives a choice's or a score's probabilities, with the rest spread evenly. A question that the
text does not mention gets 0.95 for yes, or for its first option.
"""

import json
import re
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module

KEY = "stand-in-key-0123456789"


def spread(question, given):
    """A choice's or a score's answer, from the probabilities of some of its options."""
    criteria = question["criteria"]
    labels = list(criteria) if question["type"] == "choice" else [str(level) for level in range(len(criteria))]
    given = given or {labels[0]: 0.95}
    rest = (1 - sum(given.values())) / max(len(labels) - len(given), 1)
    probabilities = {label: given.get(label, round(rest, 6) + 0.0) for label in labels}
    best = max(given, key=given.get)
    margin = max((probabilities[best] - 1 / len(labels)) / (1 - 1 / len(labels)), 0)
    answer = {"type": question["type"], "confidence": round(margin, 2), "probabilities": probabilities}
    if question["type"] == "choice":
        return answer | {"choice": best}
    score = sum(int(level) * p for level, p in probabilities.items())
    return answer | {"score": round(score, 2), "legend": dict(zip(labels, criteria, strict=True))}


def from_marks(state, name, question):
    text = state if isinstance(state, str) else json.dumps(state)
    mark = re.search(rf"(?<![\w.]){re.escape(name)}=([\w.:,]*\d)", text)
    if question["type"] == "noul":
        return {"type": "noul", "noul": float(mark[1]) if mark else 0.95}
    pairs = [pair.split(":") for pair in mark[1].split(",")] if mark else []
    return spread(question, {label: float(p) for label, p in pairs})


class Server:
    """A loopback HTTP server. `respond(path, headers, body)` returns a status, a JSON body and headers."""

    def __init__(self, respond):
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                if self.headers.get("content-encoding") == "zstd":
                    body = import_module(
                        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
                    ).decompress(body)
                status, reply, headers = respond(self.path, self.headers, json.loads(body))
                data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                for name, value in {"content-type": "application/json", "content-length": len(data), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def handle(self):
                with suppress(ConnectionError, json.JSONDecodeError):  # A client that timed out or was killed.
                    super().handle()

            def log_message(self, *args):
                pass

        class Listener(ThreadingHTTPServer):
            request_queue_size = 256

        self._server = Listener(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class StandIn(Server):
    def __init__(self, answer=from_marks, latency=0.0):
        super().__init__(self._respond)
        self.answer = answer
        self.latency = latency
        self.version = "jev-1.13.0"
        self.fault = lambda body: None
        """Returns a status, a body and headers to send in place of the answers, or `None`."""
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()

    @property
    def env(self):
        return {"TYPESAFE_BASE_URL": self.url, "TYPESAFE_API_KEY": KEY}

    def answer_in_groups(self, size):
        """Hold each request until so many are waiting."""
        together = threading.Barrier(size, timeout=60)

        def wait(body):
            together.wait()

        self.fault = wait

    def _respond(self, path, headers, body):
        with self._lock:
            self.requests.append(body)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            time.sleep(self.latency)
            if headers.get("authorization") != f"Bearer {KEY}":
                return 401, {"detail": {"error_type": "authentication_error", "message": "Check your API key."}}, {}
            if fault := self.fault(body):
                return fault
            answers = {name: self.answer(body["state"], name, q) for name, q in body["questions"].items()}
            model = self.version if body["model"].endswith(("latest", "preview")) else body["model"]
            reply = {"model": model, "answers": answers, "usage": {"input_tokens": 300, "output_tokens": 20}}
            return 200, reply, {"x-typesafe-request-id": f"request-{time.time_ns()}"}
        finally:
            with self._lock:
                self._at_once -= 1
