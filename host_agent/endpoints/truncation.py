"""Notices that a server has cut a prompt without saying so, from the count of tokens that it read."""

import json
import re

from host_agent.core.endpoint import ModelRequest
from host_agent.core.messages import Image, Message, Text, Thinking

MOST_BYTES_PER_TOKEN = 8
"""About twice what prose and code take, so that a whole prompt is not taken for a cut one."""
USUAL_BYTES_PER_TOKEN = 4
FEWEST_TOKENS_AFTER_CUT = 1000
"""No context is this small, so a lower count says nothing of a cut."""

_CONTEXT_SIZES = tuple(2**power for power in range(11, 19))
_MARKER_TOKENS = 3
_REPEATS = re.compile(r"(.)\1+")


def _size(text: str) -> int:
    """In bytes. A run of spaces or of one character can be a single token, so it counts once."""
    return len(_REPEATS.sub(r"\1", " ".join(text.split())).encode(errors="replace"))


def _message_size(message: Message) -> int:
    texts = [part.text for part in message.content if isinstance(part, Text)]
    return sum(map(_size, texts))


def _speaks_as_user(message: Message) -> bool:
    """A tool's images are sent in a user message."""
    return message.role == "user" or any(isinstance(part, Image) for part in message.content)


class TruncationCheck:
    """Follows the requests of one conversation, each of which adds to the one before.

    `tolerance` is the share by which two counts of the same text may differ, as they can behind a gateway.
    """

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._messages = 0
        self._tokens = 0
        """These two describe the latest prompt that was read whole."""

    def is_cut(self, request: ModelRequest, read_tokens: int) -> bool:
        if read_tokens < FEWEST_TOKENS_AFTER_CUT:
            return False
        added_bytes = sum(map(_message_size, request.messages[self._messages :]))
        if self._tokens:
            is_cut = read_tokens < self._least_kept_tokens(request) + added_bytes // MOST_BYTES_PER_TOKEN
        else:
            tools = [(tool.name, tool.description, tool.schema) for tool in request.tools]
            added_bytes += _size(request.system_prompt) + _size(json.dumps(tools, ensure_ascii=False))
            # A single long message is cut to the context or to half of it: most often a power of two.
            is_full = any(abs(read_tokens - size) <= _MARKER_TOKENS for size in _CONTEXT_SIZES)
            is_cut = added_bytes > read_tokens * (USUAL_BYTES_PER_TOKEN if is_full else MOST_BYTES_PER_TOKEN)
        if not is_cut:
            self._messages, self._tokens = len(request.messages), read_tokens
        return is_cut

    def _least_kept_tokens(self, request: ModelRequest) -> float:
        """The earlier count, less its thinking, which templates drop once the user has spoken again."""
        earlier, added = request.messages[: self._messages], request.messages[self._messages :]
        tokens = self._tokens * (1 - self._tolerance)
        if any(_speaks_as_user(each) for each in added):
            thoughts = (part for each in earlier for part in each.content if isinstance(part, Thinking))
            tokens -= sum(len(thought.text) + _MARKER_TOKENS for thought in thoughts)
        return tokens
