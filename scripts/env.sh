# shellcheck shell=bash
# Sourced: puts what scripts/setup.sh installed on PATH.
export MCP_CONSOLE_CACHE="${MCP_CONSOLE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mcp-console}"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$MCP_CONSOLE_CACHE/target}"
export PATH="$MCP_CONSOLE_CACHE/rust/bin:$MCP_CONSOLE_CACHE/node/bin:$MCP_CONSOLE_CACHE/python/bin:$MCP_CONSOLE_CACHE/fuzzer/bin:$PATH"
