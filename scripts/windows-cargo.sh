#!/usr/bin/env bash
# Runs a cargo command, or `maturin build`, for Windows on Linux.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/env.sh
. scripts/env.sh

target=x86_64-pc-windows-gnu
export AWS_LC_SYS_PREBUILT_NASM=1 CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER=x86_64-w64-mingw32-gcc
# conda-forge has no standard library for this target, so it is built from source.
from_source=()
if [ ! -d "$(rustc --print target-libdir --target "$target")" ]; then
  export RUSTC_BOOTSTRAP=1
  from_source=(-Zbuild-std)
fi
exec "$@" --target "$target" "${from_source[@]}"
