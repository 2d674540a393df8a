PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint mutate soak bench fuzz docs redis clean

demo: .venv/.product
	@$(BIN)/donewhen demo

test: .venv/.dev .tools/.claude .tools/.codex .tools/.redis .tools/.chromium
	$(BIN)/pytest -q -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

mutate: .venv/.dev
	$(BIN)/python -m ops.mutate

soak: .venv/.dev .tools/.claude
	$(BIN)/python -m ops.soak_machine
	$(BIN)/python -m ops.soak_simulation
	$(BIN)/python -m ops.soak_kills

bench: .venv/.dev .tools/.claude .tools/.redis
	$(BIN)/python -m ops.bench

FUZZ_SECONDS ?= 60
fuzz: .venv/.fuzz
	for parser in grammar stream verdicts importer; do $(BIN)/python -m ops.fuzz $$parser $(FUZZ_SECONDS) || exit; done

docs: .venv/.dev
	$(BIN)/python -m ops.generate_docs

redis: .tools/.redis
	@ops/redis-local.sh

clean:
	rm -rf .venv .tools build dist

.venv/.product: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	@touch $@

.venv/.dev: .venv/.product
	$(PIP) --editable '.[dev]'
	@touch $@

.venv/.fuzz: .venv/.dev
	$(PIP) atheris
	@touch $@

# Claude Code's makers ship its binary inside this package, so the tests need no Node.
.tools/.claude: constraints.txt | .venv/.product
	$(PIP) --no-deps --upgrade --target .tools/claude-agent-sdk claude-agent-sdk
	mkdir -p .tools/bin
	ln -sf ../claude-agent-sdk/claude_agent_sdk/_bundled/claude .tools/bin/claude
	@touch $@

# So do Codex's.
.tools/.codex: constraints.txt | .venv/.product
	$(PIP) --no-deps --upgrade --target .tools/openai-codex-cli-bin openai-codex-cli-bin
	mkdir -p .tools/bin
	ln -sf ../openai-codex-cli-bin/codex_cli_bin/bin/codex .tools/bin/codex
	@touch $@

.tools/.redis: ops/redis-install.sh
	ops/redis-install.sh .tools
	@touch $@

.tools/.chromium: ops/chromium-install.sh
	ops/chromium-install.sh .tools
	@touch $@
