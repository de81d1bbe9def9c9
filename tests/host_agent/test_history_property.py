"""After any mix of cancels, errors and compaction, every provider accepts the history."""

import json
import random
from collections import Counter
from contextlib import aclosing
from importlib import import_module

import anyio
import pytest

from host_agent import AilyLexAgent, Annotations, Arguments, SimulatorHost, Tool, ToolError
from host_agent.core.endpoint import ModelRequest
from host_agent.core.history import without_thinking
from host_agent.core.messages import Image, Text, UserMessage
from host_agent.endpoints.providers import PROVIDERS
from host_agent.endpoints.scripted import history_problem
from tests.host_agent.endpoints.asking import connect
from tests.host_agent.model_server import Reply, calls, delta, error_reply, refusal_of, says

pytestmark = pytest.mark.anyio
SEEDS = 30
TURNS = 12
CONTEXT_TOKENS = 3000
OPTIONS = {
    "model": "m",
    "first_retry_s": 0,
    "max_retries": 1,
    "max_steps": 4,
    "context_tokens": CONTEXT_TOKENS,
}
# A deeper subagent's calls give no events, so the test could not tell when to cancel one that waits.
OPTIONS["max_subagent_depth"] = 1


async def look(arguments, context):
    await context.progress("looking")
    return (Text("字" * 300), Image("image/png", "AA=="))


async def change(arguments, context):
    await context.progress("changing")
    return ""


async def wait(arguments, context):
    await context.progress("waiting")
    await anyio.sleep_forever()


async def fail(arguments, context):
    raise ToolError("No.")


async def delegate(arguments, context):
    return await context.delegate("Help.")


TOOLS = [Tool(run.__name__, "", Arguments, run) for run in (change, fail, delegate)]
TOOLS += [
    Tool(run.__name__, "", Arguments, run, annotations=Annotations(read_only=True)) for run in (look, wait)
]


def random_reply(rng, body):
    thought = [delta(reasoning_content=rng.choice(["", "hm"]))] * (rng.random() < 0.7)
    text = [delta(content=rng.choice(["", " \n", "Well. ", "word " * 200]))]
    names = rng.choices([*(tool.name for tool in TOOLS), "no.such"], k=rng.randint(1, 3))
    made = calls(*((name, rng.choice(["", "{}", "{}", '{"half'])) for name in names)).events[:-1]
    odd = ["length", "content_filter"] + ["pause_turn", "schema_enforcement_failed"] * ("system" in body)
    replies = [
        (6, Reply([*thought, *says("Done.").events])),
        (8 * ("tools" in body), Reply([*thought, *text, *made, delta("tool_calls")])),
        (2, Reply([*thought, *text, *rng.choice([[], made]), delta(rng.choice([*odd, "stop"]))])),
        (1, Reply([*thought, *text, *made], ending="cut")),
        (1, Reply([*text, {"error": {"type": "overloaded_error", "message": "Busy"}}])),
        (1, error_reply(rng.choice([400, 429, 529]), "No")),
        (1, error_reply(400, f"prompt is too long: 9999 tokens > {CONTEXT_TOKENS} maximum")),
    ]
    weights, choices = zip(*replies, strict=True)
    [reply] = rng.choices(choices, weights)
    reply.usage = (len(json.dumps(body)) // 4, 7, 0)
    return reply


async def disturb(agent, rng, seen):
    """One turn, which may be stopped in any way at any event."""
    turn = agent.compact() if rng.random() < 0.15 else agent.chat(f"Task {rng.random()}")
    async with aclosing(turn):
        async for event in turn:
            seen[getattr(event, "cause", None) or getattr(event, "status", None) or event.type] += 1
            is_stuck = event.type == "tool_call_progress" and event.message.startswith("wait")
            action = rng.choices(["break", "cancel", "cancel_tool", None], [1, 1, 4, 0 if is_stuck else 40])[
                0
            ]
            seen[action] += 1
            if action == "break":
                break
            if action == "cancel":
                agent.cancel()
            elif action and hasattr(event, "call_id"):
                agent.cancel_tool(event.call_id)


def check_with_every_provider(messages):
    """As a resumed conversation goes to another model, which is given none of the thinking."""
    history = [without_thinking(each) if each.role == "assistant" else each for each in messages]
    history.append(UserMessage((Text("Go on."),)))
    assert history_problem(history) is None
    for provider in PROVIDERS:
        writer = import_module(f"host_agent.endpoints.{provider.wire}").WIRE.writer
        written = writer(provider, ModelRequest("m", "", history))
        for message in history:
            written.add(message)
        assert refusal_of(json.loads(written.body()), provider.name) is None, provider.name


class BareHost(SimulatorHost):
    """The usual prompt names the workspace, which would change each request from run to run."""

    prompt = ""


async def converse(server, workspace, provider, seed, seen):
    rng, messages, tries = random.Random(seed), [], Counter()

    def answer(body):
        # Seeded by the request, since a cancelled one may or may not have reached the server.
        tries[text := json.dumps(body)] += 1
        return random_reply(random.Random(f"{seed} {tries[text]} {text}"), body)

    server.script = [answer] * 2000
    # The conversation is resumed half way, perhaps with another provider.
    for name in (provider, rng.choice([provider, rng.choice(PROVIDERS).name])):
        async with (
            connect(server, name) as endpoint,
            AilyLexAgent(host=BareHost(workspace), endpoint=endpoint, messages=messages, **OPTIONS) as agent,
        ):
            agent.register_tools(TOOLS)
            for _ in range(TURNS // 2):
                with anyio.fail_after(30):
                    await disturb(agent, rng, seen)
                assert server.refusals == [], seed
                check_with_every_provider(messages := agent.messages)


async def test_the_history_stays_valid(server, workspace):
    seen = Counter()
    # Only Anthropic checks thinking against the earlier messages, so it gets the most conversations.
    names = [provider.name for provider in PROVIDERS] + ["anthropic"] * 4
    for seed in range(SEEDS):
        await converse(server, workspace, names[seed % len(names)], seed, seen)
    compactions = {"automatic", "overflow", "requested"}
    assert compactions | {"break", "cancel", "cancel_tool", "interrupted", "never_started", "error"} <= set(
        seen
    )
