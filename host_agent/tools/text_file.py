"""A file as the file tools see it: text that encodes back to the same bytes, and a guard on stale edits."""

import hashlib
import re
from dataclasses import dataclass
from typing import Literal

from anyio import to_thread

from host_agent.core.errors import ToolError
from host_agent.core.tools import ToolContext
from host_agent.hosts.host import Host
from host_agent.hosts.results import Access
from host_agent.tools.diff import unified_diff

Encoding = Literal["utf-8", "gbk"]

UNREADABLE = "\N{REPLACEMENT CHARACTER}"
# `surrogateescape` decodes each byte that is not text to one of these, and encodes it back.
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def for_display(text: str) -> str:
    return _ESCAPED_BYTE.sub(UNREADABLE, text)


def has_unreadable_bytes(text: str) -> bool:
    return _ESCAPED_BYTE.search(text) is not None


def _version(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class TextFile:
    context: ToolContext[Host]
    path: str
    location: str
    content: bytes | None
    """None if there is no such file."""

    @classmethod
    async def load(cls, context: ToolContext[Host], path: str, access: Access) -> "TextFile":
        host = context.host
        return cls(context, path, await host.files.locate(path, access), await host.read_bytes(path, access))

    def text(self, encoding: Encoding) -> str:
        if self.content is None:
            raise ToolError(f"{self.path} does not exist. Look for it with glob or list_dir.")
        if b"\0" in self.content:
            raise ToolError(f"{self.path} is binary or UTF-16 ({len(self.content)} bytes), not text to read.")
        return self.content.decode(encoding, "surrogateescape")

    def mark_read(self) -> None:
        self.context.seen[self.location] = _version(self.content or b"")

    def refuse_if_stale(self) -> None:
        seen = self.context.seen.get(self.location)
        if self.content is not None and seen not in (None, _version(self.content)):
            raise ToolError(
                f"{self.path} has changed since you read it. Read it again, then make the change."
            )

    async def save(self, text: str, encoding: Encoding) -> None:
        try:
            content = text.encode(encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise ToolError(f"{character!r} cannot be written in {encoding}. Nothing was changed.") from None
        await self.context.host.write_bytes(self.path, content)
        self.context.seen[self.location] = _version(content)
        if content != self.content:
            diff = await to_thread.run_sync(unified_diff, self.location, self.content, content, encoding)
            self.context.diffs.append(diff)
