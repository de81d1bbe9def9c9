"""Starts MCP servers, and makes their tools the agent's."""

import asyncio
import hashlib
import logging
import re
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio
from pydantic import BaseModel, ConfigDict, ValidationError

from host_agent.core.endpoint import ToolSpec
from host_agent.core.errors import AgentError, ToolError
from host_agent.core.messages import Content
from host_agent.core.permissions import Need, require
from host_agent.core.secrets import redact
from host_agent.core.tools import READ_ONLY, Annotations, Tool, ToolContext
from host_agent.mcp_client.config import McpServer

if TYPE_CHECKING:
    from mcp.types import Tool as ListedTool

    from host_agent.mcp_client.connection import Connection

logger = logging.getLogger(__name__)

# OpenAI's limit, which is the strictest.
MOST_NAME_CHARS = 64
MOST_DESCRIPTION_CHARS = 4000


class AnyObject(BaseModel):
    """Whoever owns the tool checks the arguments against its schema."""

    model_config = ConfigDict(extra="allow", defer_build=True)


@dataclass(frozen=True)
class SchemaTool(Tool[Any, AnyObject]):
    schema: Mapping[str, object] = field(default_factory=dict)

    @cached_property
    def spec(self) -> ToolSpec:
        # Providers refuse an object schema without `properties`.
        return ToolSpec(self.name, self.description, {"type": "object", "properties": {}, **self.schema})

    def parse(self, arguments: str) -> AnyObject:
        try:
            return AnyObject.model_validate_json(arguments)
        except ValidationError as error:
            raise ToolError(f"Invalid arguments for {self.name}: {error.errors()[0]['msg']}.") from None


@asynccontextmanager
async def mcp_tools(
    servers: Iterable[McpServer], workspace: Path | str = ".", report: Callable[[str], None] = logger.warning
) -> AsyncIterator[list[Tool[Any, Any]]]:
    """The servers run in `workspace` until the block ends. One that does not start is reported."""
    connections = _connections(list(servers), Path(workspace), report)
    try:
        for connection in connections:
            connection.start()
        tools: dict[str, Tool[Any, Any]] = {}
        for connection in connections:
            try:
                for listed in await connection.tools():
                    name = _name(connection.server.name, listed.name, tools)
                    tools[name] = _tool(name, connection, listed)
            except AgentError as error:
                report(redact(f"The MCP server '{connection.server.name}' was left out. {error}"))
        yield list(tools.values())
    finally:
        with anyio.CancelScope(shield=True):
            await asyncio.gather(*(connection.aclose() for connection in connections))


def _connections(
    servers: list[McpServer], workspace: Path, report: Callable[[str], None]
) -> "list[Connection]":
    if not servers:
        return []
    if len({server.name for server in servers}) < len(servers):
        raise AgentError("Two MCP servers have the same name.")
    try:
        from host_agent.mcp_client.connection import Connection
    except ImportError as error:
        from device_tools.support.extras import install_line

        report(f"The MCP servers were left out ({error}). Install what they need with: {install_line('mcp')}")
        return []
    connections = []
    # All are expanded before any starts, so that none inherits a credential of another's.
    for server in servers:
        try:
            connections.append(Connection(server.expanded(), workspace))
        except AgentError as error:
            report(f"The MCP server '{server.name}' was left out. {error}")
    return connections


def _name(server: str, tool: str, taken: Mapping[str, object]) -> str:
    wanted = f"mcp__{server}__{tool}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", wanted)
    if safe == wanted and len(safe) <= MOST_NAME_CHARS and safe not in taken:
        return safe
    suffix = "_" + hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:10]
    return safe[: MOST_NAME_CHARS - len(suffix)] + suffix


def _tool(name: str, connection: "Connection", listed: "ListedTool") -> Tool[Any, Any]:
    from host_agent.mcp_client.results import content_of

    subject = f"{connection.server.name}/{listed.name}"

    async def run(arguments: AnyObject, context: ToolContext[Any]) -> Content:
        await require(Need("mcp", subject, "it is a tool of an MCP server"))
        return content_of(await connection.call(listed.name, arguments.model_extra or {}, context.progress))

    description = redact(f"[{subject}] {listed.description or listed.title or ''}")[:MOST_DESCRIPTION_CHARS]
    only_reads = listed.annotations and listed.annotations.read_only_hint
    annotations = READ_ONLY if only_reads else Annotations()
    return SchemaTool(name, description, AnyObject, run, annotations=annotations, schema=listed.input_schema)
