"""A web site and proxy on loopback, which stands in for the whole network."""

import os
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import cached_property
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import patch

from host_agent.hosts.web.addresses import is_public

OWN = "127.0.0.1"
OWN_AS_IPV6 = f"::ffff:{OWN}"
MADE_UP = "198.18.0.5"
_TLS_HANDSHAKE = b"\x16"


class _Handler(BaseHTTPRequestHandler):
    def setup(self):
        if self.request.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        super().setup()

    def finish(self):
        super().finish()
        self.request.close()

    def do_CONNECT(self):
        self.server.requests.append(self.path)
        self.send_response(200)
        self.end_headers()
        _Handler(self.request, self.client_address, self.server)

    def do_GET(self):
        self.server.requests.append(self.headers["Host"].partition(":")[0] + self.path)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Site(HTTPServer):
    """It speaks HTTP and, with a certificate for docs.test, HTTPS."""

    def __init__(self, folder):
        super().__init__((OWN, 0), _Handler)
        self.pages, self.requests, self.lookups, self.attempts = {}, [], [], []
        self.answers = {"inner.test": [OWN_AS_IPV6], "mixed.test": [OWN, OWN_AS_IPV6]}
        self._key, self._certificate = folder / "key", folder / "certificate"
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=docs.test"
        command += " -addext subjectAltName=DNS:docs.test"
        files = ["-keyout", self._key, "-out", self._certificate]
        subprocess.run([*command.split(), *files], check=True, capture_output=True)

    @cached_property
    def tls(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._certificate, self._key)
        return context

    def handle_error(self, request, client_address):
        """A client that refuses the certificate hangs up."""

    def url(self, path="/", host="docs.test"):
        return f"http://{host}:{self.server_port}{path}"

    @contextmanager
    def as_whole_network(self, also=()):
        """In this process no name is looked up, and no connection is opened but to this server and `also`."""
        really_connect = socket.socket.connect

        def connect(client, address):
            self.attempts.append(address)
            if address not in (self.server_address, (MADE_UP, self.server_port), *also):
                raise ConnectionRefusedError
            really_connect(client, (OWN, address[1]))

        environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        thread = threading.Thread(target=self.serve_forever, args=(0.01,))
        thread.start()
        try:
            with (
                patch.dict(os.environ, environment | {"SSL_CERT_FILE": str(self._certificate)}, clear=True),
                patch("socket.getaddrinfo", self._look_up),
                patch.object(socket.socket, "connect", connect),
            ):
                yield
        finally:
            self.shutdown()
            thread.join()

    def as_public(self):
        return patch("host_agent.hosts.web.addresses.is_public", lambda each: each == OWN or is_public(each))

    def _look_up(self, host, port, *_, **__):
        self.lookups.append(name := os.fsdecode(host))
        if not (addresses := self.answers.get(name, [OWN])):
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (each, port or 0)) for each in addresses]
