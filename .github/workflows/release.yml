# A tag such as v0.1.0 gives a draft release. A run by hand only builds, and keeps the files as artifacts.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A Linux binary needs the glibc that it was built with, or a later one, so these are the older images.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    env:
      CARGO_TARGET_DIR: ${{ github.workspace }}/target
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install Rust and maturin
        run: |
          rustup toolchain install stable --profile minimal --target wasm32-unknown-unknown --no-self-update
          python -m pip install 'maturin>=1.9,<2'

      - name: Build the archive and the wheel
        if: runner.os != 'Windows'
        run: scripts/dist.sh

      - name: Build the zip and the wheel
        if: runner.os == 'Windows'
        env:
          # The runner has no NASM.
          AWS_LC_SYS_PREBUILT_NASM: "1"
          # A fresh Windows lacks the Visual C++ runtime.
          CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
        run: |
          maturin build --release --out dist
          binary=target/release/mcp-console.exe
          name="$("$binary" --version | tr ' ' -)-$(rustc --print host-tuple)"
          python -m zipfile --create "dist/$name.zip" "$binary"

      - name: Install the wheel, and compare its version with the tag
        run: |
          python -m pip install --no-index dist/*.whl
          version="$(mcp-console --version)"
          echo "$version"
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$version" = "mcp-console ${GITHUB_REF_NAME#v}" ]

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/*
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum mcp* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
