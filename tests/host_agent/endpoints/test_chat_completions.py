"""The ways in which Chat Completions servers differ, and the ways they fail."""

import json
import random
from contextlib import aclosing
from itertools import pairwise

import pytest

from host_agent import EndpointError, create_endpoint
from host_agent.core.messages import Text, Thinking, ToolCall, UserMessage
from host_agent.endpoints import transport
from tests.host_agent.endpoints.asking import HELLO, ask
from tests.host_agent.model_server import Reply, calls, delta, error_reply, fragment, says

pytestmark = pytest.mark.anyio
TWO_CALLS = [ToolCall("a", "one", '{"x":1}'), ToolCall("b", "two", '{"y":2}')]
SHAPES = {
    "interleaved": [(0, '{"x"', "a", "one"), (1, '{"y"', "b", "two"), (0, ":1}"), (1, ":2}")],
    "empty repeats": [(0, '{"x"', "a", "one"), (0, ":1}", "", ""), (1, '{"y":2}', "b", "two")],
    "full repeats": [(0, '{"x"', "a", "one"), (0, ":1}", "a", "one"), (1, '{"y":2}', "b", "two")],
    "index 0 for all": [(0, '{"x":1}', "a", "one"), (0, '{"y"', "b", "two"), (0, ":2}")],
    "head and arguments apart": [(0, '{"x":1}', "a", "one"), (0, '{"y"', "b", "two"), (1, ":2}")],
    "no index": [(None, '{"x":1}', "a", "one"), (None, '{"y":2}', "b", "two")],
}


@pytest.fixture
async def endpoint(server):
    async with aclosing(create_endpoint(base_url=server.url)) as opened:
        yield opened


@pytest.mark.parametrize("shape", SHAPES)
async def test_call_fragments_are_joined(endpoint, server, shape):
    server.script = [Reply([*(fragment(*piece) for piece in SHAPES[shape]), delta("stop")])]
    assert (await ask(endpoint)).calls == TWO_CALLS


@pytest.mark.parametrize("call_id", [None, "same"])
async def test_calls_without_an_id_of_their_own_get_one(endpoint, server, call_id):
    server.script = [Reply([fragment(0, "{}", call_id, "a"), fragment(1, "{}", call_id, "b"), delta("stop")])]
    assert len({call.id for call in (await ask(endpoint)).calls} - {""}) == 2


async def test_whole_calls_with_no_index_and_no_id_stay_apart(endpoint, server):
    wanted = [("one", '{"x":1}'), ("one", '{"x":2}'), ("two", "{}")]
    events = [delta(tool_calls=[{"function": {"name": name, "arguments": text}}]) for name, text in wanted]
    server.script = [Reply([*events, delta("stop")])]
    assert [(call.name, call.arguments) for call in (await ask(endpoint)).calls] == wanted


async def test_arguments_may_come_as_an_object(endpoint, server):
    server.script = [Reply([fragment(0, {"path": "灯.ino"}, "a", "one"), delta("tool_calls")])]
    assert json.loads((await ask(endpoint)).calls[0].arguments) == {"path": "灯.ino"}


@pytest.mark.parametrize("name", ["reasoning_content", "reasoning"])
async def test_thinking_goes_back_under_the_name_it_came_with(endpoint, server, name):
    server.script = [Reply([delta(**{name: "h"}), delta(**{name: "m"}), *says("hi").events]), says("bye")]
    reply = await ask(endpoint)
    assert reply.content == (Thinking("hm", origin=name), Text("hi"))
    await ask(endpoint, [HELLO, reply, HELLO])
    assert server.requests[1]["messages"][1] == {"role": "assistant", "content": "hi", name: "hm"}


async def test_any_text_survives_any_split_of_the_stream(endpoint, server):
    for seed in range(30):
        rng = random.Random(seed)
        text = "".join(rng.choices('a中\u2028\u0085\n\r"\\😀 :', k=40))
        newline = rng.choice(["\n", "\r\n"])
        events = [f"data: {json.dumps(event, ensure_ascii=False)}" for event in says(text).events]
        raw = (newline * 2).join([": keep-alive", *events, ""]).encode()
        cuts = [0, *sorted(rng.sample(range(1, len(raw)), 12)), len(raw)]
        pieces = [raw[start:end] for start, end in pairwise(cuts)]
        server.script = [Reply([piece.decode(errors="surrogateescape") for piece in pieces])]
        assert (await ask(endpoint)).text == text, seed


async def test_a_finished_reply_needs_no_done_marker(endpoint, server):
    server.script = [Reply(says("hi").events, ending="quiet")]
    assert (await ask(endpoint)).text == "hi"


async def test_a_connection_that_drops_before_the_first_byte_is_tried_once_more(endpoint, server):
    drop = Reply(ending="drop")
    server.script = [says("one"), drop, says("two"), drop, drop]
    assert [(await ask(endpoint)).text for _ in range(2)] == ["one", "two"]
    with pytest.raises(EndpointError, match="cut off"):
        await ask(endpoint)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (error_reply(400, "request exceeds the available context size"), "400: request exceeds"),
        (error_reply(400, "Function tools need /v1/responses"), "Use --provider openai-responses"),
        (error_reply(429, "Slow down"), "429: Slow down"),
        (Reply(status=502, body="<html>Bad Gateway" + "x" * 5000), "502: <html>Bad Gateway"),
        (Reply(body="<html>Welcome"), "did not answer with an event stream"),
        (
            Reply([delta(content="a"), {"error": {"message": "overloaded"}}]),
            "middle of its reply: overloaded",
        ),
        (Reply(["data: {not json\n\n"]), "not Chat Completions"),
        (Reply([{"choices": [{"delta": {"content": 5}}]}]), "not Chat Completions"),
        (
            calls(("a", {}), finish="insufficient_system_resource"),
            "middle of its reply: insufficient_system_resource",
        ),
    ],
)
async def test_a_failure_names_the_server_and_the_cause(endpoint, server, reply, expected):
    server.script = [reply]
    with pytest.raises(EndpointError, match=expected) as caught:
        await ask(endpoint)
    assert server.url in str(caught.value)
    assert len(str(caught.value)) < 1200


async def test_silence_is_waited_out_up_to_a_limit(endpoint, server, monkeypatch):
    monkeypatch.setattr(transport, "SILENCE_TIMEOUT_S", 0.05)
    server.script = [Reply(ending="hang")]
    with pytest.raises(EndpointError, match=r"was silent for 0\.05 s"):
        await ask(endpoint)


async def test_a_missing_server_is_named_without_its_password(dead_url):
    async with aclosing(create_endpoint(base_url=dead_url.replace("//", "//me:hidden@"))) as endpoint:
        with pytest.raises(EndpointError, match=f"{dead_url}/chat/completions cannot be reached"):
            await ask(endpoint)


@pytest.mark.parametrize("suffix", ["/", "/chat/completions"])
async def test_a_local_server_needs_no_key_and_no_proxy(server, dead_url, monkeypatch, suffix):
    monkeypatch.setenv("http_proxy", dead_url)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + suffix)
    server.script = [says("hi")]
    async with aclosing(create_endpoint()) as endpoint:
        assert (await ask(endpoint, [UserMessage((Text("lone \udc80"),))])).text == "hi"
    assert "Authorization" not in server.headers[0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "Set OPENAI_API_KEY"),
        ({"provider": "deepseek"}, "Set DEEPSEEK_API_KEY"),
        ({"provider": "nobody"}, "Unknown provider 'nobody'"),
        ({"api_key": "sk-密钥"}, "characters that no key has"),
        ({"base_url": "localhost:8080"}, "not an address"),
        ({"base_url": "http://localhost:port"}, "not an address"),
        ({"base_url": "http://localhost:99999"}, "not an address"),
    ],
)
def test_bad_settings_are_refused_before_any_request(options, expected):
    with pytest.raises(EndpointError, match=expected):
        create_endpoint(**options)
