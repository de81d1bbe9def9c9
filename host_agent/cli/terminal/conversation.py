"""The loop of `chat`: reads a request or a command, and shows what comes of it."""

import re
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing
from pathlib import Path

import anyio

from host_agent.agent import AilyLexAgent
from host_agent.assembly import open_agent
from host_agent.cli.terminal.keyboard import Interrupted, Keyboard
from host_agent.cli.terminal.markdown import SafeMarkdown
from host_agent.cli.terminal.user import TerminalUser
from host_agent.cli.terminal.view import View
from host_agent.cli.view import open_browser
from host_agent.core.errors import AgentError
from host_agent.core.events import AgentEvent
from host_agent.core.messages import text_of
from host_agent.settings import Settings
from host_agent.visible import one_line
from simulator.errors import AilyLexError, Cancelled
from simulator.support.job import Job

HELP = """\
/compact [FOCUS]  Replace the history by a summary. FOCUS says what matters most
/undo             Restore what the file tools changed in the last turn
/view             Show the live simulation in the browser, where you can use it too
/help             Show this
/exit             Leave, as Ctrl-D does
Ctrl-C            Stop the turn, or clear the line
Ctrl-J            Start a new line, as Alt-Enter does
"""
_COMMAND = re.compile(r"(/[a-z]+)(?:\s+(.*))?", re.DOTALL | re.IGNORECASE)
_RECALLED_MESSAGES = 4


async def converse(settings: Settings, resume: str | None, *, with_view: bool = False) -> None:
    view = View()
    keyboard = Keyboard(re.findall(r"^/\w+", HELP, re.MULTILINE))
    opening = open_agent(settings, user=TerminalUser(view, keyboard), resume=resume, report=view.warn)
    async with AsyncExitStack() as stack:
        with anyio.CancelScope() as starting, keyboard.watching(starting.cancel), view.working("Starting"):
            opened = await stack.enter_async_context(opening)
        if starting.cancel_called:
            raise Cancelled("The start was interrupted.")
        view.say(f"aily-lex with {settings.model} in {Path.cwd()}", "bold")
        view.say(f"Permission mode: {settings.permission_mode}. /help lists the commands.\n", "dim")
        chat = _Chat(opened.agent, view, keyboard)
        chat.recall()
        if with_view:
            await chat.open_live_view()
        while await chat.serve_one():
            pass
        if opened.agent.messages:
            view.say(f"To go on: aily-lex chat --resume {opened.conversation_id}", "dim")


class _Chat:
    def __init__(self, agent: AilyLexAgent, view: View, keyboard: Keyboard) -> None:
        self._agent, self._view, self._keyboard = agent, view, keyboard

    def recall(self) -> None:
        """Shows where a resumed conversation had got to."""
        messages = self._agent.messages
        if messages:
            self._view.say(f"Resumed, with {len(messages)} messages. It ended:\n", "dim")
        spoken = [each for each in messages if each.role != "tool" and text_of(each.content).strip()]
        for message in spoken[-_RECALLED_MESSAGES:]:
            if message.role == "assistant":
                self._view.console.print(SafeMarkdown(message.text), "")
            elif message.role == "user":
                label = "you> " if message.source == "user" else ""
                self._view.say(f"{label}{one_line(' '.join(text_of(message.content).split()), 400)}\n", "dim")

    async def open_live_view(self) -> None:
        job = Job()
        try:
            with self._keyboard.watching(job.cancel.set), self._view.working("Opening the view"):
                address = await anyio.to_thread.run_sync(self._agent.host.live.view.serve, job)
        except AilyLexError as error:
            self._view.say(f"{error}\n", "red")
            return
        self._view.say(f"The live simulation is shown at\n{address}\n")
        open_browser(address)

    async def serve_one(self) -> bool:
        """False when the user leaves."""
        try:
            line = (await self._keyboard.request()).strip()
        except Interrupted:
            self._view.say("/exit or Ctrl-D leaves.", "dim")
            return True
        except EOFError:
            return False
        command = _COMMAND.fullmatch(line)
        name, rest = (command[1].lower(), command[2] or "") if command else ("", line)
        if name in ("/exit", "/quit"):
            return False
        try:
            if line:
                self._view.say("")
                await self._carry_out(name, rest)
        except AgentError as error:
            self._view.say(f"{error}\n", "red")
        return True

    async def _carry_out(self, command: str, text: str) -> None:
        if not command:
            await self._follow(self._agent.chat(text), "Working")
        elif command == "/compact":
            if all(each.role == "user" and each.source == "summary" for each in self._agent.messages):
                self._view.say("There is nothing to summarise.\n")
            else:
                await self._follow(self._agent.compact(text), "Summarising")
        elif command == "/undo" and not text:
            # An undo that stopped half way would be worse than none.
            with self._keyboard.watching(lambda: None):
                self._view.say(f"{await self._agent.undo()}\n")
        elif command == "/view" and not text:
            await self.open_live_view()
        elif command == "/help":
            self._view.say(HELP)
        else:
            self._view.warn(
                f"There is no command {one_line(f'{command} {text}'.strip())}. /help lists them.\n"
            )

    async def _follow(self, turn: AsyncGenerator[AgentEvent, None], activity: str) -> None:
        with self._keyboard.watching(self._agent.cancel), self._view.working(activity):
            async with aclosing(turn) as events:
                async for event in events:
                    self._view.show(event)
