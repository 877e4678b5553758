#!/usr/bin/env bash
# Connects the real Claude Code, Gemini CLI and OpenCode, and asks each whether it reaches the console. Linux only.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/env.sh
. scripts/env.sh

# These programs call home, so they get a network that has only loopback.
if [ "${1:-}" != --isolated ]; then
  exec unshare --map-root-user --net scripts/check-clients.sh --isolated
fi
ip link set lo up

console="$CARGO_TARGET_DIR/debug/mcp-console"
packages="$MCP_CONSOLE_CACHE/clients/node_modules"
cpu="$(node -p process.arch)"
home="$(mktemp -d)"
bare=(env -i HOME="$home" PATH="$PATH" NO_COLOR=1)
cd "$home"

"${bare[@]}" "$console" add example -- "$console" example-server >/dev/null
"${bare[@]}" "$console" serve --listen 127.0.0.1:0 >serve.log 2>&1 &
server=$!
trap 'kill "$server"; wait "$server" || true; rm -rf "$home"' EXIT
until grep -q "Sign in" serve.log; do
  kill -0 "$server"
  sleep 0.1
done

# Gemini CLI connects to nothing in a folder that it has not been told to trust.
mkdir .gemini project
echo '{ "security": { "folderTrust": { "enabled": false } } }' >.gemini/settings.json

# reports_connected PROGRAM
reports_connected() {
  local said
  said="$(cd project && timeout 120 "${bare[@]}" "$1" mcp list 2>&1 </dev/null)" || true
  echo "$said"
  # OpenCode puts a colour code, which ends in "m", right before the word.
  grep -qiE 'console.*[ m]connected' <<<"$said"
}

# check CLIENT PROGRAM
check() {
  "${bare[@]}" "$console" connect "$1" --yes >/dev/null
  reports_connected "$2" || { echo "FAILED: $1 does not reach the console" >&2; exit 1; }
  "${bare[@]}" "$console" disconnect "$1" --yes >/dev/null
  if reports_connected "$2"; then
    echo "FAILED: $1 still reaches the console" >&2
    exit 1
  fi
  echo "ok: $1"
}

check claude-code "$packages/@anthropic-ai/claude-code-linux-$cpu/claude"
check gemini "$packages/.bin/gemini"
check opencode "$packages/opencode-linux-$cpu/bin/opencode"
