#!/usr/bin/env bash
# Runs end2end/windows under Wine, with the program from the zip, or with MCP_CONSOLE_EXE.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/env.sh
. scripts/env.sh

work="$(mktemp -d)"
export WINEPREFIX="$work/prefix" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree=;mshtml="
trap '/usr/lib/wine/wineserver64 -k || true; rm -rf "$work"' EXIT
if [ -z "${MCP_CONSOLE_EXE:-}" ]; then
  unzip -q dist/windows/*.zip -d "$work"
  export MCP_CONSOLE_EXE="$work/mcp-console.exe"
fi

mkdir "$WINEPREFIX"
# The server stays between tests, so that it is not what ends their processes.
/usr/lib/wine/wineserver64 -p
/usr/lib/wine/wine64 winecfg -v win10
# Wine 8 lacks this library, which Rust's standard library needs.
x86_64-w64-mingw32-gcc -shared end2end/windows/random.c -ladvapi32 \
  -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
x86_64-w64-mingw32-gcc -municode end2end/windows/hold.c -o "$WINEPREFIX/drive_c/windows/hold.exe"
mkdir -p "$WINEPREFIX/drive_c/Program Files"
cp -R "$MCP_CONSOLE_CACHE/windows-node" "$WINEPREFIX/drive_c/Program Files/nodejs"
# Wine takes its code page from the locale.
export CHINESE_LOCALE="$work/locale"
mkdir "$CHINESE_LOCALE"
localedef -i zh_CN -f UTF-8 "$CHINESE_LOCALE/zh_CN.UTF-8"

cd end2end
npx playwright test --config windows/playwright.config.ts "$@"
