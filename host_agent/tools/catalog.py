"""The built-in tools, by family."""

from typing import Any

from host_agent.core.tools import Tool
from host_agent.hosts.host import Host
from host_agent.tools.ask import ASK_USER
from host_agent.tools.bash import BASH
from host_agent.tools.blocks import GENERATE_CODE, READ_BLOCKS, SEARCH_BLOCKS, WRITE_BLOCKS
from host_agent.tools.board_info import BOARD_INFO
from host_agent.tools.build import BUILD
from host_agent.tools.changes import GET_CHANGED_FILES
from host_agent.tools.delete import DELETE_FILE
from host_agent.tools.directories import CREATE_DIRECTORY, LIST_DIR
from host_agent.tools.draft_circuit import DRAFT_CIRCUIT
from host_agent.tools.edit import EDIT_FILE, MULTI_EDIT_FILE
from host_agent.tools.errors import GET_ERRORS
from host_agent.tools.hardware import BOARD_EXEC, FLASH, LIST_PORTS, PROBE, SERIAL_READ, SERIAL_WRITE
from host_agent.tools.install_library import INSTALL_LIBRARY
from host_agent.tools.part_info import PART_INFO
from host_agent.tools.read import READ_FILE
from host_agent.tools.run_scenario import RUN_SCENARIO
from host_agent.tools.search import GLOB, GREP
from host_agent.tools.sim_run import SIM_RUN
from host_agent.tools.sim_session import SIM_CONTROL, SIM_INSPECT, SIM_START, SIM_STEP, SIM_STOP
from host_agent.tools.subagent import RUN_SUBAGENT
from host_agent.tools.web_fetch import WEB_FETCH
from host_agent.tools.write import WRITE_FILE


def get_all_base_tools() -> list[Tool[Host, Any]]:
    """The tools for files, the shell, the web and the conversation."""
    return [
        READ_FILE,
        WRITE_FILE,
        EDIT_FILE,
        MULTI_EDIT_FILE,
        DELETE_FILE,
        LIST_DIR,
        CREATE_DIRECTORY,
        GREP,
        GLOB,
        BASH,
        RUN_SUBAGENT,
        ASK_USER,
        GET_ERRORS,
        GET_CHANGED_FILES,
        WEB_FETCH,
    ]


def get_device_tools() -> list[Tool[Host, Any]]:
    return [
        READ_BLOCKS,
        WRITE_BLOCKS,
        SEARCH_BLOCKS,
        GENERATE_CODE,
        BUILD,
        BOARD_INFO,
        INSTALL_LIBRARY,
        PART_INFO,
        DRAFT_CIRCUIT,
        SIM_RUN,
        RUN_SCENARIO,
        SIM_START,
        SIM_STEP,
        SIM_CONTROL,
        SIM_INSPECT,
        SIM_STOP,
        LIST_PORTS,
        FLASH,
        SERIAL_READ,
        SERIAL_WRITE,
        BOARD_EXEC,
        PROBE,
    ]


def get_all_tools() -> list[Tool[Host, Any]]:
    return [*get_all_base_tools(), *get_device_tools()]
