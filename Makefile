SHELL := bash
WITH_TOOLS := . scripts/env.sh &&

.PHONY: run test lint test-rust test-browser setup

# ARGS goes to `mcp-console serve`.
run:
	scripts/setup.sh rust
	$(WITH_TOOLS) cargo run --release --locked -- serve $(ARGS)

test: lint test-rust test-browser

setup:
	scripts/setup.sh rust node python browser

lint: setup
	$(WITH_TOOLS) cargo fmt --all --check
	$(WITH_TOOLS) cargo clippy --locked --workspace --all-targets -- -D warnings
	$(WITH_TOOLS) cargo clippy --locked -p mcp-console-frontend --target wasm32-unknown-unknown -- -D warnings
	$(WITH_TOOLS) shellcheck -x scripts/*.sh .ci/run
	$(WITH_TOOLS) ruff format --check . && ruff check .
	$(WITH_TOOLS) npm --prefix end2end run lint

test-rust: setup
	$(WITH_TOOLS) cargo test --locked --workspace

test-browser: setup
	$(WITH_TOOLS) cargo build --locked --workspace --all-targets
	$(WITH_TOOLS) npm --prefix end2end test
