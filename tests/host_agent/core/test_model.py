"""Retries, the system prompt and tracing."""

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from host_agent import Skill, get_all_base_tools
from tests.host_agent.core.turns import of_type, results, turn, uses
from tests.host_agent.model_server import Reply, calls, delta, error_reply, says

pytestmark = pytest.mark.anyio


async def test_a_busy_service_and_a_cut_reply_are_tried_again_with_growing_waits(make_agent, server):
    server.script = [error_reply(503, "busy"), Reply([delta(content="Hal")], ending="cut"), says("Whole")]
    agent = make_agent(first_retry_s=0.001)
    events = await turn(agent)
    first, second = (each.retry_in_s for each in of_type(events, "error"))
    assert 0 < first < second
    assert (events[-1].reason, [each.text for each in agent.messages[1:]]) == ("completed", ["Whole"])


@pytest.mark.parametrize(("status", "requests"), [(503, 3), (401, 1)])
async def test_retries_end_and_only_what_may_pass_is_retried(make_agent, server, status, requests):
    server.script = [error_reply(status, "no")] * 3
    assert (await turn(make_agent(max_retries=2)))[-1].reason == "error"
    assert len(server.requests) == requests


async def test_the_prompt_has_three_stages_and_a_long_skill_loads_on_demand(make_agent, server):
    server.script = [calls(("load_skill", {"name": "long"})), says("ok")]
    agent = make_agent()
    agent.register_tools(get_all_base_tools())
    agent.register_skills([Skill("low", "d", "a</skill>b"), Skill("long", "when", "z" * 5000, priority=5)])
    await turn(agent)
    prompt = server.requests[0]["messages"][0]["content"]
    marks = ["The workspace", '<skill name="long" load="on demand">\nwhen\n', '"low">', "<toolInstructions>"]
    assert sorted(marks, key=prompt.index) == marks
    assert (prompt.count("</skill>"), "zz" in prompt) == (2, False)
    assert results(agent)[0].text == "z" * 5000


async def test_thinking_goes_back_after_the_prompt_has_changed(make_agent, server):
    server.script = [Reply([delta(reasoning_content="hm"), *says("a").events]), says("b"), says("c")]
    agent = make_agent()
    await turn(agent)
    await turn(agent)
    agent.register_skills([Skill("new", "d", "b")])
    await turn(agent)
    assert ["reasoning_content" in each["messages"][2] for each in server.requests[1:]] == [True, True]


@pytest.fixture
def exporter(mocker):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    mocker.patch.object(trace, "get_tracer_provider", return_value=provider)
    return exporter


async def test_spans_nest_under_the_turn(make_agent, server, exporter):
    server.script = [uses("fail"), says("ok")]
    await turn(make_agent())
    chat, tool, _, whole = exporter.get_finished_spans()
    assert [each.name for each in (chat, tool, whole)] == [
        "chat m",
        "execute_tool fail",
        "invoke_agent aily-lex",
    ]
    assert chat.parent.span_id == tool.parent.span_id == whole.context.span_id
    assert (chat.attributes["gen_ai.usage.input_tokens"], tool.status.is_ok) == (11, False)


async def test_a_span_has_the_kind_of_a_failure_and_not_its_words(make_agent, server, exporter):
    server.script = [error_reply(400, "Bad text: a private matter")]
    await turn(make_agent())
    chat, _ = exporter.get_finished_spans()
    assert "private" not in chat.to_json()
    assert (chat.attributes["error.type"], chat.status.is_ok) == ("EndpointError", False)
