#!/usr/bin/env bash
# Checks the compose file, the systemd unit and the release workflow, without running any of them.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/env.sh
. scripts/env.sh
PATH="$MCP_CONSOLE_CACHE/deploy/bin:$PATH"

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

docker-compose -f deploy/compose.yml config --quiet
echo "The compose file is valid."

if [ -n "${MAIBOT_COMPOSE:-}" ]; then
  cp "$MAIBOT_COMPOSE" "$scratch/docker-compose.yml"
  cp deploy/compose.yml "$scratch/docker-compose.override.yml"
  (cd "$scratch" && docker-compose --project-name maibot config --format json) >"$scratch/merged.json"
  python3 - "$scratch/merged.json" <<'PYTHON'
import json, sys

services = json.load(open(sys.argv[1]))["services"]
core, console = services["core"], services["mcp-console"]
folders = [{volume["source"] for volume in service["volumes"]} for service in (core, console)]
assert core["networks"].keys() & console["networks"].keys(), "no network is shared with MaiBot"
assert folders[0] & folders[1], "no folder is shared with MaiBot"
PYTHON
  echo "Merged with MaiBot's, it shares a network and a folder with core."
else
  echo "Not merged with MaiBot's compose file: MAIBOT_COMPOSE is not set."
fi

# The program must exist. A misspelt setting is only a warning, so any output counts as a failure.
sed 's|/usr/local/bin/mcp-console|/bin/true|' deploy/mcp-console.service >"$scratch/mcp-console.service"
if ! complaints="$(systemd-analyze verify "$scratch/mcp-console.service" 2>&1)" || [ -n "$complaints" ]; then
  echo "$complaints" >&2
  exit 1
fi
echo "The systemd unit is valid."

actionlint .github/workflows/*.yml
echo "The workflows are valid."
