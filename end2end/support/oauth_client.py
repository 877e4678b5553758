"""An official Python client that has no key. It calls once for each line on stdin, and prints what came of it."""

import asyncio
import sys
from urllib.parse import parse_qsl, urlsplit

from mcp import ClientSession
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import auth

try:
    import httpx2 as httpx
except ImportError:
    import httpx


class Storage:
    tokens = None
    client = None

    async def get_tokens(self) -> auth.OAuthToken | None:
        return self.tokens

    async def set_tokens(self, tokens: auth.OAuthToken) -> None:
        self.tokens = tokens
        print("token", tokens.refresh_token, flush=True)

    async def get_client_info(self) -> auth.OAuthClientInformationFull | None:
        return self.client

    async def set_client_info(self, client: auth.OAuthClientInformationFull) -> None:
        self.client = client


async def read_line() -> str:
    return (await asyncio.to_thread(sys.stdin.readline)).strip()


async def open_page(url: str) -> None:
    print("open", url, flush=True)


async def wait_for_code() -> object:
    answer = dict(parse_qsl(urlsplit(await read_line()).query))
    if hasattr(auth, "AuthorizationCodeResult"):
        return auth.AuthorizationCodeResult(**answer)
    return answer["code"], answer["state"]


async def main(url: str, redirect: str) -> None:
    metadata = auth.OAuthClientMetadata(client_name="Python client", redirect_uris=[redirect])
    provider = OAuthClientProvider(url, metadata, Storage(), open_page, wait_for_code)
    async with (
        httpx.AsyncClient(auth=provider) as http,
        streamable_http_client(url, http_client=http) as streams,
        ClientSession(streams[0], streams[1]) as session,
    ):
        await session.initialize()
        print("ready", flush=True)
        while text := await read_line():
            result = await session.call_tool("echo", {"text": text})
            print("result", result.content[0].text, flush=True)


asyncio.run(main(*sys.argv[1:]))
