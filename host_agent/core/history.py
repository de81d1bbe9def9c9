"""Keeps a history fit to send: providers refuse one in which a tool call has no result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from host_agent.core.messages import (
    AssistantMessage,
    Attachment,
    Content,
    Image,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)

IsConcurrent = Callable[[ToolCall], bool]

IMAGE_LEFT_OUT = Text("\n(An image was left out, because this model service does not take it.)")


def interrupted(call: ToolCall) -> ToolResult:
    text = "This call was interrupted. It may have taken effect in part, so check before you repeat it."
    return ToolResult(call.id, (Text(text),), "failed", "interrupted")


def never_started(call: ToolCall, why: str) -> ToolResult:
    return ToolResult(call.id, (Text(f"This call was never started: {why}"),), "failed", "never_started")


def batches(calls: Sequence[ToolCall], is_concurrent: IsConcurrent) -> list[list[ToolCall]]:
    """The calls as they are run: neighbours that only read go together, and every other alone."""
    grouped: list[list[ToolCall]] = []
    for call in calls:
        if grouped and is_concurrent(call) and is_concurrent(grouped[-1][0]):
            grouped[-1].append(call)
        else:
            grouped.append([call])
    return grouped


def repair_history(messages: list[Message], is_concurrent: IsConcurrent) -> None:
    """Give every call that has no result one that says so, in place. A sound history is left as it is."""
    repaired: list[Message] = []
    calls: list[ToolCall] = []
    results: dict[str, ToolResult] = {}
    for message in messages:
        if isinstance(message, ToolResult):
            results[message.call_id] = message
        else:
            repaired += [*_answers(calls, results, is_concurrent), message]
            calls, results = message.calls if isinstance(message, AssistantMessage) else [], {}
    messages[:] = [*repaired, *_answers(calls, results, is_concurrent)]


def _answers(
    calls: list[ToolCall], results: dict[str, ToolResult], is_concurrent: IsConcurrent
) -> Iterator[ToolResult]:
    """A batch starts only once the results before it are stored, so only one can have been running."""
    has_crashed = False
    for batch in batches(calls, is_concurrent):
        for call in batch:
            if call.id in results:
                yield results[call.id]
            else:
                yield never_started(call, "the agent had stopped.") if has_crashed else interrupted(call)
        has_crashed = has_crashed or any(call.id not in results for call in batch)


def without_images(content: Content) -> Content:
    return tuple(IMAGE_LEFT_OUT if isinstance(part, Image) else part for part in content)


def with_changed_prefix(message: Message) -> Message:
    """Marks a reply whose signatures may cover what has changed. The endpoint decides what goes back."""
    if message.role == "assistant" and any(isinstance(p, Thinking | Attachment) for p in message.content):
        return replace(message, prefix_changed=True)
    return message


def without_thinking(message: AssistantMessage, *, keep_unsigned: bool = False) -> AssistantMessage:
    """The reply's text and calls, without its thinking and attachments."""
    content = tuple(
        part
        for part in message.content
        if isinstance(part, Text | ToolCall)
        or (keep_unsigned and isinstance(part, Thinking) and not part.signature)
    )
    return message if len(content) == len(message.content) else replace(message, content=content)
