"""The stop hook that sends the model back, once a turn, to run firmware that it has changed."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from anyio import to_thread

from device_tools.project.firmware_files import is_firmware_file
from host_agent.core.hooks import AtStop
from host_agent.core.messages import AssistantMessage, Message, ToolCall, ToolResult
from host_agent.hosts.results import is_on_board
from host_agent.tools.hardware import UNVERIFIED

_WRITERS = ("write_file", "edit_file", "multi_edit_file", "write_blocks")
_RUNNERS = ("sim_run", "run_scenario")
_WATCHED = (
    *_WRITERS,
    *_RUNNERS,
    "delete_file",
    "sim_start",
    "sim_step",
    "flash",
    "serial_read",
    "board_exec",
)
_LIBRARY_FOLDERS = {"libraries", "lib"}
_MOST_NAMED = 10
_HEARD = re.compile(r"^(.+) at \d+ baud\. Serial, \d+ bytes", re.MULTILINE)
_STARTS = ("main.py", "boot.py", "src/main.py", "src/boot.py")
_BOARD_IMPORT = re.compile(rb"\b(import|from) +(machine|micropython|neopixel|network|esp32|rp2|utime)\b")


def check_firmware(workspace: Path | str = ".") -> AtStop:
    """For `Hooks(at_stop=[...])`. `workspace` is the host's."""
    root = Path(workspace).resolve()

    async def at_stop(messages: Sequence[Message], times_sent_back: int) -> str | None:
        names = [] if times_sent_back else await to_thread.run_sync(_unchecked, messages, root)
        if not names:
            return None
        on_board = all(map(is_on_board, names))
        how = "serial_read with reset, or board_exec" if on_board else "sim_run or run_scenario"
        return (
            f"You changed {', '.join(names[:_MOST_NAMED])} and have not run the result. "
            f"Check it with {how}, and mend what is wrong. "
            "If it cannot be run, build it and tell the user what was not checked."
        )

    return at_stop


def _unchecked(messages: Sequence[Message], root: Path) -> list[str]:
    """The changed files, as the model spelt them."""
    changed: dict[Path, str] = {}
    in_session: set[Path] = set()
    on_board: set[Path] = set()
    flash_report = ""
    for name, arguments, result in _finished_calls(messages):
        given = str(arguments.get("path") or arguments.get("project") or ".")
        if name == "write_blocks":
            given = _workspace_file(given)
        path = Path(os.path.normpath(root / given))
        is_ok = result.failure is None
        # A run that failed has told the model so. One that was refused, or called wrongly, has not.
        has_run = result.failure not in ("bad_input", "refused")
        checked: set[Path] = set()
        if name == "delete_file" and is_ok:
            checked = {each for each in changed if each.is_relative_to(path)}
        if name in (*_WRITERS, "delete_file") and is_ok and not checked:
            if _is_firmware(path, given, root):
                changed[path] = given
                in_session.discard(path)
                on_board.discard(path)
        elif name == "flash" and has_run:
            is_verified = is_ok and UNVERIFIED not in result.text
            on_board = {each for each in changed if is_verified and _belongs(each, path, root)}
            flash_report = result.text
        elif name == "serial_read" and (heard := _HEARD.search(result.text)):
            checked = _board_files(changed) | (on_board if f" on {heard[1]} " in flash_report else set())
        elif name == "board_exec" and result.failure in (None, "failed"):
            is_same_port = not arguments.get("port") or f" on {arguments['port']} " in flash_report
            checked = _board_files(changed) | {
                each for each in on_board if is_same_port and each.suffix == ".py"
            }
        elif name == "sim_start" and is_ok:
            in_session = {each for each in changed if _belongs(each, path, root)}
        elif name == "sim_step" and has_run:
            checked = in_session
        elif name in _RUNNERS and has_run:
            checked = {each for each in changed if _belongs(each, path, root)}
        changed = {each: spelling for each, spelling in changed.items() if each not in checked}
    return list(changed.values())


def _board_files(changed: dict[Path, str]) -> set[Path]:
    return {path for path, given in changed.items() if is_on_board(given)}


def _is_firmware(path: Path, given: str, root: Path) -> bool:
    """A Python file may as well be a test or a script for the PC."""
    if path.suffix.lower() != ".py" or is_on_board(given):
        return is_firmware_file(path.name)
    if path.name.lower().startswith(("test_", "conftest.")):
        return False
    folders = [each for each in path.parents if each == path.parent or each.is_relative_to(root)]
    try:
        is_in_project = any((folder / start).is_file() for folder in folders for start in _STARTS)
        return is_in_project or bool(_BOARD_IMPORT.search(path.read_bytes()))
    except OSError:
        return False


def _workspace_file(project: str) -> str:
    path = Path(project)
    is_file = path.name.lower() in ("project.abi", "package.json")
    return ((path.parent if is_file else path) / "project.abi").as_posix()


def _belongs(file: Path, project: Path, root: Path) -> bool:
    """An Arduino library may serve any project. A file on a board is in none."""
    if file.is_relative_to(root) and is_on_board(file.relative_to(root).as_posix()):
        return False
    folder = project.parent if is_firmware_file(project.name) else project
    is_library = not file.is_relative_to(root) or _LIBRARY_FOLDERS & set(file.relative_to(root).parts)
    return file.is_relative_to(folder) or (
        bool(is_library) and file.suffix.lower() not in (".ino", ".py", ".mpy")
    )


def _finished_calls(messages: Sequence[Message]) -> Iterator[tuple[str, dict[str, Any], ToolResult]]:
    calls: dict[str, ToolCall] = {}
    for message in messages:
        if isinstance(message, AssistantMessage):
            calls = {call.id: call for call in message.calls if call.name in _WATCHED}
        elif isinstance(message, ToolResult) and message.status == "finished" and message.call_id in calls:
            call = calls[message.call_id]
            yield call.name, json.loads(call.arguments), message
