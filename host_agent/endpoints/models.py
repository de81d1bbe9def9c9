"""What is known of a model from its name."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Model:
    context_tokens: int | None = None
    """The longest prompt that every model of the family takes."""
    thinking: Literal["budget", "adaptive", "never"] = "budget"
    """Anthropic's newer models refuse a budget. OpenAI's older ones refuse all mention of reasoning."""
    reply_tokens: int = 8192
    """The limit on a reply, where the protocol demands one and the user has set none."""
    takes_images: bool = True


# The first pattern that matches the start of the name applies.
_MODELS = {
    r"claude-3-(haiku|sonnet|opus)": Model(200_000, reply_tokens=4096),
    r"claude-3": Model(200_000),
    r"claude-\w+-4([-.][015]\b|-\d{8}|$)": Model(200_000, "budget", 32_000),
    r"claude-": Model(1_000_000, "adaptive", 32_000),
    r"gpt-4\.1": Model(1_000_000, "never"),
    r"gpt-4(o|-turbo)": Model(128_000, "never"),
    r"gpt-[34]": Model(None, "never"),
    r"gpt-5[.\d]*-chat": Model(128_000),
    # These two are the whole context, less the 128,000 that are set aside for the reply.
    r"gpt-(6|5\.[4-9](?!-(mini|nano|cyber)))": Model(922_000),
    r"gpt-5": Model(272_000),
    r"o[134]\b": Model(200_000),
    r"deepseek-v4-pro": Model(1_000_000, takes_images=False),
    r"deepseek-(v4|flash)": Model(1_000_000),
    r"qwen-max": Model(30_720),
    r"qwen-turbo": Model(129_024),
    r"qwen3-(max|vl-plus)": Model(258_048),
    r"qwen(3-coder|3\.[5-9])?-(plus|flash)|qwen(3\.[7-9]|4)-max": Model(991_808),
    r"kimi-k3": Model(1_048_576),
    r"kimi-k2\.[5-9]": Model(262_144),
    r"glm-5\.[2-9]": Model(1_000_000),
    r"glm-(5|4\.[67](?!v))": Model(200_000),
    r"glm-4\.5(?!v)": Model(128_000),
    r"gemini-(2\.5|3[.\d]*)-(pro|flash)(?!.*(image|tts))|gemini-(4|pro-|flash-)": Model(1_048_576),
    # aily's presets.
    r"auto(-max|-fast)$": Model(800_000),
}


def find_model(name: str) -> Model:
    """A maker's prefix, as in OpenRouter's `google/gemini-2.5-pro`, is passed over."""
    name = name.rpartition("/")[2]
    return next((model for pattern, model in _MODELS.items() if re.match(pattern, name)), Model())
