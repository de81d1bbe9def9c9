"""What the agent raises. Every message is written for whoever reads it, the user or the model.

AgentError
├── EndpointError         the model service is not set up, cannot be reached, refused, or broke off
│   ├── TransientError    the same request may work later
│   ├── ImageRefused      the model takes no images, or not one of these
│   └── ContextOverflow   the request is longer than the model's context
└── ToolError             a tool could not do what was asked; the loop hands the message to the model
"""

from typing import Literal

from simulator.errors import AilyLexError

Failure = Literal["bad_input", "failed", "did_not_compile", "unavailable", "refused"]
"""Why something went wrong, for a program that has to act on it."""


class AgentError(AilyLexError):
    """The base of the agent's errors."""

    def __init__(self, message: str, failure: Failure = "bad_input") -> None:
        super().__init__(message)
        self.failure: Failure = failure


class EndpointError(AgentError):
    """No whole reply could be had from the model."""

    def __init__(self, message: str, failure: Failure = "unavailable") -> None:
        super().__init__(message, failure)


class TransientError(EndpointError):
    """The service is busy, or the connection broke. `retry_after_s` is how long it asked us to wait."""

    def __init__(self, message: str, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class ImageRefused(EndpointError):
    """The same request may work without its images."""


class ContextOverflow(EndpointError):
    """`context_tokens` is the size of the model's context, if the service said."""

    def __init__(self, message: str, context_tokens: int | None = None) -> None:
        super().__init__(message, "failed")
        self.context_tokens = context_tokens


class ToolError(AgentError):
    """A tool call failed in a way that the model should hear of."""
