"""Shows a turn's events. What is settled scrolls up, and what still moves is redrawn below it."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from host_agent.cli.terminal.markdown import SafeMarkdown, split_finished
from host_agent.cli.transcript import describe_compaction, describe_error, first_lines
from host_agent.core.events import AgentEvent, ContextBudget, ToolCallEnd, TurnEnd
from host_agent.tools.check_project import FAILING_VERDICTS, describe_judgement
from host_agent.visible import one_line, visible

MOST_DIFF_LINES = 80
_MOST_RUNNING_SHOWN = 4
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def arguments_of(text: str) -> dict[str, str]:
    """A call's arguments by name, each as text."""
    try:
        return {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in json.loads(text).items()
        }
    except (ValueError, AttributeError, RecursionError):
        return {"arguments": text}


def _title(name: str, arguments: str) -> str:
    values = arguments_of(arguments)
    short = [value for value in values.values() if "\n" not in value] or list(values.values())
    return one_line(
        " ".join([name, *([values["path"]] if "path" in values and "pattern" not in values else short)])
    )


def _row(text: str, style: str = "") -> Text:
    return Text(text, style, no_wrap=True, overflow="ellipsis")


class View:
    def __init__(self) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False)
        self._live: Live | None = None
        self._spinner = Spinner("line", style="cyan")
        self._held: list[AgentEvent] | None = None
        self._text = self._thinking = self._activity = ""
        self._titles: dict[str, str] = {}
        self._progress: dict[str, str] = {}
        self._budget: ContextBudget | None = None
        self._started_s = 0.0

    def say(self, text: str, style: str = "") -> None:
        self.console.print(Text(visible(text.replace("\r\n", "\n")), style))

    def warn(self, text: str) -> None:
        self.say(text, "yellow")

    @contextmanager
    def working(self, activity: str) -> Iterator[None]:
        self._activity, self._started_s = activity, time.monotonic()
        self._start()
        try:
            yield
        finally:
            self._stop()
            self._settle()
            self._titles.clear()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leaves the terminal to a prompt. The events of calls that still run are shown afterwards."""
        was_live, held = self._live is not None, list[AgentEvent]()
        self._stop()
        self._held = held
        try:
            yield
        finally:
            self._held = None
            if was_live:
                self._start()
            for event in held:
                self.show(event)

    def _start(self) -> None:
        self._live = Live(
            console=self.console, get_renderable=self._moving, transient=True, refresh_per_second=10
        )
        self._live.start()

    def _stop(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _moving(self) -> RenderableType:
        """Called from the thread that redraws."""
        rows: list[RenderableType] = []
        if thinking := self._thinking[-1000:].strip():
            rows.append(_row(visible(thinking.splitlines()[-1][-self.console.width // 2 :]), "dim italic"))
        if text := self._text:
            # What has scrolled off the screen cannot be redrawn.
            rows.append(SafeMarkdown(text, max(1, self.console.height - 4)))
        for call_id, title in list(self._titles.items())[:_MOST_RUNNING_SHOWN]:
            rows.append(_row(f"> {title}", "bold"))
            if progress := self._progress.get(call_id):
                rows.append(_row(f"  {progress}", "dim"))
        status = f"{self._activity}, {time.monotonic() - self._started_s:.0f} s. Ctrl-C stops it."
        self._spinner.update(text=_row(status, "dim"))
        return Group(*rows, self._spinner)

    def _print(self, *rows: RenderableType) -> None:
        if self._live:
            # Or the print would redraw the last frame, which may still hold these very rows.
            self._live.refresh()
        self.console.print(Group(*rows, ""))

    def show(self, event: AgentEvent) -> None:
        if self._held is not None:
            self._held.append(event)
        elif event.type == "text_delta":
            self._add_text(event.text.replace("\r", ""))
        elif event.type == "thinking":
            self._thinking += event.text.replace("\r", "")
        elif event.type == "tool_call_progress":
            self._progress[event.call_id] = one_line("".join(event.message.strip().splitlines()[-1:]))
        elif event.type == "context_budget":
            self._budget = event
        else:
            if event.type == "error" and event.retry_in_s is not None:
                self._text = self._thinking = ""
            self._settle()
            self._show_settled(event)

    def _show_settled(self, event: AgentEvent) -> None:
        if event.type == "tool_call_start":
            self._titles[event.call_id] = _title(event.name, event.arguments)
        elif event.type == "tool_call_end":
            self._show_result(event)
        elif event.type == "compaction":
            if self._budget:
                self._budget = ContextBudget(event.after_tokens, self._budget.limit_tokens)
            self._print(Text(describe_compaction(event), "cyan"))
        elif event.type == "error":
            self._print(Text(visible(describe_error(event)), "red" if event.retry_in_s is None else "yellow"))
        elif event.type == "turn_end":
            self._show_end(event)

    def _add_text(self, text: str) -> None:
        if self._thinking:
            self._settle()
        self._text += text
        if "\n" in text:
            finished, self._text = split_finished(self._text)
            if finished:
                self._print(SafeMarkdown(finished))

    def _settle(self) -> None:
        text, thinking = self._text, self._thinking
        self._text = self._thinking = ""
        if text.strip():
            self._print(SafeMarkdown(text))
        if thinking.strip():
            self._print(Text(visible(thinking.strip()), "dim italic"))

    def _show_result(self, event: ToolCallEnd) -> None:
        title = self._titles.pop(event.call_id, None) or one_line(event.name)
        self._progress.pop(event.call_id, None)
        rows = [_row(f"! {title}", "bold red") if event.failure else _row(f"> {title}", "bold")]
        if event.failure or not event.diff:
            show = Text if event.failure else _row
            rows += [
                show(f"  {line}", "red" if event.failure else "dim") for line in first_lines(event.output)
            ]
        lines = event.diff.replace("\r\n", "\n").removesuffix("\n").split("\n") if event.diff else []
        for line in lines[:MOST_DIFF_LINES]:
            style = "dim" if line.startswith(("+++ ", "--- ")) else _DIFF_STYLES.get(line[:1], "")
            rows.append(Text(f"  {one_line(line.expandtabs(4), 400)}", style))
        if len(lines) > MOST_DIFF_LINES:
            rows.append(Text(f"  ... and {len(lines) - MOST_DIFF_LINES} more lines of the diff", "dim"))
        rows += [Text(f"  [{one_line(image.media_type)} for the model]", "dim") for image in event.images]
        self._print(*rows)

    def _show_end(self, event: TurnEnd) -> None:
        usage = event.usage
        facts = (
            [f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"] if usage.input_tokens else []
        )
        if budget := self._budget:
            facts.append(f"context {budget.used_tokens / budget.limit_tokens:.0%} of {budget.limit_tokens:,}")
        stopped = "Stopped. " if event.reason == "cancelled" else ""
        self._print(Text.assemble((stopped, "yellow"), ("; ".join(facts), "dim")))
        if event.verdict:
            evidence, _, verdict = visible(describe_judgement(event)).rpartition("\n")
            style = "green" if event.verdict == "proved" else "yellow"
            self._print(Text(evidence), Text(verdict, "red" if event.verdict in FAILING_VERDICTS else style))
