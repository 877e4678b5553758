"""Measures MCP gateways side by side on the same work; see docs/performance.md."""

from __future__ import annotations

import argparse
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from adapters import PEER_REMOTES, PEERS, Adapter, mcp_console, without_record
from harness import (
    TOOLS_PER_SERVER,
    BenchError,
    Gateway,
    Target,
    cpu_seconds,
    isolate,
    rss_mib,
    running,
    scratch,
    start,
)
from remotes import KINDS, remote_service
from report import print_report

SERVERS = 50
LIFECYCLE_SERVERS = 5
LARGE = 256 * 1024
ORPHAN_WAIT_S = 3
FLOOR = "stdio-floor"


# Load groups: mode, client flags, and {metric: field of the client's report}.
LOADS: dict[str, tuple[str, dict[str, int], dict[str, str]]] = {
    "list": ("list", {"tools": SERVERS * TOOLS_PER_SERVER}, {"list_p50_ms": "p50_ms"}),
    "latency": ("call", {"connections": 1}, {"c1_p50_ms": "p50_ms", "c1_p99_ms": "p99_ms"}),
    "throughput": (
        "call",
        {"connections": 16},
        {"c16_calls_per_s": "calls_per_s", "c16_cpu_us_per_call": "cpu_us"},
    ),
    "large": ("call", {"connections": 1, "bytes": LARGE}, {"large_c1_calls_per_s": "calls_per_s"}),
    "large4": ("call", {"connections": 4, "bytes": LARGE}, {"large_c4_calls_per_s": "calls_per_s"}),
}
REMOTE_LOADS = {
    kind: ("call", {"connections": 16}, {f"{kind}_calls_per_s": "calls_per_s", f"{kind}_cpu_us_per_call": "cpu_us"})
    for kind in KINDS
}
GROUPS = ["startup", *LOADS, *REMOTE_LOADS, "orphans", "recovery"]

# The other peers are several times slower, and would only make a run longer.
USUAL_TARGETS = ["mcp-console", "baseline", "no-record", "mcp-proxy", FLOOR]


def measure_load(target: Target, group: str, gateway: Gateway | None) -> None:
    mode, flags, metrics = (LOADS | REMOTE_LOADS)[group]
    if gateway:
        endpoint = ["--tool", gateway.tool, *gateway.endpoint]
    else:
        server = str(target.build / "echo_server")
        endpoint = ["--stdio", server, "--tools", str(flags.get("tools", 1))]
    warmup = target.load(mode, endpoint, target.options.warmup, **flags)
    cpu_before = cpu_seconds(gateway.process.pid) if gateway else 0.0
    report = target.load(mode, endpoint, target.options.seconds, **flags)
    if gateway and report["calls"]:
        report["cpu_us"] = (cpu_seconds(gateway.process.pid) - cpu_before) * 1e6 / report["calls"]
    for run in (warmup, report):
        if run["errors"]:
            target.errors += run["errors"]
            target.notes.setdefault(group, run["first_error"])
    for metric, key in metrics.items():
        if not report["calls"]:
            target.record(metric, 0.0 if key == "calls_per_s" else math.inf)
        elif key in report:
            target.record(metric, report[key])


def measure_serving(target: Target, groups: list[str]) -> None:
    loads = [group for group in LOADS if group in groups]
    if not target.adapter:
        for group in loads:
            measure_load(target, group, None)
    elif loads or "startup" in groups:
        with start(target, SERVERS) as gateway:
            target.record("startup_ms", gateway.startup_s * 1000)
            target.record("rss_ready_mib", rss_mib(gateway.process.pid))
            for group in loads:
                measure_load(target, group, gateway)
            if loads:
                target.record("rss_loaded_mib", rss_mib(gateway.process.pid))


def measure_remote(target: Target, kind: str) -> None:
    with remote_service(target.build, kind) as remote, start(target, 1, remote=remote) as gateway:
        measure_load(target, kind, gateway)


def measure_orphans(target: Target) -> None:
    with ExitStack() as stack:
        gateways = {
            sig: stack.enter_context(start(target, LIFECYCLE_SERVERS, linger_s=30))
            for sig in (signal.SIGTERM, signal.SIGKILL)
        }
        for sig, gateway in gateways.items():
            gateway.process.send_signal(sig)
        time.sleep(ORPHAN_WAIT_S)
        for sig, gateway in gateways.items():
            target.record(f"orphans_{sig.name.lower()}", len(running(gateway.server_program)))
            if gateway.process.poll() is None:
                target.notes["orphans"] = f"still running {ORPHAN_WAIT_S} s after {sig.name}"


def measure_recovery(target: Target) -> None:
    with start(target, LIFECYCLE_SERVERS) as gateway:
        limit = target.options.recovery_limit
        children = running(gateway.server_program)
        victims = [pid for pid, argv in children.items() if gateway.prefix in argv]
        if not victims:
            raise BenchError("found no child to kill")
        for pid in victims:
            os.kill(pid, signal.SIGKILL)
        began = time.monotonic()
        report = target.load("wait-call", gateway.endpoint, limit, tool=gateway.tool)
        target.record("recovery_s", time.monotonic() - began if report["calls"] else math.inf)
        if not report["calls"]:
            target.notes["recovery"] = f"none within {limit:g} s: {report['first_error']}"


def measure_round(target: Target, groups: list[str]) -> None:
    if target.name == "no-record":
        groups = [group for group in groups if group == "throughput"]
    steps: dict[str, Callable[[], None]] = {"serving": lambda: measure_serving(target, groups)}
    for kind in PEER_REMOTES.get(target.name, KINDS):
        if target.adapter and kind in groups:
            steps[kind] = partial(measure_remote, target, kind)
    if target.adapter and "orphans" in groups:
        steps["orphans"] = lambda: measure_orphans(target)
    if target.adapter and "recovery" in groups:
        steps["recovery"] = lambda: measure_recovery(target)
    for name, step in steps.items():
        try:
            step()
        except (BenchError, OSError, subprocess.SubprocessError) as error:
            target.errors += 1
            target.notes[name] = f"not measured: {error}"


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).absolute()

    def names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=path, help="the mcp-console executable")
    add("--baseline", type=path, help="another build of it, to measure a change in the same run")
    add("--peers", type=path, help="the directory the peers are installed in")
    add("--programs", type=path, required=True, help="the directory with load and echo_server")
    add("--targets", type=names, help="comma-separated; default: this program, its fastest peer, and no gateway")
    add("--only", type=names, default=GROUPS, help=f"comma-separated, of: {','.join(GROUPS)}")
    add("--rounds", type=int, default=9)
    add("--seconds", type=float, default=1.5, help="length of each measured load")
    add("--warmup", type=float, default=0.5, help="seconds of the same load before it")
    add("--recovery-limit", type=float, default=4, help="seconds to wait for a restart")
    add("--json", type=path, help="write each round's figures here")
    add("--no-netns", action="store_true", help="stay in the current network namespace")
    options = parser.parse_args()

    adapters: dict[str, Adapter | None] = (
        {"mcp-console": mcp_console, "no-record": without_record} if options.binary else {}
    )
    if options.baseline:
        adapters["baseline"] = lambda setup: mcp_console(replace(setup, binary=options.baseline))
    adapters |= PEERS if options.peers else {}
    adapters[FLOOR] = None
    for chosen, known in ((options.targets or [], adapters), (options.only, GROUPS)):
        if unknown := [name for name in chosen if name not in known]:
            parser.error(f"unknown: {', '.join(unknown)}; available: {', '.join(known)}")
    if not options.no_netns:
        isolate()

    with scratch(options.programs) as build:
        chosen = options.targets or [name for name in USUAL_TARGETS if name in adapters]
        targets = [Target(name, adapters[name], options, build) for name in chosen]
        for number in range(1, options.rounds + 1):
            # Each goes first in turn, so that none always follows the same one.
            shift = number % len(targets)
            for target in targets[shift:] + targets[:shift]:
                print(f"round {number}: {target.name}", file=sys.stderr)
                measure_round(target, options.only)
        print_report(targets, options.json)


if __name__ == "__main__":
    main()
