"""A scripted model server on loopback that refuses what the real services refuse.

A script is written as Chat Completions events. For another `dialect` the server translates it.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.host_agent.endpoints.mocks import aily, anthropic, chat, responses

_MOCKS = {"anthropic": anthropic, "openai-responses": responses, "aily": aily}
_PATIENCE_S = 30


@dataclass
class Reply:
    """Events are JSON values, or text that is sent as it is."""

    events: list = field(default_factory=list)
    status: int = 200
    body: str | None = None
    ending: str = "done"
    """`done`, `quiet` (no [DONE]), `cut` (mid-body), `hang`, `repeat` (the last event, for ever),
    or `drop` (before the first byte)."""
    headers: dict = field(default_factory=dict)
    usage: tuple = (11, 7, 0)
    """The tokens of the whole prompt, of the reply, and of the prompt's cached part."""


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def fragment(index=0, arguments="", call_id=None, name=None):
    call = {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}
    return delta(tool_calls=[call])


def says(*pieces, finish="stop"):
    return Reply([*(delta(content=piece) for piece in pieces), delta(finish)])


def calls(*wanted, finish="tool_calls"):
    """A reply that makes each (name, arguments) call, with its JSON in two fragments."""
    events = []
    for index, (name, arguments) in enumerate(wanted):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        half = len(text) // 2
        events += [fragment(index, text[:half], f"call_{index}", name), fragment(index, text[half:])]
    return Reply([*events, delta(finish)])


def refusal_of(body, dialect):
    """Why a real service would refuse this request, or None."""
    try:
        return _MOCKS.get(dialect, chat).refusal_of(body, dialect)
    except (KeyError, TypeError) as error:
        return f"A field is missing or of the wrong type: {error!r}"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        self.server.connections += 1
        # A client that is cancelled hangs up at any moment.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        raw = self.rfile.read(length)
        if len(raw) < length:
            return
        body = json.loads(raw.decode())
        reply = self.server.answer(self.path, self.headers, body)
        if reply.ending == "drop":
            self.close_connection = True
        elif reply.body is not None:
            self._start(reply, "application/json")
            self._send(reply.body)
            self._send("")
        else:
            self._stream(reply, body)

    def _stream(self, reply, body):
        self._start(reply, "text/event-stream")
        mock = _MOCKS.get(self.server.dialect, chat)
        is_raw = reply.events and all(isinstance(event, str) for event in reply.events)
        for event in reply.events if is_raw else mock.events(reply, body, self.server.dialect):
            self._send(event if isinstance(event, str) else _as_event(event))
        while reply.ending == "repeat" and not self.server.closing.is_set():
            self._send(reply.events[-1])
        if reply.ending == "hang":
            self.server.closing.wait(_PATIENCE_S)
        if reply.ending in ("cut", "hang"):
            self.close_connection = True
            return
        self._send("")

    def _start(self, reply, content_type):
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Type", content_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def _send(self, text):
        data = text.encode(errors="surrogateescape")
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _as_event(value):
    name = f"event: {value['type']}\n" if "type" in value else ""
    return f"{name}data: {json.dumps(value, ensure_ascii=False)}\n\n"


def error_reply(status, message, headers=None, **fields):
    body = json.dumps({"error": {"message": message, **fields}})
    return Reply(status=status, body=body, headers=headers or {})


class ModelServer(ThreadingHTTPServer):
    """Answers each request with the next entry of `script`: a Reply, or a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.dialect = "openai"
        self.script = []
        self.requests = []
        self.headers = []
        self.refusals = []
        self.connections = 0
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, path, headers, body):
        if path.partition("?")[0] != _MOCKS.get(self.dialect, chat).PATH:
            return error_reply(404, "File Not Found")
        if self.dialect == "anthropic" and "anthropic-version" not in headers:
            return error_reply(400, "anthropic-version: header is required")
        self.requests.append(body)
        self.headers.append(headers)
        if refusal := refusal_of(body, self.dialect) or (None if self.script else "The script has ended"):
            self.refusals.append(refusal)
            return error_reply(400, refusal)
        step = self.script.pop(0)
        return step(body) if callable(step) else step
