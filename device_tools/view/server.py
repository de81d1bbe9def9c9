"""The view's HTTP server. It listens on loopback, and answers only its own page, which has the token."""

import json
import secrets
import sys
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qs

from simulator.errors import InputError

LOOPBACK = "127.0.0.1"
_MOST_REQUEST_BYTES = 2**20
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class ViewServer(ThreadingTCPServer):
    """Serves `page` at `address` until `close`. Each POST there is JSON for `answer`."""

    daemon_threads = True
    block_on_close = False
    # On Windows it would let two servers have one port.
    allow_reuse_address = sys.platform != "win32"

    def __init__(self, page: str, answer: Callable[[object], dict[str, Any]], port: int = 0) -> None:
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another.") from None
        port = self.server_address[1]
        self.page, self.answer = page.encode(), answer
        self.token = secrets.token_urlsafe(24)
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}
        self.address = f"http://{LOOPBACK}:{port}/?token={self.token}"
        self.is_closed = False
        threading.Thread(target=self.serve_forever, args=(0.1,), name="view server", daemon=True).start()

    def close(self) -> None:
        self.is_closed = True
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A tab that is closed in the middle of a request is no error."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: ViewServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    timeout = 30

    def do_GET(self) -> None:
        if self._admit():
            self._send(HTTPStatus.OK, "text/html", self.server.page)

    def do_POST(self) -> None:
        if not self._admit():
            return
        try:
            length = int(self.headers.get("Content-Length", ""))
            if not 0 <= length <= _MOST_REQUEST_BYTES:
                self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is too large.")
                return
            request = json.loads(self.rfile.read(length))
        except (ValueError, RecursionError):
            self._refuse(HTTPStatus.BAD_REQUEST, "A request is JSON, with its length.")
            return
        self._send(HTTPStatus.OK, "application/json", json.dumps(self.server.answer(request)).encode())

    def _admit(self) -> bool:
        path, _, query = self.path.partition("?")
        host, token = self.headers.get("Host"), parse_qs(query).get("token", [""])[0]
        if host not in self.server.hosts or self.headers.get("Origin") not in (None, f"http://{host}"):
            self._refuse(HTTPStatus.FORBIDDEN, "The view answers only its own page, on this computer.")
        elif not secrets.compare_digest(token.encode(), self.server.token.encode()):
            self._refuse(
                HTTPStatus.FORBIDDEN, "Open the whole address that aily-lex printed, with its token."
            )
        elif path != "/" or self.server.is_closed:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        else:
            return True
        return False

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self.close_connection = True
        self._send(status, "text/plain", reason.encode())

    def _send(self, status: HTTPStatus, media_type: str, body: bytes) -> None:
        self.send_response(status)
        about = {"Content-Type": f"{media_type}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | about).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged, since each address holds the token."""
