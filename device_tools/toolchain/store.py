"""The build cache on disk.

A record is a file named by its key, with a checksum and a line of JSON. It lists the fingerprints under which
it holds, and its products, which are files named by their content. Both appear by an atomic rename, so
parallel builds need no lock, and both are checked when they are used, so a damaged one is made again.
"""

import contextlib
import functools
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from device_tools.support.snapshot import Snapshot, digest, key_of, read_source, stamp
from device_tools.support.sources import entries
from simulator.support.atomic_files import atomic_file
from simulator.support.cache import prune

MAX_CACHE_BYTES = 512 * 2**20
KEPT_S = 3600
"""Nothing is removed for this long after its last use, so a path that a build returned stays valid."""
_PRUNE_PERIOD_S = 300


@dataclass(frozen=True)
class Record:
    data: Any
    inputs: Mapping[str, str]
    products: Mapping[str, Path]


@functools.cache
def _own_version() -> str:
    """Changes with the code that builds, whose results must not outlive it."""
    root = Path(__file__).parents[1]
    folders = (root / name for name in ("toolchain", "build", "build/esp32"))
    return key_of([stamp(entry.path) for folder in folders for entry in entries(folder) if entry.is_file()])


class Store:
    """A folder of cached records and their products."""

    def __init__(self, folder: Path, snapshot: Snapshot) -> None:
        self._folder = folder
        self._snapshot = snapshot
        self._grew = False

    def recall(self, key: str) -> Record | None:
        """The record under `key`, if its inputs are unchanged and its products intact."""
        file = self._record_file(key)
        try:
            checksum, _, text = file.read_bytes().partition(b"\n")
            if checksum != digest(text).encode():
                return None
            data, inputs, names = json.loads(text)
            if self._snapshot.fingerprints(inputs) != inputs:
                return None
            products = {role: self._folder / name for role, name in names.items()}
            for used in (file, *products.values()):
                os.utime(used)
        except (OSError, ValueError, TypeError):
            return None
        if any(digest(read_source(str(product)) or b"") != product.stem for product in products.values()):
            return None
        return Record(data, inputs, products)

    def remember(self, key: str, record: Record) -> Record:
        names = {role: product.name for role, product in record.products.items()}
        text = json.dumps([record.data, record.inputs, names]).encode()
        self._write(self._record_file(key), digest(text).encode() + b"\n" + text)
        return record

    def keep(self, content: bytes, suffix: str) -> Path:
        """The lasting path of a product."""
        file = self._folder / (digest(content) + suffix)
        if read_source(str(file)) == content:
            os.utime(file)
        else:
            self._write(file, content)
        return file

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder for one run of a program."""
        folder = self._folder / f"{os.urandom(8).hex()}.tmp"
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def prune_if_due(self) -> None:
        if self._grew:
            prune(self._folder, most_bytes=MAX_CACHE_BYTES, kept_s=KEPT_S, period_s=_PRUNE_PERIOD_S)

    def _record_file(self, key: str) -> Path:
        return self._folder / f"{key_of(key, _own_version())}.record"

    def _write(self, file: Path, content: bytes) -> None:
        self._grew = True
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            with atomic_file(file) as draft:
                draft.write(content)
        except PermissionError:
            # Windows will not replace a file that another build has open. That one is checked before use.
            if not file.exists():
                raise
