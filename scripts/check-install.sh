#!/usr/bin/env bash
# Installs the last commit, the archive and the wheel outside the checkout, and does the main job with each.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/env.sh
. scripts/env.sh

checkout="$PWD"
outside="$(mktemp -d)"
trap 'rm -rf "$outside"' EXIT
cd "$outside"
# With the shared target folder, cargo would take the checkout's build for this one.
cargo install --locked --git "file://$checkout" --root from-git --target-dir target
mkdir from-archive
tar -C from-archive --strip-components 1 -xzf "$checkout"/dist/*.tar.gz
UV_TOOL_DIR="$outside/tools" UV_TOOL_BIN_DIR="$outside/from-wheel" uv tool install --offline "$checkout"/dist/*.whl

for binary in from-git/bin from-archive from-wheel; do
  MCP_CONSOLE_BINARY="$outside/$binary/mcp-console" npm --prefix "$checkout/end2end" test -- --grep @main
done
