"""Times the console's other paths at 5, 50 and 500 services; see docs/performance.md."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import time
from pathlib import Path

from adapters import KIT, mcp_console
from features import activity, bystander, connecting, keys
from harness import TOOLS_PER_SERVER, Gateway, Target, cpu_seconds, isolate, rss_mib, running, scratch, start
from timing import Admin, Figures, checked_load, median_ms

SIZES = (5, 50, 500)
IDLE_SECONDS = 5


def calls(target: Target, gateway: Gateway, label: str, endpoint: list[str], tool: str) -> Figures:
    before = cpu_seconds(gateway.process.pid)
    report = checked_load(target, "call", endpoint, connections=16, tool=tool)
    cpu_us = (cpu_seconds(gateway.process.pid) - before) * 1e6 / report["calls"]
    return {f"{label}, calls/s": report["calls_per_s"], f"{label}, CPU per call (µs)": cpu_us}


def traffic(target: Target, gateway: Gateway, admin: Admin, size: int) -> Figures:
    listing = checked_load(target, "list", gateway.endpoint, tools=size * TOOLS_PER_SERVER)
    figures = {"`tools/list` (ms)": listing["p50_ms"]}
    figures |= calls(target, gateway, "Spread over all services", gateway.endpoint, ",".join(listing["echo_tools"]))
    figures |= calls(target, gateway, "Modern clients", [*gateway.endpoint, "--modern"], gateway.tool)
    os.environ["MCP_CONSOLE_TOKEN"] = admin.key
    bridge = ["--stdio", str(target.options.binary), "stdio", "--url", admin.url]
    figures["Through the stdio bridge, one call (ms)"] = checked_load(target, "call", bridge, tool=gateway.tool)[
        "p50_ms"
    ]
    return figures


def discovery(admin: Admin) -> Figures:
    def search(number: int) -> None:
        query = f"check that server {number} is reachable"
        admin.call(admin.key, "tool_search_tool_bm25", {"query": query}, b"bench_")

    admin.send("PATCH", "/api/v1/settings", {"discovery": {"enabled": True}})
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    admin.send("POST", "/mcp", listing, {"Authorization": f"Bearer {admin.key}"})
    time.sleep(1)  # no model reads its list and asks sooner
    return {"Discovery, first search (ms)": median_ms(search, 1), "Discovery, later searches (ms)": median_ms(search)}


def saving(gateway: Gateway, admin: Admin, size: int) -> Figures:
    def save(number: int) -> None:
        admin.send("PATCH", "/api/v1/services/s01", {"env": {"ROUND": str(number)}})
        admin.call(admin.key, "s01_bench_echo", {"text": "back"}, b'"back"')

    def sync(_: int) -> None:
        # A save syncs three files: the journal, the configuration and the history.
        for name in "abc":
            with (gateway.server_program.parent / name).open("wb") as file:
                file.write(bytes(size * 200))
                file.flush()
                os.fdatasync(file.fileno())

    before = running(gateway.server_program).keys()
    figures = {
        "Save, until the restarted service answers (ms)": median_ms(save, 11),
        "Of that, disk syncs (ms)": median_ms(sync, 11),
    }
    return figures | {"Other services restarted": len(before - running(gateway.server_program).keys()) - 1}


def panel(gateway: Gateway, admin: Admin) -> Figures:
    figures = {"State poll (ms)": median_ms(lambda _: admin.send("GET", "/api/v1/state"))}
    unchanged = {"If-None-Match": admin.etag}
    figures["State poll, unchanged (ms)"] = median_ms(lambda _: admin.send("GET", "/api/v1/state", None, unchanged))
    page = admin.send("GET", "/plugins").decode()
    style, wasm = (re.findall(rf'href="([^"]+\.{ending})"', page)[0] for ending in ("css", "wasm"))
    sent = [
        len(admin.send("GET", path, None, {"Accept-Encoding": "br, gzip"})) / 1000 for path in ("/plugins", style, wasm)
    ]
    figures |= {"Panel before any wasm (kB)": sent[0] + sent[1], "Wasm (kB)": sent[2]}
    script = ["node", str(KIT.parent / "end2end/bench/panel.ts"), admin.url.removesuffix("/mcp")]
    signed_in = os.environ | {"MCP_CONSOLE_TOKEN": admin.token}
    figures |= json.loads(subprocess.run(script, env=signed_in, stdout=subprocess.PIPE, check=True).stdout)
    time.sleep(3)  # until what follows a save is over
    before = cpu_seconds(gateway.process.pid)
    time.sleep(IDLE_SECONDS)
    return figures | {"Idle (% of a core)": (cpu_seconds(gateway.process.pid) - before) * 100 / IDLE_SECONDS}


def importing(target: Target, services: int) -> Figures:
    folder = target.build / f"import-{services}"
    folder.mkdir()
    entries = {
        f"s{n}": {"command": "npx", "args": ["-y", f"server-{n}"], "env": {"KEY": f"k{n}"}} for n in range(services)
    }
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": entries}))

    def command(*args: str) -> float:
        return median_ms(
            lambda _: subprocess.run([target.options.binary, *args], cwd=folder, capture_output=True, check=True), 1
        )

    return {
        "`import` of twice as many services (ms)": command("import", "mcp.json"),
        "`check` of those (ms)": command("check"),
    }


def measure(target: Target, size: int) -> Figures:
    with start(target, size) as gateway:
        admin = Admin(gateway)
        figures = {
            "Start until all are listed (ms)": gateway.startup_s * 1000,
            "Memory then (MiB)": rss_mib(gateway.process.pid),
        }
        figures |= traffic(target, gateway, admin, size) | activity(target, gateway, admin, size)
        figures |= keys(admin) | bystander(target, gateway, admin) | connecting(target, gateway, admin)
        figures |= discovery(admin) | saving(gateway, admin, size)
        return figures | panel(gateway, admin) | importing(target, 2 * size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--binary", "--programs"):
        parser.add_argument(flag, type=lambda text: Path(text).absolute(), required=True)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    options = parser.parse_args(namespace=argparse.Namespace(peers=None))
    isolate()
    with scratch(options.programs) as build:
        columns = [measure(Target("mcp-console", mcp_console, options, build), size) for size in options.sizes]
    print("| Services |", " | ".join(map(str, options.sizes)), "|\n|---" + "|---" * len(columns) + "|")
    for label in columns[0]:
        cells = (
            f"{column[label]:,.0f}"
            if column[label] >= 100
            else f"{column[label]:.2g}"
            if column[label] < 10
            else f"{column[label]:.0f}"
            for column in columns
        )
        print("|", label, "|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
