"""Starts a gateway, loads it and reads its cost. Linux only."""

from __future__ import annotations

import argparse
import fcntl
import itertools
import json
import os
import secrets
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adapters import Adapter, Remote, Setup

TOOLS_PER_SERVER = 20
START_LIMIT_S = 60
PORTS = itertools.cycle(range(22000, 23000))


def rss_mib(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def running(program: Path) -> dict[int, list[str]]:
    """The live processes started from exactly this path, with their arguments."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            argv = os.fsdecode((entry / "cmdline").read_bytes()).split("\0")
            if argv[0] == str(program):
                found[int(entry.name)] = argv
    return found


def isolate() -> None:
    """Continues in a new network namespace that has nothing but loopback."""
    if "BENCH_NETNS" not in os.environ:
        command = ["unshare", "--map-root-user", "--net", sys.executable, *sys.argv]
        os.execvpe("unshare", command, {**os.environ, "BENCH_NETNS": "1"})
    siocsifflags, iff_up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, siocsifflags, struct.pack("16sH22x", b"lo", iff_up))


class BenchError(Exception):
    """A target could not be measured."""


@dataclass
class Target:
    """One target and everything measured on it so far."""

    name: str
    adapter: Adapter | None  # None for the floor
    options: argparse.Namespace
    build: Path
    samples: dict[str, list[float]] = field(default_factory=dict)
    errors: int = 0
    notes: dict[str, str] = field(default_factory=dict)

    def record(self, metric: str, value: float) -> None:
        self.samples.setdefault(metric, []).append(value)

    def load(self, mode: str, endpoint: list[str], seconds: float, **flags: object) -> dict[str, Any]:
        command = [str(self.build / "load"), mode, "--seconds", str(seconds)]
        for name, value in flags.items():
            command += [f"--{name}", str(value)]
        done = subprocess.run(command + endpoint, stdout=subprocess.PIPE, check=True, timeout=2 * seconds + 30)
        return dict(json.loads(done.stdout))


@dataclass
class Gateway:
    """A running gateway. All calls go to the echo tool of the server in the middle."""

    process: subprocess.Popen[bytes]
    endpoint: list[str]
    server_program: Path
    prefix: str
    tool: str
    startup_s: float


@contextmanager
def start(target: Target, servers: int, linger_s: int = 0, remote: Remote | None = None) -> Iterator[Gateway]:
    """Starts a gateway, waits until it lists every tool, and leaves no process behind.

    A `remote` service takes the place of the one local one.
    """
    assert target.adapter
    with tempfile.TemporaryDirectory(dir=target.build) as directory:
        home = Path(directory)
        program = home / "echo_server"  # a path of its own identifies this gateway's children
        program.hardlink_to(target.build / "echo_server")
        common = [str(program), "--tools", str(TOOLS_PER_SERVER), "--linger", str(linger_s)]
        commands = {f"s{n:02}": [*common, "--prefix", f"s{n:02}_"] for n in range(0 if remote else servers)}
        peers, binary = target.options.peers, target.options.binary
        setup = Setup(home, next(PORTS), secrets.token_hex(24), commands, peers, binary, remote)
        launch = target.adapter(setup)
        endpoint = ["--url", launch.url]
        endpoint += ["--token", launch.token] if launch.token else []
        endpoint += ["--legacy-sse"] if launch.legacy_sse else []
        env = {"PATH": os.environ["PATH"], "HOME": directory, **launch.env}
        with (home / "log").open("wb") as log:
            began = time.monotonic()
            process = subprocess.Popen(
                launch.command,
                cwd=home,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            listed = target.load("wait-list", endpoint, START_LIMIT_S, tools=servers * TOOLS_PER_SERVER)
            startup_s = time.monotonic() - began
            prefix = f"s{servers // 2:02}_"
            tools = [name for name in listed["echo_tools"] if name.endswith(f"{prefix}bench_echo")]
            if not tools:
                raise BenchError(f"tools not listed; log: {(home / 'log').read_text()[-500:]}")
            yield Gateway(process, endpoint, program, prefix, tools[0], startup_s)
        finally:
            process.kill()
            process.wait()
            for pid in running(program):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


@contextmanager
def scratch(programs: Path) -> Iterator[Path]:
    """A folder that holds the load client and the echo server."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwind, so that gateways are stopped
    with tempfile.TemporaryDirectory(prefix="mcp-bench-") as directory:
        for program in ("echo_server", "load"):
            shutil.copy(programs / program, directory)
        yield Path(directory)
