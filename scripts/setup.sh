#!/usr/bin/env bash
# Installs what is missing of the named parts. Toolchains go to a cache folder outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/env.sh
. scripts/env.sh

# conda FOLDER ADVICE PACKAGE...
conda() {
  command -v micromamba >/dev/null || { echo "$2" >&2; exit 1; }
  micromamba create -y -q -p "$MCP_CONSOLE_CACHE/$1" -c conda-forge "${@:3}"
}

# rust_part CONDA_PACKAGE RUSTUP_ARGUMENTS...
rust_part() {
  if [ -d "$MCP_CONSOLE_CACHE/rust" ]; then
    micromamba install -y -q -p "$MCP_CONSOLE_CACHE/rust" -c conda-forge rust=1.96.0 "$1=1.96.0"
  else
    rustup "${@:2}"
  fi
}

debian() {
  command -v apt-get >/dev/null || { echo "Install these first: $*" >&2; exit 1; }
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

for part in "$@"; do
  case "$part" in
    rust)
      [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown 2>/dev/null)" ] ||
        conda rust "Install Rust, then run: rustup target add wasm32-unknown-unknown" \
          rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
      ;;
    node)
      node -e 'process.exit(parseInt(process.versions.node) >= 24 ? 0 : 1)' 2>/dev/null ||
        conda node "Install Node.js 24 or later." nodejs=24
      hash -r
      [ end2end/node_modules/.package-lock.json -nt end2end/package-lock.json ] || npm ci --prefix end2end --ignore-scripts
      ;;
    python)
      [ -x "$MCP_CONSOLE_CACHE/python/bin/pip" ] || python3 -m venv "$MCP_CONSOLE_CACHE/python"
      "$MCP_CONSOLE_CACHE/python/bin/pip" install -q -r end2end/requirements.txt
      [ -x "$MCP_CONSOLE_CACHE/python-mcp1/bin/pip" ] || python3 -m venv "$MCP_CONSOLE_CACHE/python-mcp1"
      "$MCP_CONSOLE_CACHE/python-mcp1/bin/pip" install -q -r end2end/requirements-mcp1.txt
      ;;
    browser)
      command -v chromium >/dev/null || debian chromium fonts-noto-cjk
      [ -x /usr/sbin/nginx ] || debian nginx-light
      command -v openssl >/dev/null || debian openssl
      command -v ps >/dev/null || debian procps
      ;;
    packaging)
      "$MCP_CONSOLE_CACHE/python/bin/pip" install -q 'maturin>=1.9,<2'
      ;;
    other-systems)
      for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
        [ -d "$(rustc --print target-libdir --target "$target")" ] || rust_part "rust-std-$target" target add "$target"
      done
      ;;
    windows)
      command -v x86_64-w64-mingw32-gcc >/dev/null || debian gcc-mingw-w64-x86-64
      { command -v zip && command -v unzip; } >/dev/null || debian zip unzip
      [ -d "$(rustc --print sysroot)/lib/rustlib/src" ] || rust_part rust-src component add rust-src
      ;;
    wine)
      [ -x /usr/lib/wine/wine64 ] || debian wine wine64
      [ -f /usr/share/i18n/locales/zh_CN ] || debian locales
      [ -f "$MCP_CONSOLE_CACHE/windows-node/node.exe" ] || conda windows-node "Install micromamba." --platform win-64 nodejs=20
      ;;
    fuzzer)
      [ -x "$MCP_CONSOLE_CACHE/fuzzer/bin/cargo-fuzz" ] || cargo install --locked --debug --root "$MCP_CONSOLE_CACHE/fuzzer" cargo-fuzz
      ;;
    clients)
      command -v ip >/dev/null || debian iproute2
      npm install --prefix "$MCP_CONSOLE_CACHE/clients" --ignore-scripts --save-exact \
        @anthropic-ai/claude-code@2.1.358 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
      ;;
    api)
      command -v ip >/dev/null || debian iproute2
      [ -x "$MCP_CONSOLE_CACHE/api/bin/pip" ] || python3 -m venv "$MCP_CONSOLE_CACHE/api"
      "$MCP_CONSOLE_CACHE/api/bin/pip" install -q 'schemathesis>=4,<5'
      ;;
    deploy)
      command -v systemd-analyze >/dev/null || debian systemd
      [ -x "$MCP_CONSOLE_CACHE/deploy/bin/actionlint" ] ||
        conda deploy "Install micromamba, which fetches docker-compose and actionlint." docker-compose actionlint
      ;;
    peers)
      peers="$MCP_CONSOLE_CACHE/peers"
      [ -x "$peers/bin/mcp-proxy" ] ||
        cargo install --locked --root "$peers" --profile dist --no-default-features mcp-proxy@0.6.0
      [ -d "$peers/npm/node_modules/mcp-hub" ] || npm install --prefix "$peers/npm" --ignore-scripts mcp-hub@4.2.1
      [ -x "$peers/py/bin/pip" ] || python3 -m venv "$peers/py"
      "$peers/py/bin/pip" install -q fastmcp==4.2.12 uvloop httptools
      ;;
    *)
      echo "Unknown part: $part" >&2
      exit 2
      ;;
  esac
done
