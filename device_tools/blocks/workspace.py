"""Reads `project.abi`, and lays the blocks of its program out as a flat list."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from device_tools.blocks import deep_json
from device_tools.errors import ProjectError
from device_tools.support.project_files import read_settings

FILE_NAME = "project.abi"
MAX_WORKSPACE_BYTES = 256 * 2**20
MAX_BLOCKS = 100_000
MAX_NESTING = 250

Json = dict[str, Any]


def read_json(file: Path, max_bytes: int) -> Any:
    try:
        return deep_json.loads(read_settings(file, max_bytes))
    except ValueError as error:
        raise ProjectError(f"{file} is not valid JSON: {error}. Mend it, or restore a copy.") from None


def read_workspace(file: Path) -> Json:
    """The file's JSON, plain or paged, with every key in its order."""
    document = read_json(file, MAX_WORKSPACE_BYTES)
    if not isinstance(document, dict):
        raise ProjectError(f"{file} is not a Blockly workspace: it must hold a JSON object.")
    return document


def active_page(document: Json) -> Json | None:
    """The page that the IDE shows and builds. None for a plain workspace."""
    if "pages" not in document:
        return None
    pages = _objects(document, "pages")
    if not pages:
        raise _malformed("it has no page")
    return next((page for page in pages if page.get("id") == document.get("activePageId")), pages[0])


@dataclass
class FlatBlock:
    """One block without those below it. The numbers are indexes of other records."""

    state: Json
    parent: int | None = None
    """The block that it is attached to: the statement before it, or else its owner."""
    owner: int | None = None
    """The block in whose input its chain lies."""
    input: str | None = None
    head: int = 0
    position: int = 1
    nesting: int = 0
    is_shadow: bool = False
    is_disabled: bool = False
    fault: str | None = None


@dataclass
class FlatProgram:
    variables: list[Json]
    blocks: list[FlatBlock]
    unbuilt_pages: list[str] = field(default_factory=list)


def program_of(document: Json) -> FlatProgram:
    """The active page with the shared variables and functions. `document` is left as it is."""
    if _object(document, "$ailyProjectData").get("schemaVersion", 1) != 1:
        raise ProjectError(f"{FILE_NAME} keeps its data in a newer format than this aily-lex reads.")
    page = active_page(document)
    content = document if page is None else _object(page, "content")
    if content and not content.keys() & {"blocks", "variables", "$ailyProjectData"}:
        raise _malformed('it has no "blocks"')
    shared = _object(document, "sharedModel")
    # The IDE takes every page's variables for shared ones.
    contents = [_object(each, "content") for each in _objects(document, "pages")] or [content]
    variables = [each for holder in (shared, *contents) for each in _objects(holder, "variables")]
    if not all(isinstance(each.get("name"), str) for each in variables):
        raise _malformed("a variable has no name")
    tops = _top_blocks(content)
    own_ids = {str(top["id"]) for top in tops if "id" in top}
    functions = [each for each in _objects(shared, "procedureBlocks") if str(each.get("id")) not in own_ids]
    unbuilt = [
        str(other.get("title") or other.get("id"))
        for other in _objects(document, "pages")
        if other is not page and _top_blocks(_object(other, "content"))
    ]
    return FlatProgram(variables, _flattened([*functions, *tops]), unbuilt)


def _top_blocks(content: Json) -> list[Json]:
    return _objects(_object(content, "blocks"), "blocks")


def _flattened(tops: list[Json]) -> list[FlatBlock]:
    """In the order in which Blockly loads them, without the shadows that real blocks cover."""
    records: list[FlatBlock] = []
    waiting = [FlatBlock(top) for top in reversed(tops)]
    while waiting:
        record, index = waiting.pop(), len(records)
        state = record.state
        if not isinstance(state.get("type"), str) or not isinstance(state.get("id", ""), str):
            raise _malformed(f"a block has no type, or an id that is not text: {str(state.get('id'))[:80]}")
        if index >= MAX_BLOCKS or record.nesting > MAX_NESTING:
            raise ProjectError(
                f"{FILE_NAME} has over {MAX_BLOCKS} blocks, or nests them over {MAX_NESTING} deep, the limit."
            )
        records.append(record)
        record.state = {key: value for key, value in state.items() if key not in ("inputs", "next")}
        record.state["fields"] = dict(_object(state, "fields"))
        record.is_disabled = state.get("enabled") is False or bool(state.get("disabledReasons"))
        if record.position == 1:
            record.head = index
        if below := _attached(state, "next", index):
            below.owner, below.input, below.head = record.owner, record.input, record.head
            below.position, below.nesting = record.position + 1, record.nesting
            waiting.append(below)
        inputs = _object(state, "inputs")
        for name in reversed(inputs):
            if inner := _attached(inputs, name, index):
                inner.owner, inner.input, inner.nesting = index, name, record.nesting + 1
                waiting.append(inner)
    return records


def _attached(holder: Json, key: str, parent: int) -> FlatBlock | None:
    connection = _object(holder, key)
    real, shadow = _object(connection, "block"), _object(connection, "shadow")
    if connection and not connection.keys() & {"block", "shadow"}:
        raise _malformed(f'"{key[:80]}" must hold a "block" or a "shadow"')
    return FlatBlock(real or shadow, parent, is_shadow=not real) if real or shadow else None


def _object(holder: Json, key: str) -> Json:
    value = holder.get(key)
    if not isinstance(value, dict | None):
        raise _malformed(f'"{key[:80]}" must be an object')
    return value or {}


def _objects(holder: Json, key: str) -> list[Json]:
    value = holder.get(key)
    if not isinstance(value, list | None) or not all(isinstance(each, dict) for each in value or ()):
        raise _malformed(f'"{key}" must be a list of objects')
    return value or []


def _malformed(problem: str) -> ProjectError:
    return ProjectError(f"{FILE_NAME} is not a Blockly workspace: {problem}. Mend it, or restore a copy.")
