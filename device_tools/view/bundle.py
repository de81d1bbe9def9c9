"""Joins JavaScript modules into one script, for pages that can load no files: an MCP App, or a report."""

import re
from pathlib import Path

PAGE = Path(__file__).parent / "page"
_IMPORT = re.compile(r'^(import|export) \{([^}]*)\} from "([^"]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|class|const) (\w+))", re.MULTILINE)


def bundle(entry: Path) -> str:
    """An expression that runs the module `entry` of the page, and whose value is its exports.

    Modules use only `import { a } from "./x.js"`, the same with `export`, and `export function|class|const`.
    """
    scripts: dict[str, str] = {}

    def add(path: Path) -> str:
        key = f'modules["{path.resolve().relative_to(PAGE.resolve()).as_posix()}"]'
        if key in scripts:
            return key
        source = path.read_text("utf-8")
        exports = [name for _, name in _EXPORT.findall(source)]

        def link(match: re.Match[str]) -> str:
            names = match[2].replace(" as ", ": ")
            if match[1] == "export":
                exports.extend(re.findall(r"(\w+)\s*(?:,|$)", names))
            return f"const {{{names}}} = {add(path.parent / match[3])};"

        body = _EXPORT.sub(r"\1", _IMPORT.sub(link, source))
        scripts[key] = f"{key} = (() => {{\n{body}\nreturn {{{', '.join(exports)}}};\n}})();\n"
        return key

    main = add(entry)
    return (
        f'(() => {{\n"use strict";\nconst modules = {{}};\n{"".join(scripts.values())}return {main};\n}})()'
    )


def script_element(script: str) -> str:
    """A script inside HTML, where two sequences would end it early or keep it from ending."""
    return "<script>" + re.sub(r"<(?=/script|!--)", r"\\x3c", script, flags=re.IGNORECASE) + "</script>"
