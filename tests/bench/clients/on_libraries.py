"""The least that any client on httpx and pydantic does: it posts a tool's schema until the reply is text."""

import asyncio
import ssl
import sys

sys.modules["httpx._main"] = None  # As in the aily-lex command.

import httpx  # noqa: E402
from pydantic import BaseModel  # noqa: E402


class Lookup(BaseModel):
    key: str


async def main():
    request = {"tools": [Lookup.model_json_schema()], "messages": []}
    async with httpx.AsyncClient(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), trust_env=False) as client:
        while "tool_calls" in (await client.post(f"{sys.argv[1]}/chat/completions", json=request)).text:
            request["messages"].append("x" * 1000)


asyncio.run(main())
