SHELL := bash
WITH_TOOLS := . scripts/env.sh &&
RELEASE = $$CARGO_TARGET_DIR/release
FUZZ_SECONDS = 60

.PHONY: run test lint test-rust test-browser setup soak fuzz bench dist check-install dist-windows test-windows check-clients check-api check-deploy

# ARGS goes to `mcp-console serve`.
run:
	scripts/setup.sh rust
	$(WITH_TOOLS) cargo run --release --locked -- serve $(ARGS)

test: lint test-rust test-browser

setup:
	scripts/setup.sh rust other-systems node python browser

lint: setup
	$(WITH_TOOLS) cargo fmt --all --check
	$(WITH_TOOLS) cargo clippy --locked --workspace --all-targets -- -D warnings
	$(WITH_TOOLS) cargo clippy --locked -p mcp-console-frontend --target wasm32-unknown-unknown -- -D warnings
	$(WITH_TOOLS) cargo clippy --locked -p mcp-console-process -p mcp-console-system --target x86_64-pc-windows-msvc --target aarch64-apple-darwin -- -D warnings
	$(WITH_TOOLS) shellcheck -x scripts/*.sh .ci/run
	$(WITH_TOOLS) ruff format --check . && ruff check . && mypy bench
	$(WITH_TOOLS) npm --prefix end2end run lint

test-rust: setup
	$(WITH_TOOLS) cargo test --locked --workspace

test-browser: setup
	$(WITH_TOOLS) cargo build --locked --workspace --all-targets
	$(WITH_TOOLS) npm --prefix end2end test

soak:
	scripts/setup.sh rust
	$(WITH_TOOLS) cargo test --locked --workspace -- --ignored --nocapture

# No sanitizer: it needs nightly Rust, and no fuzzed code of ours is `unsafe`.
fuzz:
	scripts/setup.sh rust fuzzer
	$(WITH_TOOLS) for target in $$(cargo fuzz list --fuzz-dir .fuzz); do \
	  mkdir -p .fuzz/corpus/$$target && \
	  cargo fuzz run --fuzz-dir .fuzz --release --debug-assertions --sanitizer none --features fuzzer $$target \
	    .fuzz/corpus/$$target .fuzz/cases/$$target -- -max_total_time=$(FUZZ_SECONDS) -timeout=10 || exit; \
	done

# ARGS goes to bench/compare.py.
bench:
	scripts/setup.sh rust node browser peers
	$(WITH_TOOLS) cargo build --release --locked && cargo build --release --locked -p mcp-console-bench --examples
	$(WITH_TOOLS) python3 bench/compare.py --binary $(RELEASE)/mcp-console --programs $(RELEASE)/examples --peers $$MCP_CONSOLE_CACHE/peers $(ARGS)
	$(WITH_TOOLS) python3 bench/paths.py --binary $(RELEASE)/mcp-console --programs $(RELEASE)/examples

dist:
	scripts/setup.sh rust python packaging
	scripts/dist.sh

check-install: setup dist
	scripts/check-install.sh

check-clients:
	scripts/setup.sh rust node clients
	$(WITH_TOOLS) cargo build --locked --no-default-features
	scripts/check-clients.sh

check-api:
	scripts/setup.sh rust api
	$(WITH_TOOLS) cargo build --locked --no-default-features
	scripts/check-api.sh

dist-windows:
	scripts/setup.sh rust python packaging windows
	scripts/dist-windows.sh

test-windows: setup dist-windows
	scripts/setup.sh wine
	scripts/test-windows.sh

# MAIBOT_COMPOSE names MaiBot's own compose file, to merge ours with.
check-deploy:
	scripts/setup.sh python deploy
	scripts/check-deploy.sh
