"""The model services, with their differences as data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from host_agent.core.errors import EndpointError

BUDGET_TOKENS = {"low": 2048, "medium": 8192, "high": 16_000}
"""Each effort of thinking, for a service that takes it in tokens."""

_THINKING_OFF = {"thinking": {"type": "disabled"}}
_THINKING_ON = {"thinking": {"type": "enabled"}}


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str
    key_variable: str
    wire: Literal["chat_completions", "responses", "anthropic", "aily"] = "chat_completions"
    """The module that speaks its protocol."""
    needs_key: bool = True
    """Whether `base_url` refuses a request without a key. Another address is not assumed to."""
    url_variable: str = ""
    """The variable by which the provider's own clients are pointed elsewhere."""
    key_header: tuple[str, str] = ("Authorization", "Bearer ")
    """The header's name, and what goes before the key."""
    headers: Mapping[str, str] = field(default_factory=dict)
    token_limit_field: str = "max_tokens"
    required_thinking_field: str = ""
    """A field that every assistant message must carry, even when the model did not think."""
    thinking_off: Mapping[str, object] = field(default_factory=lambda: {"reasoning_effort": "none"})
    thinking_on: Mapping[str, object] = field(default_factory=dict)
    """What goes with the effort."""
    takes_images: bool = True
    context_variable: str = ""
    """Set for a server that cuts a long prompt without saying so: the variable that sizes its context."""
    thinking_effort: Callable[[str], Mapping[str, object]] = lambda effort: {"reasoning_effort": effort}
    """The fields that ask for `low`, `medium` or `high`."""
    no_thinking: str = ""
    """What `required_thinking_field` holds when there is no thinking."""
    unsigned_call: Mapping[str, object] = field(default_factory=dict)
    """What a reply's first call carries if the service attached nothing to it, as when another made it."""
    other_region_url: str = ""
    """Where `base_url` is in China: the address for accounts elsewhere."""


PROVIDERS = (
    Provider(
        name="openai",
        base_url="https://api.openai.com/v1",
        key_variable="OPENAI_API_KEY",
        url_variable="OPENAI_BASE_URL",
        # Its reasoning models refuse `max_tokens`. DeepSeek and Ollama ignore this newer name.
        token_limit_field="max_completion_tokens",
    ),
    Provider(
        name="openai-responses",
        base_url="https://api.openai.com/v1",
        key_variable="OPENAI_API_KEY",
        wire="responses",
        url_variable="OPENAI_BASE_URL",
    ),
    Provider(
        name="anthropic",
        base_url="https://api.anthropic.com",
        key_variable="ANTHROPIC_API_KEY",
        wire="anthropic",
        url_variable="ANTHROPIC_BASE_URL",
        key_header=("x-api-key", ""),
        headers={"anthropic-version": "2023-06-01"},
    ),
    Provider(
        name="deepseek",
        base_url="https://api.deepseek.com",
        key_variable="DEEPSEEK_API_KEY",
        # In thinking mode, a request with tools gets a 400 if any earlier reply lacks it.
        required_thinking_field="reasoning_content",
        thinking_off=_THINKING_OFF,
        thinking_on=_THINKING_ON,
    ),
    Provider(
        name="qwen",
        base_url="https://dashscope.aliyuncs.com/compatible-mode/v1",
        other_region_url="https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        key_variable="DASHSCOPE_API_KEY",
        thinking_off={"enable_thinking": False},
        thinking_on={"enable_thinking": True},
        thinking_effort=lambda effort: {"thinking_budget": BUDGET_TOKENS[effort]},
    ),
    Provider(
        name="kimi",
        base_url="https://api.moonshot.cn/v1",
        other_region_url="https://api.moonshot.ai/v1",
        key_variable="MOONSHOT_API_KEY",
        token_limit_field="max_completion_tokens",
        required_thinking_field="reasoning_content",
        # Some of its models take an empty field for a missing one.
        no_thinking=" ",
        thinking_off=_THINKING_OFF,
        # It has no `medium`, and takes a level that it does not know for its highest, `max`.
        thinking_effort=lambda effort: {"reasoning_effort": "low" if effort == "low" else "high"},
    ),
    Provider(
        name="glm",
        base_url="https://open.bigmodel.cn/api/paas/v4",
        other_region_url="https://api.z.ai/api/paas/v4",
        key_variable="ZAI_API_KEY",
        thinking_off=_THINKING_OFF,
        thinking_on=_THINKING_ON,
    ),
    Provider(
        name="gemini",
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_variable="GEMINI_API_KEY",
        # Gemini 3 refuses a call without a signature. This is Google's value for one that it did not make.
        unsigned_call={
            "extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}
        },
    ),
    Provider(
        name="openrouter",
        base_url="https://openrouter.ai/api/v1",
        key_variable="OPENROUTER_API_KEY",
        thinking_off={"reasoning": {"effort": "none"}},
        thinking_effort=lambda effort: {"reasoning": {"effort": effort}},
    ),
    Provider(
        name="ollama",
        base_url="http://localhost:11434/v1",
        key_variable="OLLAMA_API_KEY",
        needs_key=False,
        context_variable="OLLAMA_CONTEXT_LENGTH",
    ),
    Provider(
        name="aily",
        base_url="https://api.yiyu.pro",
        other_region_url="https://api.aily.pro",
        key_variable="AILY_API_KEY",
        wire="aily",
        url_variable="AILY_API_SERVER",
        required_thinking_field="reasoning_content",
    ),
)

DEFAULT_PROVIDER = PROVIDERS[0]
PROVIDER_NAMES = ", ".join(provider.name for provider in PROVIDERS)


def find_provider(name: str) -> Provider:
    for provider in PROVIDERS:
        if provider.name == name:
            return provider
    raise EndpointError(f"Unknown provider '{name}'. The providers are: {PROVIDER_NAMES}.", "bad_input")
