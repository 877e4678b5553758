#!/usr/bin/env bash
# Builds the Windows wheel, and a zip with the program in it, into dist/windows/.
set -euo pipefail
cd "$(dirname "$0")/.."

rm -rf dist/windows
scripts/windows-cargo.sh maturin build --release --out dist/windows
cd dist/windows
wheel=(*.whl)
version="$(cut -d- -f2 <<<"${wheel[0]}")"
unzip -qj "${wheel[0]}" '*/mcp-console.exe'
zip -qm "mcp-console-$version-windows-x86_64.zip" mcp-console.exe
