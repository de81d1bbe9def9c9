"""The agent: its loop, model endpoints, tools, hosts and command line.

The public names are imported on first use, so that a command pays only for what it needs.
"""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from host_agent.agent import AilyLexAgent as AilyLexAgent
    from host_agent.assembly import open_agent as open_agent
    from host_agent.core.deps import QueryDeps as QueryDeps
    from host_agent.core.errors import AgentError as AgentError
    from host_agent.core.errors import EndpointError as EndpointError
    from host_agent.core.errors import ToolError as ToolError
    from host_agent.core.events import AgentEvent as AgentEvent
    from host_agent.core.hooks import Hooks as Hooks
    from host_agent.core.hooks import Verdict as Verdict
    from host_agent.core.permissions import Need as Need
    from host_agent.core.permissions import Permissions as Permissions
    from host_agent.core.permissions import require as require
    from host_agent.core.query import QueryHandle as QueryHandle
    from host_agent.core.query import compact as compact
    from host_agent.core.query import query as query
    from host_agent.core.settings import QueryConfig as QueryConfig
    from host_agent.core.skills import Skill as Skill
    from host_agent.core.tools import Annotations as Annotations
    from host_agent.core.tools import Arguments as Arguments
    from host_agent.core.tools import Tool as Tool
    from host_agent.core.tools import ToolContext as ToolContext
    from host_agent.core.tools import ToolRegistry as ToolRegistry
    from host_agent.core.user import User as User
    from host_agent.endpoints.factory import create_endpoint as create_endpoint
    from host_agent.endpoints.scripted import ScriptedEndpoint as ScriptedEndpoint
    from host_agent.hosts.host import Host as Host
    from host_agent.hosts.host import LocalHost as LocalHost
    from host_agent.hosts.host import SimulatorHost as SimulatorHost
    from host_agent.mcp_client.config import McpServer as McpServer
    from host_agent.mcp_client.tools import mcp_tools as mcp_tools
    from host_agent.settings import Settings as Settings
    from host_agent.settings import load_settings as load_settings
    from host_agent.skill_folders import read_skills as read_skills
    from host_agent.tools.catalog import get_all_base_tools as get_all_base_tools
    from host_agent.tools.catalog import get_all_tools as get_all_tools
    from host_agent.tools.catalog import get_device_tools as get_device_tools
    from host_agent.tools.skills import get_builtin_skills as get_builtin_skills
    from host_agent.tools.stop_hook import check_firmware as check_firmware
    from simulator.errors import AilyLexError as AilyLexError

_EXPORTS = {
    "assembly": ("open_agent",),
    "endpoints.scripted": ("ScriptedEndpoint",),
    "mcp_client.config": ("McpServer",),
    "mcp_client.tools": ("mcp_tools",),
    "settings": ("Settings", "load_settings"),
    "skill_folders": ("read_skills",),
    "agent": ("AilyLexAgent",),
    "core.errors": ("AgentError", "AilyLexError", "EndpointError", "ToolError"),
    "core.events": ("AgentEvent",),
    "core.deps": ("QueryDeps",),
    "core.hooks": ("Hooks", "Verdict"),
    "core.permissions": ("Need", "Permissions", "require"),
    "core.query": ("QueryHandle", "compact", "query"),
    "core.skills": ("Skill",),
    "core.user": ("User",),
    "core.settings": ("QueryConfig",),
    "core.tools": ("Annotations", "Arguments", "Tool", "ToolContext", "ToolRegistry"),
    "endpoints.factory": ("create_endpoint",),
    "hosts.host": ("Host", "LocalHost", "SimulatorHost"),
    "tools.catalog": ("get_all_base_tools", "get_all_tools", "get_device_tools"),
    "tools.skills": ("get_builtin_skills",),
    "tools.stop_hook": ("check_firmware",),
}

if not TYPE_CHECKING:
    __getattr__ = lazy_exports(__name__, _EXPORTS)
