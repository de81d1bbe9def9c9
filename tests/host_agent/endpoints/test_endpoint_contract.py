"""What every endpoint must do, checked for each provider against a server as strict as the real one."""

import json
import logging
from contextlib import aclosing

import anyio
import pytest

from host_agent import EndpointError, create_endpoint
from host_agent.core.endpoint import ModelRequest, ToolSpec
from host_agent.core.errors import ContextOverflow, TransientError
from host_agent.core.messages import (
    AssistantMessage,
    Image,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)
from host_agent.core.secrets import redact
from host_agent.endpoints.providers import PROVIDERS
from tests.host_agent.endpoints.asking import HELLO, KEY, ask, connect
from tests.host_agent.model_server import Reply, calls, delta, error_reply, says

pytestmark = pytest.mark.anyio


@pytest.fixture(params=[provider.name for provider in PROVIDERS])
async def endpoint(request, server):
    async with connect(server, request.param) as opened:
        yield opened


async def test_text_and_usage_arrive(endpoint, server):
    server.script = [Reply(says("你", "", "好").events, usage=(11, 7, 5))]
    reply = await ask(endpoint, system_prompt="Be brief.")
    assert (reply.content, reply.stop_reason, reply.usage) == ((Text("你好"),), "finished", Usage(11, 7, 5))
    sent = json.dumps(server.requests[0])
    assert (sent.count("Be brief."), sent.count("hello")) == (1, 1)
    name, value = ("x-api-key", KEY) if server.dialect == "anthropic" else ("Authorization", f"Bearer {KEY}")
    assert server.headers[0][name] == value


async def test_calls_arrive_and_their_results_are_accepted_on_the_same_connection(endpoint, server):
    server.script = [calls(("a", {"x": 1}), ("b", "")), says("done")]
    tools = [ToolSpec(name, "A tool.", {"type": "object"}) for name in "ab"]
    reply = await ask(endpoint, tools=tools)
    assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == [("a", {"x": 1}), ("b", {})]
    results = [ToolResult(call.id, (Text("ok"),)) for call in reply.calls]
    assert (await ask(endpoint, [HELLO, reply, *results], tools=tools)).text == "done"
    assert server.connections == 1


@pytest.mark.parametrize("arguments", ['{"path": "a.', "[1]", '{"x": NaN}', '{"x": 1e999}'])
async def test_a_malformed_call_can_be_sent_back(endpoint, server, arguments):
    server.script = [calls(("", arguments)), says("sorry")]
    reply = await ask(endpoint)
    assert reply.calls[0].arguments == arguments
    assert (await ask(endpoint, [HELLO, reply, ToolResult(reply.calls[0].id, ())])).text == "sorry"


async def test_images_reach_the_model_from_the_user_and_from_tools(endpoint, server):
    server.script = [calls(("a", {}), ("b", {})), says("seen")]
    shown = UserMessage((Text("look"), Image("image/png", "VVNFUg==")))
    reply = await ask(endpoint, [shown])
    results = [ToolResult(call.id, (Image("image/png", "VE9PTA=="),)) for call in reply.calls]
    await ask(endpoint, [shown, reply, *results])
    sent = json.dumps(server.requests[1])
    counts = (sent.count("VVNFUg=="), sent.count("VE9PTA=="), sent.count("An image was left out"))
    assert counts == (1, 2, 0)


async def test_the_token_limit_is_sent_by_a_name_the_service_heeds(endpoint, server):
    server.script = [says("par", finish="length")]
    assert (await ask(endpoint, max_output_tokens=30)).stop_reason == "token_limit"
    names = {"openai": "max_completion_tokens", "openai-responses": "max_output_tokens"}
    names["kimi"] = names["openai"]
    assert server.requests[0][names.get(server.dialect, "max_tokens")] == 30


@pytest.mark.parametrize("ending", ["cut", "quiet", "done"])
async def test_a_stream_that_ends_before_its_reply_is_a_failure(endpoint, server, ending):
    server.script = [Reply([delta(content="All tests pa")], ending=ending)]
    with pytest.raises(TransientError, match="cut off"):
        await ask(endpoint)


async def test_a_refusal_gives_its_reason_and_never_the_key(endpoint, server):
    server.script = [error_reply(401, f"Incorrect API key provided: {KEY}")]
    with pytest.raises(
        EndpointError, match=r"401: Incorrect API key provided: \[redacted\].*_API_KEY"
    ) as caught:
        await ask(endpoint)
    assert KEY not in str(caught.value)
    assert type(caught.value) is EndpointError


async def test_chunks_arrive_before_the_reply_ends_and_it_can_be_cancelled(endpoint, server):
    server.script = [Reply([delta(content="first")], ending="hang"), says("again")]
    chunks = []
    with anyio.CancelScope() as scope:
        async for chunk in endpoint.stream(ModelRequest("m", "", [HELLO])):
            chunks.append(chunk)
            scope.cancel()
    assert chunks == [Text("first")]
    assert (await ask(endpoint)).text == "again"


async def test_no_key_reaches_a_log(endpoint, server, caplog):
    caplog.set_level(logging.DEBUG)
    server.script = [says("hi")]
    url = server.url.replace("//", "//me:pass-phrase@") + "?api-key=in-the-query"
    async with aclosing(create_endpoint(server.dialect, base_url=url, api_key="only-given-here")) as other:
        await ask(other)
    assert server.url in caplog.text
    for secret in ("pass-phrase", "in-the-query", "only-given-here"):
        assert secret not in caplog.text + redact(secret)


async def test_thinking_arrives_and_goes_back(endpoint, server):
    thought = [delta(reasoning_content="pon"), delta(reasoning_content="der")]
    server.script = [Reply([*thought, *calls(("a", {})).events]), says("done")]
    reply = await ask(endpoint, thinking="high")
    assert (type(reply.content[0]), reply.content[0].text) == (Thinking, "ponder")
    await ask(endpoint, [HELLO, reply, ToolResult(reply.calls[0].id, ())], thinking="high")
    assert '"ponder"' in json.dumps(server.requests[1])


async def test_each_effort_makes_a_request_of_its_own(endpoint, server):
    for effort in (None, "off", "low", "medium", "high"):
        server.script = [says("hi")]
        await ask(endpoint, thinking=effort, max_output_tokens=40_000)
    # Kimi has no medium.
    assert len({json.dumps(body) for body in server.requests}) == (4 if server.dialect == "kimi" else 5)


async def test_a_history_from_elsewhere_is_accepted(endpoint, server):
    history = [
        UserMessage((Text("summary"),), "summary"),
        UserMessage((Text(" "), Image("image/png", "AA=="))),
    ]
    for call_id in ("functions.read:0", "x" * 90, "call_0", "call_0"):
        parts = (Thinking("hm", "elsewhere", "foreign-seal"), Text("\n"), ToolCall(call_id, "读.a b", "{}"))
        history += [AssistantMessage(parts), ToolResult(call_id, (Text(""),), "failed")]
    history += [HELLO, AssistantMessage((Text("I was say "),), "interrupted"), HELLO]
    history += [AssistantMessage((Thinking("unsigned", "thinking"),)), HELLO]
    server.script = [says("fine")]
    assert (await ask(endpoint, history)).text == "fine"
    assert "foreign-seal" not in json.dumps(server.requests[0])


async def test_a_call_without_its_result_is_refused(endpoint, server):
    server.script = [says("never")]
    with pytest.raises(EndpointError, match="400"):
        await ask(endpoint, [HELLO, AssistantMessage((ToolCall("a", "b", "{}"),)), HELLO])
    assert "tool" in server.refusals.pop()


async def test_a_withheld_reply_says_so(endpoint, server):
    server.script = [says("I", finish="content_filter")]
    assert (await ask(endpoint)).stop_reason == "refusal"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("overloaded_error", TransientError),
        ("context_length_exceeded", ContextOverflow),
        ("insufficient_quota", EndpointError),
        ("invalid_request_error", EndpointError),
    ],
)
async def test_an_error_after_200_is_sorted_by_its_code(endpoint, server, code, expected):
    server.script = [Reply([delta(content="a"), {"error": {"type": code, "message": "Sorry"}}])]
    with pytest.raises(EndpointError, match="middle of its reply: Sorry") as caught:
        await ask(endpoint)
    assert type(caught.value) is expected


@pytest.mark.parametrize("data", ["{not json", "[]", '{"type": 1, "choices": 1}'])
async def test_another_protocol_is_named_as_such(endpoint, server, data):
    server.script = [Reply([f"data: {data}\n\n"])]
    with pytest.raises(EndpointError, match="sent something that is not"):
        await ask(endpoint)
