"""What tests of uploads share: ESP32 images, a faulty cable, and stand-ins for outside programs."""

import hashlib
import json
import os
import random
import select
import socket
import struct
import sys
import threading
from contextlib import suppress
from functools import reduce
from operator import xor
from pathlib import Path

from simulator.boards.link import ESP_LAYOUTS

HELLO = 'void setup() { Serial.begin(9600); Serial.println("booted"); }\nvoid loop() {}\n'


def esp_image(chip: str, size: int = 4096, seed: int = 0) -> bytes:
    body = random.Random(seed).randbytes(size)
    header = struct.pack(
        "<4BI4BH9xB", 0xE9, 1, 2, 0x20, 0x40080000, 0xEE, 0, 0, 0, ESP_LAYOUTS[chip].image_id, 1
    )
    image = header + struct.pack("<II", 0x3FFB0000, size) + body
    image += bytes(15 - len(image) % 16) + bytes([reduce(xor, body, 0xEF)])
    return image + hashlib.sha256(image).digest()


def esp_table(application: int = 0x10000, size: int = 0x140000, *, ota: bool = False) -> bytes:
    rows = [(1, 2, 0x9000, 0x5000)]
    rows += [(1, 0, 0xE000, 0x2000), (0, 0x10, application, size)] if ota else [(0, 0, application, size)]
    return b"".join(struct.pack("<2sBBII20x", b"\xaa\x50", *row) for row in rows).ljust(0xC00, b"\xff")


def esp_merged(chip: str, table: bytes | None = None, application: int = 0x10000) -> bytes:
    data = b"\xff" * ESP_LAYOUTS[chip].bootloader + esp_image(chip, seed=1)
    data = data.ljust(0x8000, b"\xff") + (table or esp_table(application))
    return data.ljust(application, b"\xff") + esp_image(chip)


class Cable:
    """Lies between a client and a served board. `fault` gets what the client sends, and None cuts."""

    def __init__(self, url: str, fault):
        self._board, self._fault = ("127.0.0.1", int(url.rpartition(":")[2])), fault
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._server.getsockname()[1]}"
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._stop.set()
        self._thread.join()

    def _ready(self, *ends):
        while not self._stop.is_set():
            if ready := select.select(ends, [], [], 0.02)[0]:
                return ready[0]
        return None

    def _serve(self):
        with self._server, suppress(OSError):
            while self._ready(self._server):
                with self._server.accept()[0] as client, socket.create_connection(self._board) as board:
                    while (end := self._ready(client, board)) and (data := end.recv(65536)):
                        if end is client and (data := self._fault(data)) is None:
                            return
                        (board if end is client else client).sendall(data)


class Programs:
    """A folder at the head of PATH. Each program in it logs its arguments, then runs its Python text."""

    def __init__(self, folder: Path, monkeypatch):
        self.folder = folder
        folder.mkdir()
        monkeypatch.setenv("PATH", os.pathsep.join([str(folder), os.defpath]))
        monkeypatch.setenv("HOME", str(folder))
        monkeypatch.delenv("PLATFORMIO_CORE_DIR", raising=False)

    def add(self, name: str, text: str) -> None:
        log = f"print(json.dumps(sys.argv[1:]), file=open({str(self.folder / 'calls')!r}, 'a'), flush=True)"
        head = f"#!{sys.executable} -S\nimport argparse, csv, json, os, pathlib, sys\n{log}\n"
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(head + text, encoding="utf-8")
        (self.folder / name).chmod(0o755)

    @property
    def calls(self) -> list[list[str]]:
        log = self.folder / "calls"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
