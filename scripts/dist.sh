#!/usr/bin/env bash
# Builds the wheel and the archive into dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/env.sh
. scripts/env.sh

rm -f dist/*.whl dist/*.tar.gz
maturin build --release --out dist
binary="$CARGO_TARGET_DIR/release/mcp-console"
name="$("$binary" --version | tr ' ' -)-$(rustc --print host-tuple)"
mkdir -p "dist/$name/completions"
cp -R "$binary" deploy docs README*.md CHANGELOG.md LICENSE "dist/$name"
for shell in bash zsh fish; do
  "$binary" completions "$shell" >"dist/$name/completions/mcp-console.$shell"
done
tar -C dist -czf "dist/$name.tar.gz" "$name"
rm -r "dist/${name:?}"
