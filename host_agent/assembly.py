"""Assembles an agent from settings: its endpoint, host, tools, skills, MCP servers and saved conversation."""

import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from host_agent.core.errors import AgentError
from host_agent.core.hooks import Hooks
from host_agent.core.messages import Message
from host_agent.core.secrets import redact
from host_agent.core.user import User
from host_agent.hosts.host import Host, LocalHost, SimulatorHost
from host_agent.settings import Settings, settings_file
from host_agent.tools.catalog import get_all_tools

if TYPE_CHECKING:
    from host_agent.agent import AilyLexAgent

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OpenAgent:
    agent: "AilyLexAgent"
    conversation_id: str
    """Empty if the caller holds the history."""


def create_host(settings: Settings, workspace: Path | str = ".") -> Host:
    kind = LocalHost if settings.host == "local" else SimulatorHost
    return kind(
        workspace,
        board=settings.board,
        libraries=settings.libraries,
        library_index=settings.library_index,
        mip_index=settings.mip_index,
        block_registry=settings.block_registry,
    )


@asynccontextmanager
async def open_agent(
    settings: Settings,
    *,
    workspace: Path | str = ".",
    user: User | None = None,
    resume: str | None = None,
    report: Callable[[str], None] = logger.warning,
    host: Host | None = None,
    history: Sequence[Message] | None = None,
) -> AsyncIterator[OpenAgent]:
    """`resume` is a conversation's id, or "latest". `report` hears of skills and servers that are left out.

    `user` may be asked to approve a project's MCP server before there is a turn, and so with no event.
    With a `history`, the conversation goes on from it and is not saved. `host` is closed with the agent.
    """
    from host_agent.agent import AilyLexAgent
    from host_agent.conversations import SavedConversation
    from host_agent.endpoints.factory import create_endpoint
    from host_agent.mcp_client.project import approved_servers
    from host_agent.mcp_client.tools import mcp_tools
    from host_agent.skill_folders import find_skills
    from host_agent.tools.skills import get_builtin_skills
    from host_agent.tools.stop_hook import check_firmware

    def tell(text: str) -> None:
        report(redact(text))

    root = Path(await anyio.Path(workspace).resolve())
    async with AsyncExitStack() as stack:
        endpoint = create_endpoint(settings.provider, base_url=settings.base_url)
        stack.push_async_callback(endpoint.aclose)
        if not settings.model:
            raise AgentError(
                f"No model was named. Pass --model, set AILY_LEX_MODEL, or set model in {settings_file()}."
            )
        saved = stack.enter_context(SavedConversation(root, resume)) if history is None else None
        # Servers must outlive the agent, whose last calls may be to them.
        servers_stack = await stack.enter_async_context(AsyncExitStack())
        agent = AilyLexAgent(
            host=host or create_host(settings, root),
            endpoint=endpoint,
            model=settings.model,
            permission_mode=settings.permission_mode,
            allow=settings.allow,
            user=user,
            hooks=Hooks(at_stop=[check_firmware(root)]),
            messages=saved.messages if saved else history or (),
            save=saved.save if saved else None,
            **settings.limits,
        )
        await stack.enter_async_context(agent)
        if saved:
            try:
                await agent.host.edits.keep_undo_in(saved.path.with_suffix(".undo"))
            except AgentError as error:
                tell(str(error))
        agent.register_tools(get_all_tools())
        agent.register_skills([*get_builtin_skills(), *find_skills(root, tell)])
        taken = {server.name for server in settings.mcp_servers}
        servers = [*settings.mcp_servers, *await approved_servers(root, taken, agent.permissions, user, tell)]
        agent.register_tools(await servers_stack.enter_async_context(mcp_tools(servers, root, tell)))
        yield OpenAgent(agent, saved.id if saved else "")
