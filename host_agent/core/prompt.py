"""Composes the system prompt. It is one text, since Qwen's templates refuse a second system message."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from host_agent.core.skills import Skill, arrange
from host_agent.core.tools import Tool


def compose_system_prompt(prefix: str, skills: Sequence[Skill], tools: Iterable[Tool[Any, Any]]) -> str:
    advice = "\n".join(f"{tool.name}: {tool.prompt}" for tool in tools if tool.prompt)
    sections = [
        prefix,
        *(_skill(skill, is_inline) for skill, is_inline in arrange(skills)),
        f"<toolInstructions>\n{advice}\n</toolInstructions>" if advice else "",
    ]
    return "\n\n".join(section for section in sections if section)


def _skill(skill: Skill, is_inline: bool) -> str:
    text = f"{skill.description}\n{skill.body}" if is_inline else skill.description
    text = text.strip().replace("</skill", "<\\/skill")
    loading = "" if is_inline else ' load="on demand"'
    return f'<skill name="{escape(skill.name)}"{loading}>\n{text}\n</skill>'
