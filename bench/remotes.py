"""The echo server as a remote service: over HTTP, over SSE, or behind nginx with TLS."""

from __future__ import annotations

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from adapters import Remote
from harness import PORTS, TOOLS_PER_SERVER, BenchError

KINDS = ["http", "tls", "sse"]

NGINX = """daemon off; master_process off; user root root; pid nginx.pid; events {{}}
http {{
  access_log off; keepalive_requests 100000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  upstream echo {{ server 127.0.0.1:{inner}; keepalive 64; keepalive_requests 100000000; }}
  server {{
    listen 127.0.0.1:{outer} ssl; ssl_certificate site.crt; ssl_certificate_key site.key;
    location / {{ proxy_pass http://echo; proxy_http_version 1.1; proxy_set_header Connection ""; }}
  }}
}}
"""


@contextmanager
def listening(command: list[str], port: int) -> Iterator[None]:
    with subprocess.Popen(command) as server:
        try:
            deadline = time.monotonic() + 10
            while not is_open(port):
                if time.monotonic() > deadline:
                    raise BenchError(f"{command[0]} did not start")
                time.sleep(0.01)
            yield
        finally:
            server.kill()


def is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def make_certificates(folder: Path) -> None:
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"{new} -subj /CN=authority -keyout ca.key -out ca.crt",
        f"{new} -subj /CN=site -keyout site.key -out site.crt -CA ca.crt -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(command.split(), cwd=folder, capture_output=True, check=True)


@contextmanager
def remote_service(build: Path, kind: str) -> Iterator[Remote]:
    inner, outer = next(PORTS), next(PORTS)
    echo = [str(build / "echo_server"), "--tools", str(TOOLS_PER_SERVER), "--prefix", "s00_", "--port", str(inner)]
    with ExitStack() as stack:
        stack.enter_context(listening(echo, inner))
        if kind == "tls":
            make_certificates(build)
            (build / "nginx.conf").write_text(NGINX.format(inner=inner, outer=outer))
            nginx = ["/usr/sbin/nginx", "-p", str(build), "-e", "nginx.log", "-c", "nginx.conf"]
            stack.enter_context(listening(nginx, outer))
            yield Remote("streamable_http", f"https://127.0.0.1:{outer}/mcp", build / "ca.crt")
        elif kind == "sse":
            yield Remote("sse", f"http://127.0.0.1:{inner}/sse")
        else:
            yield Remote("streamable_http", f"http://127.0.0.1:{inner}/mcp")
