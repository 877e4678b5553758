"""How each gateway is started: no rate limits, response caches, telemetry or update checks."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

KIT = Path(__file__).resolve().parent


@dataclass
class Remote:
    """A service on loopback. `transport` is spelled as in the console's file."""

    transport: str
    url: str
    ca_file: Path | None = None


@dataclass
class Setup:
    """What an adapter is given. `home` is an empty directory and the gateway's cwd and $HOME."""

    home: Path
    port: int
    token: str
    servers: dict[str, list[str]]
    peers: Path
    binary: Path | None
    remote: Remote | None = None

    def write(self, name: str, text: str) -> str:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return str(path)

    def url(self, path: str) -> str:
        return f"http://127.0.0.1:{self.port}{path}"

    def servers_json(self) -> dict[str, Any]:
        return {"mcpServers": {n: {"command": c[0], "args": c[1:]} for n, c in self.servers.items()}}

    def servers_toml(self, table: str) -> str:
        return "".join(
            f'\n[[{table}]]\nname = "{name}"\ntransport = "stdio"\n'
            f"command = {json.dumps(command[0])}\nargs = {json.dumps(command[1:])}\n"
            for name, command in self.servers.items()
        )


@dataclass
class Launch:
    """What an adapter returns. `command` must become the gateway process itself."""

    command: list[str]
    url: str
    token: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    legacy_sse: bool = False


Adapter = Callable[[Setup], Launch]


def node(script: Path, *args: str) -> list[str]:
    return ["node", "--require", str(KIT / "node_preload.cjs"), str(script), *args]


def key_toml(name: str, key: str) -> str:
    return f'[keys.{name}]\nsha256 = "{hashlib.sha256(key.encode()).hexdigest()}"\n'


def admin_token(key: str) -> str:
    return f"admin-{key}"


def mcp_console(s: Setup, settings: str = "") -> Launch:
    """Its clients have a key with a rule, and their calls are recorded."""
    services = s.servers_toml("mcp.servers")
    settings += key_toml("bench", s.token) + 'deny_tools = ["*/delete_*"]\n'
    if s.remote:
        services += f'[[mcp.servers]]\nname = "s00"\ntransport = "{s.remote.transport}"\nurl = "{s.remote.url}"\n'
        settings += f'[services.s00]\nca_file = "{s.remote.ca_file or ""}"\n'
    config = s.write("config.toml", "[mcp]\nenable = true\n" + services)
    s.write("mcp-console.toml", settings)
    command = [str(s.binary), "serve", "--config", config, "--listen", f"127.0.0.1:{s.port}"]
    return Launch(command, s.url("/mcp"), s.token, {"MCP_CONSOLE_TOKEN": admin_token(s.token)})


def without_record(s: Setup) -> Launch:
    return mcp_console(s, "[activity]\npaused = true\n")


def mcp_proxy(s: Setup) -> Launch:
    settings = (
        f'[proxy]\nname = "gateway"\n[proxy.listen]\nhost = "127.0.0.1"\nport = {s.port}\n'
        f'[auth]\ntype = "bearer"\ntokens = ["{s.token}"]\n[observability]\nlog_level = "error"\n'
    )
    env = {}
    if s.remote:
        settings += f'[[backends]]\nname = "s00"\ntransport = "http"\nurl = "{s.remote.url}"\n'
        env = {"SSL_CERT_FILE": str(s.remote.ca_file)} if s.remote.ca_file else {}
    config = s.write("proxy.toml", settings + s.servers_toml("backends"))
    return Launch([str(s.peers / "bin/mcp-proxy"), "--config", config], s.url("/"), s.token, env)


def mcp_hub(s: Setup) -> Launch:
    # A fresh, non-empty catalogue in its cache keeps it from downloading its marketplace.
    catalogue = {"registry": {"servers": [{"id": "none"}]}, "lastFetchedAt": time.time() * 1000}
    s.write(".local/share/mcp-hub/cache/registry.json", json.dumps(catalogue))
    config = s.write("servers.json", json.dumps(s.servers_json()))
    script = s.peers / "npm/node_modules/mcp-hub/dist/cli.js"
    command = node(script, "--port", str(s.port), "--config", config)
    return Launch(command, s.url("/mcp"), env={"NODE_ENV": "production"}, legacy_sse=True)


def fastmcp(s: Setup) -> Launch:
    config = s.write("servers.json", json.dumps(s.servers_json()))
    command = [str(s.peers / "py/bin/python"), str(KIT / "fastmcp_gateway.py"), config, str(s.port)]
    env = {
        "FASTMCP_CHECK_FOR_UPDATES": "off",
        "FASTMCP_TELEMETRY_MODE": "off",
        "FASTMCP_LOG_LEVEL": "ERROR",
    }
    return Launch(command, s.url("/mcp"), env=env)


PEERS: dict[str, Adapter] = {"mcp-proxy": mcp_proxy, "mcp-hub": mcp_hub, "fastmcp": fastmcp}

# The remote transports on which each peer is measured. mcp-proxy has no SSE.
PEER_REMOTES = {"mcp-proxy": ["http", "tls"], "mcp-hub": [], "fastmcp": []}
