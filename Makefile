# Needs only Python 3.11+ and make. Without uv on the PATH, a private copy is installed into .tools/.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --locked --extra demo
PYTEST := $(RUN) pytest -n auto --maxprocesses 4 --dist loadgroup

.PHONY: demo serve test test-all lint bench

demo: | $(UV)
	$(RUN) --no-dev loamlight demo

serve: | $(UV)
	LOAMLIGHT_DATA_DIR="$(CURDIR)" $(RUN) --no-dev loamlight serve

test: | $(UV)
	$(PYTEST) -m "not slow"

test-all: | $(UV)
	$(PYTEST)

lint: | $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) --group javascript deno lint --rules-exclude=no-window app/loamlight/web/static

bench: | $(UV)
	$(RUN) python -m benchmarks.speed

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv
