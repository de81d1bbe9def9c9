"""Saved conversations: a JSON header, then one JSON message a line.

A new message is appended, so a kill can tear only the last line. A rewritten history replaces the file whole.
"""

import hashlib
import itertools
import json
import operator
import os
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Self

from filelock import FileLock, Timeout

from host_agent.core.errors import AgentError
from host_agent.core.messages import Message
from host_agent.core.secrets import protect_environment, redact
from host_agent.folders import data_folder
from simulator.support.atomic_files import atomic_file

FORMAT = "aily-lex conversation"
VERSION = 1
LATEST = "latest"
ID_PATTERN = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")


class SavedConversation:
    """One conversation's file, which this object alone may write until it is closed.

    Give `messages` and `save` to `AilyLexAgent`. `resume` is an id or `LATEST`; None starts a new one.
    """

    def __init__(self, workspace: Path | str = ".", resume: str | None = None) -> None:
        protect_environment()
        self._workspace = os.path.realpath(workspace)
        digest = hashlib.sha256(os.fsencode(os.path.normcase(self._workspace))).hexdigest()[:16]
        folder = data_folder() / "conversations" / digest
        self.messages: list[Message] = []
        """What the file holds."""
        self._can_append = False
        try:
            if resume is None:
                for each in (data_folder(), folder.parent, folder):
                    each.mkdir(0o700, parents=True, exist_ok=True)
                self.path = folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}.jsonl"
            else:
                self.path = _find(folder, resume)
            self.id = self.path.stem
            self._lock = FileLock(self.path.with_suffix(".lock"), timeout=0, mode=0o600, thread_local=False)
            self._lock.acquire()
            if resume is not None:
                self._load()
        except Timeout:
            raise AgentError(f"Conversation {self.id} is open in another process. End that first.") from None
        except OSError as error:
            raise AgentError(
                f"Cannot use {error.filename or folder}: {error.strerror}. "
                "AILY_LEX_HOME names another folder for conversations.",
                "unavailable",
            ) from None

    def _load(self) -> None:
        try:
            self.messages, self._can_append = _parse(self.path.read_bytes(), self.path)
        except BaseException:
            self.close()
            raise

    def save(self, messages: Sequence[Message]) -> None:
        count = len(self.messages)
        only_grew = len(messages) >= count and all(map(operator.is_, self.messages, messages))
        # A write that fails may leave half a line, and then the next must start afresh.
        can_append, self._can_append = self._can_append and only_grew, False
        try:
            if can_append and self.path.exists():
                with self.path.open("ab") as file:
                    file.write(b"".join(map(_message_line, messages[count:])))
                self.messages += messages[count:]
            else:
                if self._is_summarised_in(messages):
                    self._set_aside()
                self._rewrite(messages)
                self.messages = list(messages)
        except OSError as error:
            raise AgentError(
                f"Cannot save the conversation to {self.path}: {error.strerror}.", "unavailable"
            ) from None
        self._can_append = True

    def _is_summarised_in(self, messages: Sequence[Message]) -> bool:
        is_summary = any(each.role == "user" and each.source == "summary" for each in messages[:1])
        return is_summary and list(messages[:1]) != self.messages[:1] and self.path.exists()

    def _set_aside(self) -> None:
        """The model needs only the summary, but what was said is the user's."""
        (folder := self.path.parent / "summarised").mkdir(0o700, exist_ok=True)
        copies = (folder / f"{self.id}-{number}.jsonl" for number in itertools.count(1))
        with atomic_file(next(each for each in copies if not each.exists()), mode=0o600, sync=True) as copy:
            copy.write(self.path.read_bytes())

    def _rewrite(self, messages: Sequence[Message]) -> None:
        with atomic_file(self.path, mode=0o600, sync=True) as file:
            file.write(_line({"format": FORMAT, "version": VERSION, "workspace": redact(self._workspace)}))
            file.writelines(map(_message_line, messages))

    def close(self) -> None:
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _find(folder: Path, resume: str) -> Path:
    if resume == LATEST:
        if not (paths := list(folder.glob("*.jsonl"))):
            raise AgentError("No conversation has been saved in this folder, so there is none to resume.")
        return max(paths, key=lambda path: (path.stat().st_mtime_ns, path.name))
    if ID_PATTERN.fullmatch(resume) and (paths := list(folder.parent.glob(f"*/{resume}.jsonl"))):
        return paths[0]
    raise AgentError(f"There is no conversation {resume!r}. --resume alone takes this folder's latest.")


def _line(value: object) -> bytes:
    # A lone surrogate comes out as its JSON escape.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _message_line(message: Message) -> bytes:
    record = asdict(message)
    parts = []
    for part in record["content"]:
        clean = part | {key: redact(part[key]) for key in ("text", "arguments") if key in part}
        # Thinking is signed, so a provider would refuse it with the key taken out.
        if clean == part or part["type"] not in ("thinking", "attachment"):
            parts.append(clean)
    return _line(record | {"content": parts})


def _parse(data: bytes, path: Path) -> tuple[list[Message], bool]:
    """The messages, and whether the file ends with a whole line."""
    from pydantic import Field, TypeAdapter

    adapter: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="role")])
    messages: list[Message] = []
    for number, line in enumerate(data.splitlines(keepends=True) or [b""], 1):
        try:
            if number == 1:
                _check_header(json.loads(line), path)
            elif line.strip():
                messages.append(adapter.validate_python(json.loads(line)))
        except (ValueError, RecursionError) as error:
            if (
                number > 1
                and not line.endswith((b"\n", b"\r"))
                and isinstance(error, json.JSONDecodeError | UnicodeDecodeError)
            ):
                break
            raise AgentError(f"{path} is damaged at line {number}. It was left as it is.") from None
    return messages, data.endswith(b"\n")


def _check_header(header: object, path: Path) -> None:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise AgentError(f"{path} is not a saved conversation. It was left as it is.")
    if header.get("version") != VERSION:
        raise AgentError(
            f"{path} has version {header.get('version')!r}, and this aily-lex reads version {VERSION}. "
            "Upgrade aily-lex to resume it. It was left as it is."
        )
