"""Writes a wheel whose command is an MCP service. Its one tool says whether a file or a port can be opened."""

import sys
import zipfile

SERVICE = """
import json, socket, sys

def attempt(target):
    try:
        open(target) if isinstance(target, str) else socket.create_connection(("127.0.0.1", target))
    except OSError as error:
        return type(error).__name__
    return "opened"

def main():
    for request in map(json.loads, sys.stdin):
        params = request.get("params", {})
        reply = {"error": {"code": -32601, "message": "Unknown"}}
        if request["method"] == "initialize":
            reply = {"result": {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}}
        elif request["method"] == "tools/list":
            reply = {"result": {"tools": [{"name": "probe", "inputSchema": {"type": "object"}}]}}
        elif request["method"] == "tools/call":
            reply = {"result": {"content": [{"type": "text", "text": attempt(params["arguments"]["target"])}]}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""

ABOUT = {
    "METADATA": "Metadata-Version: 2.1\nName: probe\nVersion: 1.0\n",
    "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "entry_points.txt": "[console_scripts]\nprobe = probe:main\n",
    "RECORD": "",
}

with zipfile.ZipFile(sys.argv[1], "w") as wheel:
    wheel.writestr("probe.py", SERVICE)
    for name, text in ABOUT.items():
        wheel.writestr(f"probe-1.0.dist-info/{name}", text)
