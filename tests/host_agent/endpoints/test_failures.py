"""Which failures are worth another try, and which mean that the prompt is too long."""

import json
import ssl
import time
from contextlib import aclosing
from email.utils import formatdate

import httpx
import pytest

from host_agent import EndpointError, create_endpoint
from host_agent.core.errors import ContextOverflow, TransientError
from tests.host_agent.endpoints.asking import ask
from tests.host_agent.model_server import Reply, error_reply, says

pytestmark = pytest.mark.anyio


def gemini_error(status, message):
    return Reply(status=status, body=json.dumps([{"error": {"code": status, "message": message}}]))


async def failure_of(url, **options):
    async with aclosing(create_endpoint(base_url=url, **options)) as endpoint:
        with pytest.raises(EndpointError) as caught:
            await ask(endpoint)
    return caught.value


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        *((error_reply(status, "Later"), TransientError) for status in (408, 429, 500, 502, 503, 529)),
        *((error_reply(status, "No"), EndpointError) for status in (400, 402, 403, 404, 501)),
        (error_reply(429, "Check your plan", code="insufficient_quota"), EndpointError),
        (error_reply(429, "余额不足或无可用资源包"), EndpointError),
        (
            error_reply(
                429, "Allocated quota exceeded, please increase your quota limit.", code="insufficient_quota"
            ),
            TransientError,
        ),
        (error_reply(429, "Free allocated quota exceeded.", code="insufficient_quota"), EndpointError),
        (error_reply(429, "Your account is suspended", type="exceeded_current_quota_error"), EndpointError),
        (Reply(status=503, body="[]"), TransientError),
    ],
)
async def test_only_what_may_pass_is_transient(server, reply, expected):
    server.script = [reply]
    assert type(await failure_of(server.url)) is expected


async def test_a_server_that_has_answered_before_is_worth_another_try(server, mocker):
    server.script = [says("hi")]
    async with aclosing(create_endpoint(base_url=server.url)) as endpoint:
        await ask(endpoint)
        for error in (httpx.ConnectError("The network is down"), ssl.SSLError("Bad record")):
            mocker.patch("httpx.AsyncClient.send", side_effect=error)
            with pytest.raises(TransientError):
                await ask(endpoint)


async def test_a_refused_connection_fails_at_once(dead_url):
    assert type(await failure_of(dead_url)) is EndpointError


@pytest.mark.parametrize(
    ("headers", "wait_s"),
    [
        ({}, None),
        ({"Retry-After": "3"}, 3),
        ({"Retry-After": "3", "retry-after-ms": "2500"}, 2.5),
        ({"Retry-After": "-1"}, 0),
        ({"Retry-After": "nan"}, None),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": formatdate(0, usegmt=True)}, 0),
        ({"Retry-After": formatdate(time.time() + 1e6, usegmt=True)}, pytest.approx(1e6, rel=0.1)),
    ],
    ids=range(8),
)
async def test_retry_after_is_read_in_each_form(server, headers, wait_s):
    server.script = [error_reply(429, "Slow down", headers)]
    assert (await failure_of(server.url)).retry_after_s == wait_s


@pytest.mark.parametrize(
    ("reply", "context_tokens"),
    [
        (error_reply(400, "This model's maximum context length is 65536 tokens. You sent 70000"), 65536),
        (error_reply(400, "Input tokens exceed the configured limit of 272000 tokens."), 272000),
        (
            error_reply(429, "Request too large for gpt on tokens per min: Limit 30000, Requested 40000"),
            30000,
        ),
        (error_reply(400, "prompt is too long: 208310 tokens > 200000 maximum"), 200000),
        (error_reply(400, "input length and `max_tokens` exceed context limit: 190 + 32 > 200"), 200),
        (error_reply(400, "Range of input length should be [1, 30720]"), 30720),
        (error_reply(400, "Your request exceeded model token limit: 262144 (requested: 265424)"), 262144),
        (error_reply(400, "Prompt 超长", code="1261"), None),
        (error_reply(400, "invalid params, context window exceeds limit"), None),
        (error_reply(400, "prompt too long; exceeded max context length by 918 tokens"), None),
        (error_reply(400, "The model is loaded with context length of only 7866 tokens"), 7866),
        (error_reply(400, "tokens to keep from the initial prompt is greater than the context length"), None),
        (
            error_reply(400, "Provider returned error", metadata={"raw": "prompt is too long: 9 tokens > 8"}),
            8,
        ),
        (gemini_error(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."), 8),
        (error_reply(400, "Too much", code="context_length_exceeded"), None),
        (Reply(status=400, body='{"error": "the input length exceeds the context length"}'), None),
        (Reply(status=413, body="<html>"), None),
    ],
)
async def test_each_service_has_its_overflow_known(server, reply, context_tokens):
    server.script = [reply]
    error = await failure_of(server.url)
    assert (type(error), error.context_tokens) == (ContextOverflow, context_tokens)


@pytest.mark.parametrize(
    ("reply", "wait_s"),
    [
        (gemini_error(429, "Quota exceeded for metric: requests, limit: 5\nPlease retry in 41.5s."), 41.5),
        (error_reply(429, "See model-studio/error-code#token-limit", code="insufficient_quota"), 20),
    ],
)
async def test_a_limit_per_minute_is_waited_out(server, reply, wait_s):
    server.script = [reply]
    error = await failure_of(server.url)
    assert (error.retry_after_s, "balance" in str(error), "{" in str(error)) == (wait_s, False, False)


async def test_a_short_key_is_hidden_without_garbling_words(server):
    server.script = [error_reply(401, "Invalid key: val")]
    assert "Invalid key: [redacted]" in str(await failure_of(server.url, api_key="val"))
