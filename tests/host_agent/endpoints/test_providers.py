"""What is known of models, and what an endpoint costs to make and to keep."""

import json
import random
import subprocess
import sys

import pytest

from host_agent import create_endpoint
from host_agent.core.endpoint import ModelRequest
from host_agent.core.messages import AssistantMessage, Image, Text, ToolCall, ToolResult, UserMessage
from host_agent.endpoints import anthropic, chat_completions, responses
from host_agent.endpoints.encoding import WriterCache
from host_agent.endpoints.providers import DEFAULT_PROVIDER
from tests.host_agent.endpoints.asking import HELLO, ask, connect
from tests.host_agent.model_server import Reply, says


@pytest.mark.parametrize(
    ("provider", "model", "expected"),
    [
        ("anthropic", "claude-opus-4-7", 1_000_000),
        ("anthropic", "claude-haiku-4-5-20251001", 200_000),
        ("openai", "gpt-5.4", 922_000),
        ("openai", "gpt-5.4-mini", 272_000),
        ("deepseek", "deepseek-flash", 1_000_000),
        ("aily", "auto-fast", 800_000),
        ("openai", "gpt-4o-mini", 128_000),
        ("qwen", "qwen3.5-plus", 991_808),
        ("kimi", "kimi-k2.6", 262_144),
        ("glm", "glm-4.7", 200_000),
        ("openrouter", "google/gemini-3.5-flash", 1_048_576),
        ("openrouter", "qwen/qwen3.5-9b", None),
        ("openai", "smol.gguf", None),
        ("ollama", "deepseek-v4-flash", None),
    ],
)
def test_the_context_of_a_model(monkeypatch, provider, model, expected):
    monkeypatch.delenv("OLLAMA_CONTEXT_LENGTH", raising=False)
    assert create_endpoint(provider, api_key="k").context_tokens(model) == expected


@pytest.mark.parametrize(("value", "expected"), [("8192 ", 8192), ("0", None), ("8k", None)])
def test_ollama_has_the_context_that_it_was_started_with(monkeypatch, value, expected):
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", value)
    assert create_endpoint("ollama").context_tokens("qwen3") == expected


@pytest.mark.anyio
async def test_a_model_that_cannot_reason_is_not_asked_for_its_reasoning(server):
    server.script = [says("hi")]
    async with connect(server, "openai-responses") as endpoint:
        assert (await ask(endpoint, model="gpt-4.1", thinking="off")).text == "hi"


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("endings", "expected"),
    [
        ({"done": "TEXT_NO_TERMINATE"}, "finished"),
        ({"response_complete": "COMPLETED"}, "finished"),
        ({"response_complete": "MAX_TOKENS_REACHED", "done": None}, "token_limit"),
    ],
)
async def test_aily_may_give_its_stop_reason_in_either_event(server, endings, expected):
    events = [{"type": kind, "stop_reason": reason} for kind, reason in endings.items()]
    server.script = [Reply([f"data: {json.dumps(event)}\n\n" for event in events])]
    async with connect(server, "aily") as endpoint:
        assert (await ask(endpoint)).stop_reason == expected


@pytest.mark.anyio
async def test_a_model_without_sight_is_told_that_an_image_was_left_out(server):
    server.script = [says("hi")]
    async with connect(server, "deepseek") as endpoint:
        await ask(endpoint, [UserMessage((Image("image/png", "AA=="),))], model="deepseek-v4-pro")
    assert "An image was left out" in server.requests[0]["messages"][0]["content"]


def test_only_what_is_asked_for_is_imported():
    program = """
import sys
import host_agent.endpoints.providers
assert not {"httpx", "pydantic"} & set(sys.modules)
host_agent.create_endpoint("anthropic", api_key="k")
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    wires = {
        f"host_agent.endpoints.{name}" for name in ("anthropic", "responses", "aily", "chat_completions")
    }
    assert wires & set(loaded) == {"host_agent.endpoints.anthropic"}


def step(text):
    result = ToolResult("id", (Text(text), Image("image/png", "AA==")))
    return [AssistantMessage((ToolCall("id", "tool", "{}"),)), result]


def test_each_message_is_written_once_while_conversations_take_turns(mocker):
    added = mocker.spy(chat_completions.WIRE.writer, "add")
    cache = WriterCache(lambda request: chat_completions.WIRE.writer(DEFAULT_PROVIDER, request))
    histories = [[UserMessage((Text(name),))] for name in "abc"]
    for history in histories * 10:
        history += step("ok")
        cache.writer_for(ModelRequest("m", "", history))
    assert added.call_count == sum(map(len, histories))


@pytest.mark.parametrize("module", [anthropic, chat_completions, responses])
def test_a_kept_writer_writes_what_a_new_one_would_after_any_edit(module):
    def new_cache():
        return WriterCache(lambda request: module.WIRE.writer(DEFAULT_PROVIDER, request))

    rng, kept, history = random.Random(1), new_cache(), [HELLO]
    for number in range(150):
        start = rng.choice([len(history)] * 4 + [rng.randrange(len(history))])
        history[start : start + rng.choice([1, 99])] = rng.choice([[HELLO], step(str(number))])
        request = ModelRequest("m", rng.choice("aaab"), history)
        assert kept.writer_for(request).body() == new_cache().writer_for(request).body(), number
