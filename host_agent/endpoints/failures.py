"""Sorts what a service says of a failure: too long, an image, worth another try, or final."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from host_agent.core.errors import ContextOverflow, EndpointError, ImageRefused, TransientError

# A group holds the size of the context.
_OVERFLOWS = (
    r"maximum context length is (\d+)",  # OpenAI, DeepSeek, vLLM
    r"configured limit of (\d+) tokens",  # OpenAI
    r"request too large for .*limit (\d+)",  # OpenAI: more than a whole minute's allowance, as a 429
    r"prompt is too long: \d+ tokens > (\d+)",  # Anthropic
    r"exceed context limit: \d+ \+ \d+ > (\d+)",  # Anthropic, counting max_tokens
    r"available context size \((\d+)",  # llama-server
    r"range of input length should be \[1, (\d+)",  # Qwen
    r"exceeded model token limit:? ?(\d*)",  # Kimi
    r"exceeds the maximum number of tokens allowed \(?(\d*)",  # Gemini
    r"context length of only (\d+)",  # LM Studio
    r"too large for model with (\d+) maximum context",  # Mistral
    r"greater than the context length(?: \(.*n_ctx: (\d+))?",  # LM Studio
    r"prompt (too long|exceeds max length)|^1261 ",  # Ollama, and GLM with its code
    r"context window exceeds limit",  # MiniMax
    r"context_(length|window)_exceeded|exceed_context_size|request_too_large|prompt is too long",
    r"exceeds? the (available )?context (window|length|size)",
)
# Whole phrases, since a model's name can hold any one of these words.
_IMAGE_REFUSALS = (
    r"image input",  # Ollama, OpenRouter, and llama-server as a 500
    r"image_url",  # OpenAI, DeepSeek
    r"not a multimodal model",  # vLLM
    r"not support (image|vision|multimodal)",  # LM Studio, Ollama
    r"(not process|invalid|unsupported) image|image exceeds",  # one bad image
)
_EXHAUSTED = (
    r"insufficient.(quota|balance)|quota.(exceeded|exhausted)|exceeded_current_quota"
    r"|billing_|credit balance|余额不足"
)
# Qwen and Gemini word a limit per minute like an empty balance. Gemini names the wait.
_PER_MINUTE = r"(?<!free )allocated quota exceeded|error-code#token-limit|please retry in (\d+(?:\.\d+)?)s"
_PER_MINUTE_WAIT_S = 20.0
"""The default number of retries then outlasts a minute."""
_FINAL_CODES = r"invalid|auth|permission|forbidden|not_found|policy|content_filter"
_PASSING_STATUSES = {408, 409, 429, *range(500, 600)} - {501, 505}
_TOO_LARGE = 413


@dataclass(frozen=True)
class Fault:
    """A service's own account of a failure."""

    message: str
    code: str = ""
    status: int | None = None
    retry_after_s: float | None = None

    @property
    def is_exhausted(self) -> bool:
        is_so_worded = re.search(_EXHAUSTED, f"{self.code} {self.message}", re.IGNORECASE)
        return bool(is_so_worded) and self._rate_limit_wait_s is None

    @property
    def _rate_limit_wait_s(self) -> float | None:
        found = re.search(_PER_MINUTE, self.message, re.IGNORECASE)
        return float(found[1] or _PER_MINUTE_WAIT_S) if found else None

    def as_error(self, text: str) -> EndpointError:
        for pattern in _OVERFLOWS:
            if found := re.search(pattern, f"{self.code} {self.message}", re.IGNORECASE):
                size = (found.lastindex and found[1]) or ""
                return ContextOverflow(text, int(size) if size.isdecimal() else None)
        if self.status == _TOO_LARGE:
            return ContextOverflow(text)
        if re.search("|".join(_IMAGE_REFUSALS), self.message, re.IGNORECASE):
            return ImageRefused(text)
        if self.status is None:
            # The request was accepted, so a cause that has no name is the service's own.
            may_pass = not re.search(_FINAL_CODES, self.code, re.IGNORECASE)
        else:
            may_pass = self.status in _PASSING_STATUSES
        if may_pass and not self.is_exhausted:
            wait_s = self._rate_limit_wait_s if self.retry_after_s is None else self.retry_after_s
            return TransientError(text, wait_s)
        return EndpointError(text)


def read_fault(error: object) -> Fault:
    """From an error as JSON has it: a sentence, an object, or an object or array around either."""
    if isinstance(error, list) and len(error) == 1:
        return read_fault(error[0])
    if not isinstance(error, dict):
        return Fault(str(error))
    if inner := error.get("error") or error.get("detail"):
        return read_fault(inner)
    code = error.get("code")
    message = error.get("message") or json.dumps(error, ensure_ascii=False)
    if isinstance(metadata := error.get("metadata"), dict) and metadata.get("raw"):
        # OpenRouter keeps the words of the service behind it here.
        message = f"{message}: {metadata['raw']}"
    status = int(str(code)) if re.fullmatch(r"[45]\d\d", str(code)) else None
    return Fault(str(message), f"{error.get('type') or ''} {code or ''}".strip(), status)


def retry_after_s(headers: Mapping[str, str]) -> float | None:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            if math.isfinite(wait_s := float(headers.get(name, "")) * unit_s):
                return max(0.0, wait_s)
    from email.utils import mktime_tz, parsedate_tz

    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(headers.get("retry-after", "")):
            return max(0.0, mktime_tz(date) - time.time())
    return None
