"""Calls the reference servers through the console with the official Python client, and prints what came back."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def main(way: str, mode: str, url: str, binary: str) -> None:
    key = os.environ["MCP_CONSOLE_TOKEN"]
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}) as http:
        bridge = StdioServerParameters(command=binary, args=["stdio", "--url", url], env={"MCP_CONSOLE_TOKEN": key})
        async with Client(
            bridge if way == "stdio" else streamable_http_client(url, http_client=http), mode=mode
        ) as client:
            resource = (await client.list_resources()).resources[0]
            results = [
                await client.list_tools(),
                await client.call_tool("get-sum", {"a": 2, "b": 3}),
                await client.call_tool("get_current_time", {"timezone": "Asia/Tokyo"}),
                await client.get_prompt("simple-prompt"),
                await client.read_resource(resource.uri),
            ]
            print(json.dumps([client.protocol_version, *(result.model_dump(mode="json") for result in results)]))


asyncio.run(main(*sys.argv[1:]))
