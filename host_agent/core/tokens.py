"""Estimates of size in tokens, on the high side, and text cut down to a size."""

from host_agent.core.messages import Attachment, Image, Message, ToolCall

BYTES_PER_TOKEN = 3
"""Code takes about this, and so does a Chinese character in UTF-8."""
IMAGE_TOKENS = 1500
MESSAGE_TOKENS = 8


def text_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN + 1


def message_tokens(message: Message) -> int:
    tokens = MESSAGE_TOKENS
    for part in message.content:
        if isinstance(part, Image):
            tokens += IMAGE_TOKENS
        elif not isinstance(part, Attachment):
            tokens += text_tokens(part.name + part.arguments if isinstance(part, ToolCall) else part.text)
    return tokens


def shorten(text: str, most_tokens: int, advice: str = "") -> str:
    """Keeps the start and the end, and says how much is missing between them."""
    tokens = text_tokens(text)
    if tokens <= most_tokens:
        return text
    data, kept_bytes = text.encode(errors="replace"), max(1, most_tokens * BYTES_PER_TOKEN // 2)
    head, tail = data[:kept_bytes].decode(errors="ignore"), data[-kept_bytes:].decode(errors="ignore")
    return f"{head}\n[{len(text) - len(head) - len(tail)} characters left out.{advice}]\n{tail}"
