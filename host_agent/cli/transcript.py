"""Prints a turn as it happens: the model's words on stdout and its actions on stderr, or all as JSON."""

import asyncio
from contextlib import aclosing
from dataclasses import asdict

from host_agent.assembly import OpenAgent
from host_agent.cli import console
from host_agent.cli.exit_codes import EXIT_CODES, ExitCode
from host_agent.core.events import AgentEvent, Compaction, TurnError
from host_agent.tools.check_project import FAILING_VERDICTS, describe_judgement
from host_agent.visible import one_line, visible

_MOST_RESULT_LINES = 8


def first_lines(output: str, most: int = _MOST_RESULT_LINES) -> list[str]:
    lines = output.splitlines()
    more = [f"... and {len(lines) - most} more lines"] if len(lines) > most else []
    return [*map(one_line, lines[:most]), *more]


def describe_error(error: TurnError) -> str:
    if error.retry_in_s is None:
        return error.message
    return f"{error.message} Trying again in {error.retry_in_s:.1f} s."


def describe_compaction(event: Compaction) -> str:
    return f"Summarised the conversation: from {event.before_tokens:,} to {event.after_tokens:,} tokens."


class _PlainPrinter:
    def __init__(self) -> None:
        self._line_open = False

    def show(self, event: AgentEvent) -> None:
        if event.type == "text_delta":
            console.write(visible(event.text.replace("\r", "")), end="")
            self._line_open = not event.text.endswith("\n")
            return
        if self._line_open and event.type != "thinking":
            console.write("")
            self._line_open = False
        if event.type == "tool_call_start":
            console.status(one_line(f"> {event.name} {event.arguments}"))
        elif event.type == "tool_call_end":
            # A refusal ends with the flag that would allow the call, so it is not cut.
            is_refused = event.failure == "refused"
            for line in event.output.splitlines() if is_refused else first_lines(event.output):
                console.status(f"{'!' if event.failure else ' '} {line}")
        elif event.type == "compaction":
            console.status(describe_compaction(event))
        elif event.type == "turn_end" and event.verdict:
            console.write(visible(describe_judgement(event)))


async def follow_turn(opened: OpenAgent, prompt: str, *, as_json: bool) -> ExitCode:
    printer = _PlainPrinter()
    code = ExitCode.PASSED
    loop = asyncio.get_running_loop()
    if not as_json:
        console.status(f"Conversation {opened.conversation_id}")
    with console.on_interrupt(lambda: loop.call_soon_threadsafe(opened.agent.cancel)):
        async with aclosing(opened.agent.chat(prompt)) as events:
            async for event in events:
                if not as_json:
                    printer.show(event)
                elif event.type in ("turn_start", "turn_end"):
                    console.write_json(
                        {"type": event.type, **asdict(event), "conversation_id": opened.conversation_id}
                    )
                else:
                    console.write_json({"type": event.type, **asdict(event)})
                if event.type == "error":
                    console.status(describe_error(event))
                    if event.retry_in_s is None:
                        code = EXIT_CODES[event.failure]
                elif event.type == "turn_end" and event.reason == "cancelled":
                    code = ExitCode.INTERRUPTED
                elif event.type == "turn_end" and event.verdict in FAILING_VERDICTS:
                    code = code or ExitCode.FAILED
    return code
