"""What a server attaches to a reply goes back to that server, and to no other."""

import json
from pathlib import Path

import pytest

from host_agent import AilyLexAgent, SimulatorHost, Skill
from host_agent.conversations import SavedConversation
from host_agent.core.history import with_changed_prefix
from host_agent.core.messages import AssistantMessage, Text, Thinking, ToolCall, ToolResult
from host_agent.endpoints.providers import PROVIDERS
from tests.host_agent.endpoints.asking import HELLO, ask, connect
from tests.host_agent.endpoints.mocks.chat import SIGNATURE
from tests.host_agent.model_server import ModelServer, Reply, calls, delta, says

pytestmark = pytest.mark.anyio

TEXT = {"type": "reasoning.text", "format": "unknown", "index": 0}
ENCRYPTED = [{"type": "reasoning.encrypted", "data": data, "index": 0} for data in ("QQ==", "Qg==")]
PIECES = [TEXT | {"text": "Pin "}, TEXT | {"text": "9"}, TEXT | {"signature": "signed:Pin 9"}, *ENCRYPTED]
DETAILS = [TEXT | {"text": "Pin 9", "signature": "signed:Pin 9"}, *ENCRYPTED]
THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": "Pin 9"}]}
# By provider: what the server sends before its calls, and the field that must come back.
CASES = {
    "kimi": ([delta(reasoning_content="Pin 9")], "reasoning_content", "Pin 9"),
    "openrouter": ([delta(reasoning_details=[each]) for each in PIECES], "reasoning_details", DETAILS),
    "openai": ([delta(content=[THOUGHT])], "content", [THOUGHT | {"closed": True}]),
    "gemini": ([delta(extra_content=SIGNATURE)], "extra_content", SIGNATURE),
}


def thinks_and_calls(provider):
    return Reply([*CASES[provider][0], *calls(("a", {}), ("b", {})).events])


def answered(reply):
    return [HELLO, reply, *(ToolResult(call.id, (Text("ok"),)) for call in reply.calls)]


@pytest.mark.parametrize("provider", CASES)
async def test_it_goes_back_after_a_resume_with_another_prompt_and_a_summary(server, workspace, provider):
    async def run(saved, prompt, **options):
        async with connect(server, provider) as endpoint:
            options |= {"messages": saved.messages, "save": saved.save, "endpoint": endpoint}
            async with AilyLexAgent(host=SimulatorHost(workspace), model="m", **options) as agent:
                agent.register_skills([Skill("skill", "d", prompt[:3])])
                events = [event async for event in agent.chat(prompt)]
        assert events[-1].reason == "completed"
        return events

    server.script = [thinks_and_calls(provider), Reply(says("done").events, usage=(0, 0, 0))]
    server.script[0].usage = (0, 0, 0)
    with SavedConversation(workspace) as saved:
        await run(saved, "long " * 6000)
    server.script = [says("summary"), says("again")]
    with SavedConversation(workspace, "latest") as saved:
        events = await run(saved, "next", context_tokens=10_000)
    assert "compaction" in [event.type for event in events]
    _, name, value = CASES[provider]
    for request in (server.requests[1], server.requests[-1]):
        (reply,) = (each for each in request["messages"] if "tool_calls" in each)
        assert reply[name] == value
        signatures = [call.get("extra_content") for call in reply["tool_calls"]]
        assert signatures == [SIGNATURE if provider == "gemini" else None, None]


@pytest.mark.parametrize("provider", CASES)
async def test_it_goes_to_no_other_server(server, provider):
    server.script = [thinks_and_calls(provider)]
    async with connect(server, provider) as endpoint:
        reply = await ask(endpoint)
    with ModelServer() as other:
        other.script = [says("hi")]
        async with connect(other, provider) as endpoint:
            assert (await ask(endpoint, answered(reply))).text == "hi"
    sent = json.dumps(other.requests)
    assert [each for each in ("Pin 9", "QQ==", "c2lnbmVk") if each in sent] == []


@pytest.mark.parametrize(
    ("first", "then", "is_sent"),
    [("google/g", "google/g", True), ("google/g", "x/y", False), ("a/claude-x", "a/claude-x", False)],
)
async def test_a_signature_is_left_out_where_it_would_be_refused(server, first, then, is_sent):
    server.script = [thinks_and_calls("openrouter"), says("hi")]
    async with connect(server, "openrouter") as endpoint:
        reply = with_changed_prefix(await ask(endpoint, model=first))
        await ask(endpoint, answered(reply), model=then)
    assert ("reasoning_details" in server.requests[1]["messages"][1]) == is_sent


@pytest.mark.parametrize(("provider", "expected"), [("kimi", "hm"), ("openai", None)])
async def test_thinking_of_an_unknown_author_goes_only_where_it_is_demanded(server, provider, expected):
    reply = AssistantMessage((Thinking("hm", "reasoning_content"), ToolCall("c", "a", "{}")))
    server.script = [says("hi")]
    async with connect(server, provider) as endpoint:
        await ask(endpoint, answered(with_changed_prefix(reply)))
    assert server.requests[0]["messages"][1].get("reasoning_content") == expected


@pytest.mark.parametrize("provider", [each.name for each in PROVIDERS])
async def test_a_conversation_saved_with_no_authors_resumes_with_any_provider(server, workspace, provider):
    with SavedConversation(workspace) as new:
        new.path.write_bytes((Path(__file__).parents[1] / "conversation_v1.jsonl").read_bytes())
    server.script = [says("resumed")]
    with SavedConversation(workspace, "latest") as saved:
        host = SimulatorHost(workspace)
        async with (
            connect(server, provider) as endpoint,
            AilyLexAgent(host=host, endpoint=endpoint, model="m", messages=saved.messages) as agent,
        ):
            events = [event async for event in agent.chat("Go on.")]
    assert events[-1].reason == "completed"
    assert "灯.ino" in json.dumps(server.requests[0], ensure_ascii=False)


async def test_each_message_of_a_response_keeps_its_phase(server):
    wanted = [("Looking.", "commentary"), ("Done.", "final_answer")]
    events = []
    for text, phase in wanted:
        events.append({"type": "response.output_text.delta", "delta": text})
        events.append({"type": "response.output_item.done", "item": {"type": "message", "phase": phase}})
    events.append({"type": "response.completed"})
    server.script = [Reply([f"data: {json.dumps(event)}\n\n" for event in events]), says("hi")]
    async with connect(server, "openai-responses") as endpoint:
        await ask(endpoint, [HELLO, with_changed_prefix(await ask(endpoint)), HELLO])
    assert [
        (each["content"][0]["text"], each["phase"]) for each in server.requests[1]["input"][1:3]
    ] == wanted
