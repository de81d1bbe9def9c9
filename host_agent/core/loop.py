"""The agent loop: ask the model, run its calls, append the results, and ask again."""

import logging
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Generic

import anyio

from host_agent.core.call import MOST_RESULT_TOKENS, Call, CallRunner
from host_agent.core.context import Context
from host_agent.core.deps import QueryDeps
from host_agent.core.dispatch import Dispatcher
from host_agent.core.endpoint import ModelRequest
from host_agent.core.errors import AgentError, ContextOverflow, ImageRefused, ToolError
from host_agent.core.events import (
    AgentEvent,
    ApprovalRequest,
    Emit,
    EndReason,
    Judgement,
    Question,
    TurnEnd,
    TurnError,
    TurnStart,
)
from host_agent.core.history import repair_history
from host_agent.core.hooks import Judge, TurnCheck
from host_agent.core.messages import AssistantMessage, Message, Text, ToolCall, UserMessage, text_of
from host_agent.core.model import ModelCaller
from host_agent.core.prompt import compose_system_prompt
from host_agent.core.secrets import protect_environment, redact
from host_agent.core.settings import QueryConfig
from host_agent.core.skills import loading_tools
from host_agent.core.tools import HostT, ToolRegistry
from host_agent.core.tracing import span

logger = logging.getLogger(__name__)

_CUT_SHORT = {
    "token_limit": "The reply was cut off by the token limit.",
    "refusal": "The model service withheld the rest of the reply.",
    "invalid_calls": "The model service could not make the calls fit their schemas.",
}


class _Stopped(AgentError):
    """A limit has ended the turn."""

    def __init__(self, reason: EndReason, message: str) -> None:
        super().__init__(message, "failed")
        self.reason: EndReason = reason


class Turn(Generic[HostT]):
    """One user message's worth of work. However `run` ends, `close` leaves the history fit to send."""

    def __init__(
        self,
        messages: list[Message],
        deps: QueryDeps[HostT],
        config: QueryConfig,
        emit: Emit,
        caller: ModelCaller | None = None,
    ) -> None:
        protect_environment()
        self._deps, self._config, self._emit = deps, config, emit
        self._caller = caller or ModelCaller(deps.endpoint, config)
        tools = ToolRegistry([*deps.tools, *loading_tools(deps.skills)])
        repair_history(messages, tools.only_reads)
        if not deps.seen:
            # A resumed conversation knows only from its history what it has read.
            deps.seen.update(pair for each in messages if each.role == "tool" for pair in each.seen)
        self._request = ModelRequest(
            model=config.model,
            system_prompt=compose_system_prompt(config.system_prompt, deps.skills, tools),
            messages=messages,
            tools=[tool.spec for tool in tools],
            max_output_tokens=config.max_output_tokens,
            thinking=config.thinking,
        )
        self._context = Context(messages, self._request, deps, config, self._caller, emit)
        self._runner = CallRunner(
            tools,
            deps.host,
            deps.permissions,
            user=deps.user,
            hooks=deps.hooks,
            seen=deps.seen,
            emit=emit,
            delegate=self._delegate,
        )
        self.calls = Dispatcher(self._runner, self._append)
        self._added: list[Message] = []
        self._shown: list[str] = []
        self._sent_back: Counter[int] = Counter()
        self._judge: Judge | None = None
        self._judgement: Judgement | None = None
        """None while the latest calls have not been judged."""
        self._steps = 0
        self._reason: EndReason = "cancelled"
        self._error: TurnError | None = None

    async def run(self, *, compact_with: str | None = None) -> None:
        """With `compact_with`, which says what to keep, it only compacts the history."""
        await self._emit(TurnStart(self._config.model))
        with span("invoke_agent", "aily-lex", {"gen_ai.request.model": self._config.model}) as attributes:
            try:
                if compact_with is None:
                    self._begin_check()
                    while await self._step():
                        pass
                else:
                    await self._context.compact("requested", keep=False, focus=compact_with)
                self._require_saved()
                self._reason = "completed"
            except AgentError as error:
                self._reason = error.reason if isinstance(error, _Stopped) else "error"
                self._error = TurnError(redact(str(error)), error.failure)
                attributes["error.type"] = self._reason
                with suppress(AgentError):
                    await self._judged(may_run=True)
            finally:
                with anyio.CancelScope(shield=True), suppress(AgentError):
                    await self._judged(may_run=False)

    def _begin_check(self) -> None:
        deps = self._deps
        if check := next((each for each in deps.hooks.at_stop if isinstance(each, TurnCheck)), None):
            self._judge = check.begin(deps.host, deps.permissions, deps.user, self._emit)

    async def _judged(self, *, may_run: bool) -> Judgement:
        if self._judge and self._judgement is None:
            try:
                self._judgement = await self._judge.judge(may_run=may_run)
            except AgentError:
                self._judgement = Judgement("unchecked")
                raise
        return self._judgement or Judgement()

    def close(self) -> list[AgentEvent]:
        """Record what was left half done, and return the turn's last events."""
        if (text := "".join(self._shown)).strip():
            self._append(AssistantMessage((Text(text),), "interrupted"))
        events: list[AgentEvent] = [*self.calls.close()]
        if self._error:
            events.append(self._error)
        logger.info("The turn ended after %d steps: %s", self._steps, self._reason)
        if self._judge:
            self._judge.close()
        judged = self._judgement or Judgement("unchecked" if self._judge else None)
        evidence = tuple(replace(each, detail=redact(each.detail)) for each in judged.evidence)
        return [*events, TurnEnd(self._reason, self._steps, self._caller.usage, judged.verdict, evidence)]

    def _append(self, message: Message) -> None:
        self._added.append(message)
        self._context.append(message)

    async def _step(self) -> bool:
        """One reply and its calls. False when the turn is done."""
        self._check_limits()
        self._steps += 1
        reply = await self._ask()
        # Providers refuse an empty reply when it is sent back, so that is not kept.
        if reply.calls or reply.text.strip():
            self._append(reply)
        if reply.calls:
            self._runner.most_result_tokens = min(MOST_RESULT_TOKENS, self._context.most_result_tokens)
            if self._judge and not all(map(self._surely_only_reads, reply.calls)):
                await self._judge.before_changes()
            self._judgement = None
            # Even arguments that parse may be only the start of what the model meant.
            await self.calls.run(reply.calls, _CUT_SHORT.get(reply.stop_reason, ""))
            return True
        if reply.stop_reason in _CUT_SHORT:
            raise AgentError(_CUT_SHORT[reply.stop_reason], "failed")
        if reply.stop_reason == "paused":
            return True
        if not reply.text.strip():
            raise AgentError("The model sent an empty reply.", "failed")
        return await self._is_sent_back()

    def _surely_only_reads(self, call: ToolCall) -> bool:
        """That an MCP tool only reads is no more than its server's word."""
        return self._runner.tools.only_reads(call) and not call.name.startswith("mcp__")

    def _require_saved(self) -> None:
        if self._context.save_error:
            raise self._context.save_error

    def _check_limits(self) -> None:
        config = self._config
        self._require_saved()
        if tool := self.calls.repeats.stuck_on:
            raise _Stopped("repeating", f"Stopped: the model kept repeating the same failing {tool} call.")
        if self._steps >= config.max_steps:
            message = f"Stopped at the limit of {config.max_steps} steps, unfinished. --max-steps raises it."
            raise _Stopped("step_limit", message)
        if config.max_tokens is not None and self._caller.spent_tokens >= config.max_tokens:
            message = (
                f"Stopped at the limit of {config.max_tokens} tokens, unfinished. --max-tokens raises it."
            )
            raise _Stopped("token_limit", message)

    async def _ask(self) -> AssistantMessage:
        await self._context.make_room()
        keeping = [True, False]
        while True:
            try:
                reply = await self._caller.ask(self._request, self._emit, self._shown)
            except ImageRefused as refusal:
                if not self._context.drop_images():
                    raise
                self._shown.clear()
                message = f"{refusal} The conversation's images were left out."
                await self._emit(TurnError(message, refusal.failure, retry_in_s=0))
            except ContextOverflow as overflow:
                self._shown.clear()
                await self._emit(TurnError(str(overflow), overflow.failure, retry_in_s=0))
                while not (keeping and await self._context.recover(overflow, keep=keeping.pop(0))):
                    if not keeping:
                        raise AgentError(
                            f"{overflow} Summarising cannot make it fit. Send less, or use a larger context.",
                            "failed",
                        ) from None
            else:
                self._shown.clear()
                return reply

    async def _is_sent_back(self) -> bool:
        for number, hook in enumerate(self._deps.hooks.at_stop):
            if isinstance(hook, TurnCheck):
                text = await self._objection()
            else:
                try:
                    text = await hook(tuple(self._added), self._sent_back[number])
                except Exception as error:
                    message = f"A stop hook crashed: {type(error).__name__}: {error}"
                    raise AgentError(message, "failed") from error
            if text:
                self._sent_back[number] += 1
                self._append(UserMessage((Text(text),), "runtime"))
                return True
        return False

    async def _objection(self) -> str | None:
        judgement = await self._judged(may_run=True)
        has_steps_left = self._steps < self._config.max_steps
        text = self._judge.objection(judgement) if self._judge and has_steps_left else None
        return text and redact(text)

    async def _delegate(self, prompt: str, call: Call[HostT]) -> str:
        """Runs a subagent: the same rights, tools and token budget, with a history of its own."""
        depth = self._config.max_subagent_depth
        if depth <= 0:
            raise ToolError(
                "Subagents are nested as deeply as they may be. Do this task yourself.", "refused"
            )

        async def relay(event: AgentEvent) -> None:
            if isinstance(event, ApprovalRequest | Question):
                await self._emit(replace(event, call_id=call.call.id))
            elif event.type == "tool_call_start":
                await call.progress(f"{event.name} {event.arguments[:200]}")
            elif event.type == "tool_call_progress":
                await call.progress(event.message)
            elif event.type == "tool_call_end":
                call.diffs.append(event.diff)

        messages: list[Message] = [UserMessage((Text(prompt),))]
        # The verdict is the whole turn's, and covers what a subagent does.
        hooks = self._deps.hooks
        hooks = replace(hooks, at_stop=[each for each in hooks.at_stop if not isinstance(each, TurnCheck)])
        deps = replace(self._deps, save=None, seen={}, hooks=hooks)
        turn = Turn(messages, deps, replace(self._config, max_subagent_depth=depth - 1), relay, self._caller)
        try:
            await turn.run()
        finally:
            turn.close()
        if turn._error:
            raise ToolError(f"The subagent did not finish. {turn._error.message}", "failed")
        return text_of(messages[-1].content)
