#!/usr/bin/env bash
# Runs schemathesis against the console's own OpenAPI document. Linux only.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/env.sh
. scripts/env.sh

# It makes up URLs and commands, so the console gets only loopback, and no PATH to find a program in.
if [ "${1:-}" != --isolated ]; then
  exec unshare --map-root-user --net scripts/check-api.sh --isolated "$@"
fi
ip link set lo up

home="$(mktemp -d)"
token=admin-token-for-tests
console="$CARGO_TARGET_DIR/debug/mcp-console"
registry=http://127.0.0.1:8742
cd "$home"
mkdir -p registry/v0.1
echo '{"servers": [], "metadata": {}}' >registry/v0.1/servers
python3 -m http.server 8742 --bind 127.0.0.1 --directory registry >/dev/null 2>&1 &
files=$!
bare=(env -i HOME="$home" MCP_CONSOLE_TOKEN="$token" MCP_CONSOLE_REGISTRY="$registry")
bare+=(MCP_CONSOLE_GITHUB_API="$registry" MCP_CONSOLE_GITHUB_RAW="$registry")
for name in example spare; do
  "${bare[@]}" "$console" add "$name" -- "$console" example-server >/dev/null
done
"${bare[@]}" "$console" serve >serve.log 2>&1 &
server=$!
trap 'kill "$server" "$files"; wait || true; rm -rf "$home"' EXIT
until grep -q "Sign in" serve.log; do
  kill -0 "$server"
  sleep 0.1
done

# The routes of a person are given the same name as those of a service.
curl --silent --show-error --fail --output /dev/null --header "Authorization: Bearer $token" \
  --json '{"name": "example", "role": "viewer"}' http://127.0.0.1:8741/api/v1/people

# A value that fits the schema can still be refused with 422, such as a URL that names no host.
cat >schemathesis.toml <<'END'
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "401", "403", "404", "409", "422"]

[parameters]
"path.name" = "example"

[[operations]]
include-name = "DELETE /api/v1/services/{name}"
parameters = { "path.name" = "spare" }

# No sign-in is under way.
[[operations]]
include-path = "/oauth/callback"
checks.positive_data_acceptance.expected-statuses = ["400"]

# Importing a made-up path such as / would search this computer's files.
[[operations]]
include-path = "/api/v1/imports"
phases.fuzzing.enabled = false
phases.stateful.enabled = false
END
"$MCP_CONSOLE_CACHE/api/bin/schemathesis" run http://127.0.0.1:8741/api/v1/openapi.json --url http://127.0.0.1:8741 \
  --header "Authorization: Bearer $token" --seed 1 --max-examples 30 "${@:2}"
