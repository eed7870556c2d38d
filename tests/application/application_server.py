"""A loopback stand-in for an application's services: OpenAI's chat, Anthropic's messages, and scripted pages."""

import gzip
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "service-key-0123456789"
JSON = {"content-type": "application/json"}
SSE = {"content-type": "text/event-stream"}


class Seen(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


def sse(*chunks, named=False):
    return "".join((f"event: {c['type']}\n" if named else "") + f"data: {json.dumps(c)}\n\n" for c in chunks)


def chat_chunks(pieces):
    deltas = [{"delta": {"content": piece}} for piece in pieces] + [{"delta": {}, "finish_reason": "stop"}]
    head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "gpt"}
    return [head | {"choices": [{"index": 0} | delta]} for delta in deltas]


def message(*content):
    head = {"id": "m", "type": "message", "role": "assistant", "model": "claude", "stop_reason": "end_turn"}
    return head | {"content": list(content), "usage": {"input_tokens": 1, "output_tokens": 1}}


def text_events(pieces):
    deltas = [{"type": "text_delta", "text": piece} for piece in pieces]
    return [
        {"type": "message_start", "message": message()},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]


class Service:
    """Models echo the last message, and other paths the body. `script` holds replies to give first, in order."""

    def __init__(self):
        self.seen = []
        self.script = []
        self.respond = self.echo
        self.start()

    def start(self):
        service = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def serve(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                while "transfer-encoding" in self.headers:
                    body += (chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2])
                    if not chunk:
                        break
                seen = Seen(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
                service.seen.append(seen)
                reply = service.script.pop(0) if service.script else service.respond(seen)
                if reply is None:
                    self.close_connection = True
                    return
                status, headers, data = reply
                data = json.dumps(data) if isinstance(data, dict) else data
                data = data.encode() if isinstance(data, str) else data
                self.send_response(status)
                extra = {"set-cookie": "session=cookie-value", "x-request-id": len(service.seen), "retry-after-ms": 1}
                for name, value in ({"content-length": len(data)} | extra | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = serve

            def handle(self):
                with suppress(ConnectionError):
                    super().handle()

            def log_message(self, *args):
                pass

        class Listener(ThreadingHTTPServer):
            request_queue_size = 64

        self._server = Listener(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def echo(self, seen):
        if not seen.path.startswith("/v1/"):
            return 200, {"content-type": "text/plain"}, b"got " + seen.body
        if KEY not in (seen.headers.get("authorization", "").removeprefix("Bearer "), seen.headers.get("x-api-key")):
            return 401, JSON, {"error": {"message": "Incorrect API key."}}
        body = json.loads(seen.body)
        text = f"You said: {body['messages'][-1]['content']}"
        pieces = [text[start : start + 5] for start in range(0, len(text), 5)]
        if body.get("stream") and "chat" in seen.path:
            return 200, SSE, sse(*chat_chunks(pieces)) + "data: [DONE]\n\n"
        if body.get("stream"):
            return 200, SSE, sse(*text_events(pieces), named=True)
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        chat = {"id": "c", "object": "chat.completion", "created": 1, "model": "gpt", "choices": [choice]}
        reply = chat if "chat" in seen.path else message({"type": "text", "text": text})
        return 200, JSON | {"content-encoding": "gzip"}, gzip.compress(json.dumps(reply).encode())
