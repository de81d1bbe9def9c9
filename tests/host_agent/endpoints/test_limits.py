"""A prompt that the server cut in silence, and a reply that never ends."""

import itertools
import json

import pytest

from host_agent import AilyLexAgent, EndpointError, SimulatorHost
from host_agent.assembly import open_agent
from host_agent.core.errors import ContextOverflow
from host_agent.core.messages import Text, UserMessage
from host_agent.endpoints import reply_limits
from host_agent.settings import Settings
from tests.host_agent.endpoints.asking import HELLO, ask, connect
from tests.host_agent.model_server import Reply, delta, says

pytestmark = pytest.mark.anyio


def counted(tokens, *events):
    return Reply([*events, *says("hi").events], usage=(tokens, 1, 0))


def user(text):
    return UserMessage((Text(text),))


@pytest.mark.parametrize("provider", ["ollama", "openai"])
@pytest.mark.parametrize(
    ("text", "read_tokens", "is_cut"),
    [
        ("word " * 20_000, 3000, True),
        ("word " * 5000, 4096, True),
        ("温度" * 10_000, 3000, True),
        ("word " * 4000, 4001, False),
        ("a" + " " * 90_000 + "=" * 90_000, 2000, False),
    ],
    ids=["much", "to the context", "chinese", "whole", "runs"],
)
async def test_a_prompt_that_was_cut_in_silence_is_an_overflow(server, provider, text, read_tokens, is_cut):
    server.script = [counted(read_tokens)]
    async with connect(server, provider) as endpoint:
        if is_cut:
            with pytest.raises(ContextOverflow, match=rf"cut the prompt to {read_tokens}.*64000"):
                await ask(endpoint, [user(text)])
        else:
            assert (await ask(endpoint, [user(text)])).text == "hi"


async def test_a_count_that_falls_only_by_the_old_thinking_is_no_cut(server):
    server.script = [counted(1500, delta(reasoning="so " * 900)), counted(2400), counted(1530)]
    history = [HELLO]
    async with connect(server, "ollama") as endpoint:
        for _ in range(3):
            history += [await ask(endpoint, history), HELLO]
    assert history[-2].usage.input_tokens == 1530


async def test_a_count_that_stops_growing_brings_a_summary(server, workspace):
    server.script = [counted(7000), counted(7100), says("summary"), says("whole")]
    async with (
        connect(server, "ollama") as endpoint,
        AilyLexAgent(host=SimulatorHost(workspace), endpoint=endpoint, model="m") as agent,
    ):
        for text in ("first " * 2000, "second " * 2000):
            events = [event async for event in agent.chat(text)]
    assert [event.cause for event in events if event.type == "compaction"] == ["overflow"]
    assert (events[-1].reason, agent.messages[-1].text) == ("completed", "whole")


@pytest.mark.parametrize("read_tokens", [4096, 2050], ids=["to the context", "to half"])
async def test_the_first_request_in_ollamas_default_context_ends_with_advice(server, workspace, read_tokens):
    server.dialect, server.script = "ollama", [counted(read_tokens)]
    settings = Settings(provider="ollama", base_url=server.url, model="m")
    async with open_agent(settings, workspace=workspace) as opened:
        events = [event async for event in opened.agent.chat("Blink the LED")]
    assert events[-1].reason == "error"
    assert "OLLAMA_CONTEXT_LENGTH=64000" in [each for each in events if each.type == "error"][-1].message


@pytest.mark.parametrize(
    ("event", "status", "expected"),
    [
        ("x" * 2**20, 200, "1 MiB in one piece"),
        ("x" * 2**20, 500, "1 MiB in one piece"),
        (f"data: {json.dumps(delta(content='x' * 2**18))}\n\n", 200, "passed 4,000,000 characters"),
        (f"data: {json.dumps({'padding': 'x' * 2**18})}\n\n", 200, "5 MiB in one reply"),
    ],
    ids=["line", "error", "text", "events"],
)
async def test_a_reply_has_a_limit_of_size(server, monkeypatch, event, status, expected):
    monkeypatch.setattr(reply_limits, "MOST_EVENT_MIB", 1)
    monkeypatch.setattr(reply_limits, "MOST_STREAM_MIB", 5)
    server.script = [Reply([event], status, ending="repeat")]
    async with connect(server, "openai") as endpoint:
        with pytest.raises(EndpointError, match=expected):
            await ask(endpoint)


@pytest.mark.parametrize(
    ("event", "expected"),
    [(": keep-alive\n\n", "said nothing for 600 s"), ("data: {}\n\n", "did not end its reply in 3600 s")],
)
async def test_a_reply_has_a_limit_of_time(server, monkeypatch, event, expected):
    monkeypatch.setattr(reply_limits, "monotonic", itertools.count(step=100).__next__)
    server.script = [Reply([event], ending="repeat")]
    async with connect(server, "openai") as endpoint:
        with pytest.raises(EndpointError, match=expected):
            await ask(endpoint)
