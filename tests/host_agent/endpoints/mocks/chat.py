"""Chat Completions, as each service that speaks it checks and answers it."""

import json

from tests.host_agent.endpoints.mocks.script import NAME

PATH = "/v1/chat/completions"
_FIELDS = {"model", "messages", "tools", "stream", "stream_options"}
_FIELDS |= {"max_tokens", "max_completion_tokens", "reasoning_effort"}
_OWN_FIELDS = {name: {"thinking"} for name in ("deepseek", "kimi", "glm")}
_OWN_FIELDS |= {"qwen": {"enable_thinking", "thinking_budget"}, "openrouter": {"reasoning"}}
SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
_NOT_GEMINIS = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def events(reply, body, dialect):
    yield from _as_gemini(reply.events) if dialect == "gemini" else reply.events
    if reply.ending == "done":
        if body.get("stream_options", {}).get("include_usage"):
            prompt, output, cached = reply.usage
            usage = {"prompt_tokens": prompt, "completion_tokens": output}
            if dialect == "deepseek":
                usage["prompt_cache_hit_tokens"] = cached
            elif dialect == "kimi":
                usage["cached_tokens"] = cached
            else:
                usage["prompt_tokens_details"] = {"cached_tokens": cached}
            in_choice = {"choices": [{"index": 0, "delta": {}, "usage": usage}]}
            yield in_choice if dialect == "kimi" else {"choices": [], "usage": usage}
        yield "data: [DONE]\n\n"


def _as_gemini(script):
    """No call has an index, and only the first is signed."""
    signature = {"extra_content": SIGNATURE}
    for event in json.loads(json.dumps(script)):
        for choice in event.get("choices", ()):
            for call in choice["delta"].get("tool_calls", ()):
                del call["index"]
                call |= signature
                signature = {}
        yield event


def refusal_of(body, dialect):
    if unknown := set(body) - _FIELDS - _OWN_FIELDS.get(dialect, set()):
        return f"Unrecognized request argument: {unknown}"
    if not body["model"] or body["stream"] is not True or body.get("tools") == []:
        return "A model and streaming are required, and tools may not be empty"
    if dialect == "openai" and "max_tokens" in body:
        return "Unsupported parameter: max_tokens"
    if any(tool["function"]["parameters"]["type"] != "object" for tool in body.get("tools", ())):
        return "A tool's parameters must be an object"
    if body["model"] == "deepseek-v4-pro" and any(
        not isinstance(each["content"], str) for each in body["messages"]
    ):
        return "unknown variant `image_url`, expected `text`"
    if dialect == "deepseek" and body.get("reasoning_effort") == "none":
        return "unknown variant `none`"
    return refusal_of_messages(body, dialect)


def refusal_of_messages(body, dialect):
    if body["messages"][-1]["role"] not in ("user", "tool"):
        return "The last message must be the user's or a tool's"
    waiting = []
    for position, message in enumerate(body["messages"]):
        role = message["role"]
        if role == "system" and position:
            return "System message must be at the beginning"
        if role == "tool":
            if not waiting or waiting.pop(0) != message["tool_call_id"]:
                return "A tool message must answer a preceding tool call"
            if not isinstance(message["content"], str):
                return "A tool message holds only text"
        elif waiting:
            return "An assistant message with tool_calls must be followed by tool messages"
        elif role == "assistant":
            if refusal := _refusal_of_reply(message, dialect):
                return refusal
            waiting = [call["id"] for call in message.get("tool_calls", ())]
    return "A tool call has no result" if waiting else None


def _refusal_of_reply(message, dialect):
    made = message.get("tool_calls", ())
    if not message["content"] and not made:
        return "An assistant message needs content or tool_calls"
    if dialect in ("deepseek", "aily") and "reasoning_content" not in message:
        return "The reasoning_content in the thinking mode must be passed back to the API"
    if dialect == "kimi" and made and not message.get("reasoning_content"):
        return "thinking is enabled but reasoning_content is missing in assistant tool call message"
    if dialect == "gemini" and made and made[0].get("extra_content") not in (SIGNATURE, _NOT_GEMINIS):
        return "Function call is missing a thought_signature in functionCall parts"
    if dialect != "gemini" and any("extra_content" in call for call in made):
        return "Extra inputs are not permitted: extra_content"
    for detail in message.get("reasoning_details", ()):
        if detail["type"] == "reasoning.text" and detail.get("signature") != f"signed:{detail.get('text')}":
            return "Invalid `signature` in `thinking` block"
    if len({call["id"] for call in made if call["id"] and call["function"]["name"]}) != len(made):
        return "Each tool call needs a name and an id of its own"
    if any(len(call["id"]) > 40 or not NAME.fullmatch(call["function"]["name"]) for call in made):
        return "A call's id is too long, or its name does not match the pattern"
    try:
        parsed = [json.loads(call["function"]["arguments"]) for call in made]
    except ValueError:
        return "Failed to parse tool call arguments as JSON"
    return None if all(isinstance(each, dict) for each in parsed) else "Arguments must be an object"
