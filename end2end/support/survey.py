"""Prints what the official Python client, 1.x or 2.x, gets from one server.

The argument is a job as JSON. With `wait_for`, it surveys again in the same session once that file exists.
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import mcp
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

Job = dict[str, Any]


@asynccontextmanager
async def connected(job: Job) -> AsyncIterator[tuple[Any, Any, str | None]]:
    """Yields the client, the server's capabilities and its instructions."""
    async with create_mcp_http_client({"Authorization": f"Bearer {job.get('key')}"}) as http:
        if "url" in job:
            transport = streamable_http_client(job["url"], http_client=http)
        else:
            transport = stdio_client(mcp.StdioServerParameters(command=job["command"], args=job["args"]))
        if hasattr(mcp, "Client"):
            async with mcp.Client(transport) as client:
                yield client, client.server_capabilities, client.instructions
        else:
            async with transport as streams, mcp.ClientSession(*streams[:2]) as session:
                greeting = await session.initialize()
                yield session, greeting.capabilities, greeting.instructions


def plain(model: Any) -> Any:  # noqa: ANN401 (the two versions share no types)
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def main(job: Job) -> None:
    async with connected(job) as (client, offers, instructions):

        async def survey() -> None:
            found = {"instructions": instructions, "tools": plain(await client.list_tools())["tools"]}
            found["prompts"] = plain(await client.list_prompts())["prompts"] if offers.prompts else []
            found["resources"] = plain(await client.list_resources())["resources"] if offers.resources else []
            found["results"] = [plain(await client.call_tool(*call)) for call in job["calls"]]
            found["results"] += [plain(await client.read_resource(uri)) for uri in job["reads"]]
            print(json.dumps(found), flush=True)

        await survey()
        if "wait_for" in job:
            while not Path(job["wait_for"]).exists():
                await asyncio.sleep(0.1)
            await survey()


asyncio.run(main(json.loads(sys.argv[1])))
