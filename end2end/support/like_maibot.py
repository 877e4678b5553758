"""A client that behaves as MaiBot does: it connects again, and lists again, only when its entries change.

After each attempt it prints a line of JSON with the tools that it now has. It makes each of `CALLS` that it can.
"""

import asyncio
import json
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import httpx
import tomlkit
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

CALLS = {"echo": {"text": "hello"}, "add_numbers": {"a": 1234, "b": 5678}}


def enabled_entries() -> list[dict]:
    document = tomlkit.parse(Path(sys.argv[1]).read_text(encoding="utf-8")).unwrap()
    return [entry for entry in document["mcp"].get("servers", []) if entry.get("enabled", True)]


async def open_streams(stack: AsyncExitStack, entry: dict) -> tuple:
    if entry.get("transport", "stdio") == "stdio":
        program = StdioServerParameters(command=entry["command"], args=entry.get("args", []))
        return await stack.enter_async_context(stdio_client(program))
    headers = entry["headers"] | {"Authorization": f"Bearer {entry['authorization']['bearer_token']}"}
    http = await stack.enter_async_context(httpx.AsyncClient(headers=headers, timeout=30))
    return (await stack.enter_async_context(streamable_http_client(entry["url"], http_client=http)))[:2]


async def stay_connected(entries: list[dict]) -> None:
    async with AsyncExitStack() as stack:
        tools = []
        for entry in entries:
            session = await stack.enter_async_context(ClientSession(*await open_streams(stack, entry)))
            await session.initialize()
            names = [tool.name for tool in (await session.list_tools()).tools]
            for name in CALLS.keys() & names:
                assert not (await session.call_tool(name, CALLS[name])).isError
            tools += names
        print(json.dumps(tools), flush=True)
        await asyncio.Event().wait()


async def main() -> None:
    entries = None
    connection = asyncio.create_task(asyncio.sleep(0))
    while True:
        now = enabled_entries()
        if now != entries:
            entries = now
            connection.cancel()
            await asyncio.gather(connection, return_exceptions=True)
            connection = asyncio.create_task(stay_connected(entries))
        await asyncio.sleep(0.1)


asyncio.run(main())
