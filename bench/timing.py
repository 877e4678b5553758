"""What the timings of single requests share."""

from __future__ import annotations

import http.client
import json
import statistics
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from adapters import admin_token
from harness import BenchError, Gateway, Target

SECONDS = 2
Figures = dict[str, float]


class Admin:
    """One kept-alive connection with the admin token."""

    def __init__(self, gateway: Gateway) -> None:
        self.url, self.key = gateway.endpoint[1], gateway.endpoint[3]
        self.token = admin_token(self.key)
        self.connection = http.client.HTTPConnection(urlsplit(self.url).netloc)
        self.etag = ""

    def send(self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None) -> bytes:
        text = None if body is None else json.dumps(body)
        self.connection.request(method, path, text, {"Authorization": f"Bearer {self.token}", **(headers or {})})
        response = self.connection.getresponse()
        content, self.etag = response.read(), response.getheader("etag", "")
        if response.status >= 400:
            raise BenchError(f"{path}: {content!r}")
        return content

    def call(self, key: str, tool: str, arguments: dict[str, str], expected: bytes) -> None:
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        reply = self.send("POST", "/mcp", message, {"Authorization": f"Bearer {key}"})
        if expected not in reply:
            raise BenchError(f"{tool}: {reply[:200]!r}")

    def new_key(self, name: str, **rules: object) -> str:
        return str(json.loads(self.send("POST", "/api/v1/keys", {"name": name, **rules}))["key"])


def median_ms(work: Callable[[int], object], times: int = 41) -> float:
    def once(number: int) -> float:
        began = time.perf_counter()
        work(number)
        return (time.perf_counter() - began) * 1000

    return statistics.median(map(once, range(times)))


def checked_load(target: Target, mode: str, endpoint: list[str], **flags: object) -> dict[str, Any]:
    report = target.load(mode, endpoint, SECONDS, **flags)
    if report["errors"]:
        raise BenchError(report["first_error"])
    return report
