"""The live view as an MCP App: the page that a client shows with `sim_start`, and the tool that it calls."""

from typing import Any

from mcp import types
from mcp.server.apps import APP_MIME_TYPE
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel

from host_agent.core.call import CallRunner
from host_agent.core.errors import ToolError
from host_agent.core.messages import ToolCall
from host_agent.core.permissions import Permissions
from host_agent.core.tools import READ_ONLY, Tool, ToolContext, ToolRegistry
from host_agent.hosts.host import Host

URI = "ui://aily-lex/view.html"
SHOWN_WITH = "sim_start"
TOOL_META = {"ui": {"resourceUri": URI}}
REQUEST_TOOL = types.Tool(
    name="view_request",
    description="Carries a request of the live view's page. It is not for the model.",
    input_schema={"type": "object", "properties": {"request": {"type": "object"}}, "required": ["request"]},
    _meta={"ui": {"resourceUri": URI, "visibility": ["app"]}},
)


class _NoArguments(BaseModel):
    pass


class McpView:
    def __init__(self, host: Host, permissions: Permissions) -> None:
        self._host, self._permissions = host, permissions

    async def list_resources(self, context: object, params: object) -> types.ListResourcesResult:
        page = types.Resource(uri=URI, name="view", title="Live circuit", mime_type=APP_MIME_TYPE)
        return types.ListResourcesResult(resources=[page])

    async def read_resource(
        self, context: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if str(params.uri) != URI:
            raise MCPError(types.INVALID_PARAMS, f"There is no such resource. The only one is {URI}.")
        page = types.TextResourceContents(uri=URI, mime_type=APP_MIME_TYPE, text=await self._page())
        return types.ReadResourceResult(contents=[page])

    async def answer(self, arguments: dict[str, Any]) -> types.CallToolResult:
        reply = await self._host.live.view.answer(arguments.get("request"))
        text = types.TextContent(text=reply.get("error", "Done."))
        return types.CallToolResult(content=[text], structured_content=reply)

    async def _page(self) -> str:
        """As a tool call, so that the user's permissions decide whether the drawings may be fetched."""
        pages: list[str] = []

        async def make(arguments: _NoArguments, context: ToolContext[Host]) -> str:
            try:
                pages.append(await context.host.live.view.page(context.progress))
            except ToolError as error:
                return str(error)
            return ""

        tools = ToolRegistry([Tool("view", "", _NoArguments, make, annotations=READ_ONLY)])
        result = await CallRunner(tools, self._host, self._permissions).run(ToolCall("mcp", "view", "{}"))
        if not pages:
            advice = "To get the view's drawings, run `aily-lex view` once, or start this with --allow web."
            raise MCPError(types.INTERNAL_ERROR, f"{result.text}\n{advice}")
        return pages[0]
