"""Times what users wait for in Activity, with further keys, and beside a client that moves much."""

from __future__ import annotations

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import TOOLS_PER_SERVER, BenchError, Gateway, Target
from timing import Admin, Figures, checked_load, median_ms

RECORDED_CALLS = 1_000_000
HUGE = 60 << 20


def activity(target: Target, gateway: Gateway, admin: Admin, size: int) -> Figures:
    def page(query: str) -> bytes:
        return admin.send("GET", f"/api/v1/activity?span=month&{query}")

    tools = checked_load(target, "list", gateway.endpoint, tools=size * TOOLS_PER_SERVER)["echo_tools"]
    while sum(step["calls"] for step in json.loads(page(""))["minutes"]) < RECORDED_CALLS:
        checked_load(target, "call", gateway.endpoint, connections=16, tool=",".join(tools))
    # A filter that only the very last call passes makes the search go through all the others.
    admin.call(admin.key, "unknown", {}, b"error")
    return {
        "A page of Activity over a million calls (ms)": median_ms(lambda _: page("")),
        "The same, filtered to one call (ms)": median_ms(lambda _: page("outcome=refused")),
        "Exporting them all (ms)": median_ms(lambda _: admin.send("GET", "/api/v1/activity.csv"), 1),
        "Costs (ms)": median_ms(lambda _: admin.send("GET", "/api/v1/costs"), 5),
    }


def keys(admin: Admin) -> Figures:
    further = [admin.new_key(f"further{number}") for number in range(5)]
    capped = admin.new_key("capped", max_result_chars=20_000)
    lines = "".join(f"line {number} of a long result\n" for number in range(40_000))
    return {
        "A further key's first call (ms)": median_ms(
            lambda number: admin.call(further[number], "s02_bench_echo", {"text": "first"}, b'"first"'), len(further)
        ),
        "A result of 1 MB, cut to 20,000 characters (ms)": median_ms(
            lambda _: admin.call(capped, "s02_bench_echo", {"text": lines}, b"tool_result_read"), 11
        ),
    }


def bystander(target: Target, gateway: Gateway, admin: Admin) -> Figures:
    """A call of plain text is the easiest to read, so one of many short lines is measured too."""
    mover = [*gateway.endpoint[:3], admin.new_key("mover")]
    figures = {}
    for label, flags in (("plain text", {}), ("short lines", {"line": 20})):
        with ThreadPoolExecutor() as pool:
            small = pool.submit(target.load, "call", gateway.endpoint, 4, tool="s00_bench_echo")
            large = target.load("call", mover, 4, tool="s03_bench_echo", bytes=HUGE, **{"max-calls": 2}, **flags)
        if large["errors"] or small.result()["errors"]:
            raise BenchError(large["first_error"] or small.result()["first_error"])
        figures[f"A call of 60 MiB of {label} (ms)"] = large["p50_ms"]
        figures[f"Another key's slowest call beside {label} (ms)"] = small.result()["max_ms"]
    return figures


def connecting(target: Target, gateway: Gateway, admin: Admin) -> Figures:
    home = gateway.server_program.parent
    (home / ".cursor").mkdir()
    env = {"HOME": str(home), "MCP_CONSOLE_TOKEN": admin.token}

    def run(verb: str) -> None:
        command = [target.options.binary, verb, "cursor", "--yes", "--config", "config.toml"]
        subprocess.run(command, cwd=home, env=env, capture_output=True, check=True)

    figures = {"`connect cursor` (ms)": median_ms(lambda _: run("connect"), 1)}
    run("disconnect")
    return figures
