"""Runs Blockly and a project's libraries in QuickJS, which has no files, network or way back into Python."""

import contextlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import quickjs  # type: ignore[import-untyped]

from device_tools.blocks.blockly import blockly_scripts
from device_tools.blocks.packages import MAX_PACKAGE_FILE_BYTES, Package, Packages
from device_tools.errors import ProjectError
from device_tools.support.project_files import read_settings
from device_tools.support.snapshot import Snapshot, digest, key_of, stamp
from device_tools.toolchain.store import Record, Store
from simulator.support.cache import cache_folder

MAX_RUN_S = 30.0
MAX_MEMORY_BYTES = 512 * 2**20
_STACK_BYTES = 2**20

LANGUAGES = {"arduino": "arduino.js", "micropython": "micropython.js"}
"""From a project's `devmode` to the script that makes its generator."""

_HOST = Path(__file__).parent / "js"
_BEFORE_BLOCKLY = ("browser.js", "xml.js")
_AFTER_BLOCKLY = (
    "headless.js",
    "texts.js",
    "pictures.js",
    "fields.js",
    "mutators.js",
    "procedures.js",
    "libraries.js",
    "loader.js",
    "generator.js",
    "source_map.js",
)


class ScriptFailed(ProjectError):
    """A script threw, within the limits."""


class Sandbox:
    """A JavaScript engine for one workspace, as libraries keep state. Use it on one thread only."""

    def __init__(self, packages: Packages, language: str | None = None) -> None:
        language = language or packages.language
        if language not in LANGUAGES:
            raise ProjectError(
                f"{packages.manifest_file}: blocks cannot be turned into '{language}' code. "
                f"Set devmode to {' or '.join(LANGUAGES)}."
            )
        libraries, board = packages.libraries, packages.board.json("board.json")
        self._job = packages.job
        blockly = blockly_scripts(packages.project, self._job)
        self._deadline_s = time.monotonic() + MAX_RUN_S
        self._subject = "Blockly"
        self._context = quickjs.Context()
        self._context.set_memory_limit(MAX_MEMORY_BYTES)
        self._context.set_max_stack_size(_STACK_BYTES)
        before, after = (
            [(_HOST / name).read_bytes() for name in names]
            for names in (_BEFORE_BLOCKLY, (*_AFTER_BLOCKLY, LANGUAGES[language]))
        )
        for scripts in (before, blockly, after):
            self._run(self._context.eval_bytecode, self._compiled(b"\n;".join(scripts)))
        self.call("configure", {"board": board, "manifest": packages.manifest, "macros": packages.macros})
        for library in libraries:
            self._subject = f"The library {library.name}"
            self._install(library)
        self._subject = "The project's blocks and libraries"
        self.settle()

    def call(self, function: str, argument: Any = None) -> Any:
        """Calls a function of `lexHost`, with JSON each way."""
        try:
            self._run(self._context.set, "lexArgument", json.dumps(argument))
            script = f"JSON.stringify(lexHost.{function}(JSON.parse(lexArgument)) ?? null)"
            return json.loads(self._run(self._context.eval, script))
        except RecursionError:
            raise ProjectError(f"{self._subject}: a value is nested too deeply.") from None

    def settle(self) -> None:
        """Lets the libraries' timers and promises run out, in virtual time."""
        self.call("startSettling")
        while True:
            if not (self._run(self._context.execute_pending_job) or self.call("runTimers")):
                return

    def _install(self, library: Package) -> None:
        blocks = library.json("block.json", list)
        if not all(isinstance(block, dict) for block in blocks):
            raise ProjectError(f"The block.json of {library.name} must be a list of blocks.")
        texts = {}
        with contextlib.suppress(ProjectError):  # They are only labels.
            texts = library.json("i18n/en.json")
        self.call("defineBlocks", {"name": library.name, "blocks": blocks, "texts": texts})
        failure = None
        if script := library.path("generator.js"):
            try:
                self._run(self._context.eval, read_settings(script, MAX_PACKAGE_FILE_BYTES))
            except ScriptFailed as error:
                failure = str(error.__cause__).partition("\n")[0]
        self.call("finishLibrary", {"name": library.name, "failure": failure})

    def _compiled(self, source: bytes) -> bytes:
        """QuickJS trusts bytecode, so it is only ever this very build's, and is checked against its hash."""
        engine = sys.modules[quickjs.Context.__module__].__file__
        key = key_of("bytecode", digest(source), engine, stamp(str(engine)))
        store = Store(cache_folder("build"), Snapshot())
        with contextlib.suppress(OSError):
            if record := store.recall(key):
                return record.products["code"].read_bytes()
        code: bytes = self._run(self._context.compile, source.decode(errors="replace"))
        with contextlib.suppress(OSError):
            store.remember(key, Record(None, {}, {"code": store.keep(code, ".qjs")}))
        return code

    def _run(self, work: Callable[..., Any], *arguments: Any) -> Any:
        self._job.raise_if_cancelled()
        too_slow = ProjectError(f"{self._subject} ran for more than {MAX_RUN_S:g} s, the limit.")
        left_s = self._deadline_s - time.monotonic()
        if left_s <= 0:
            raise too_slow
        self._context.set_time_limit(left_s)
        try:
            return work(*arguments)
        except (quickjs.JSException, MemoryError) as error:
            said = str(error).partition("\n")[0][:300]
            if said == "InternalError: interrupted":
                raise too_slow from None
            # With no memory left for an error, QuickJS throws null.
            if said in ("InternalError: out of memory", "null", "") or "Failed obtaining" in said:
                limit = f"{MAX_MEMORY_BYTES >> 20} MiB"
                raise ProjectError(f"{self._subject} needed more than {limit}, the limit.") from None
            raise ScriptFailed(f"{self._subject} failed: {said}") from error
