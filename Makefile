PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test bench docs

demo: .venv/runs
	$(BIN)/lifeleft demo

test: .venv/develops
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist loadfile

bench: .venv/develops
	$(BIN)/python -m benchmarks $(ONLY)

docs: .venv/runs
	$(PIP) --editable ".[docs]"
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/docs
	@echo "Open build/docs/index.html"

.venv/runs: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable ".[nets,cluster]"
	touch $@

.venv/develops: .venv/runs
	$(PIP) --editable ".[nets,cluster,mqtt,notify,dev]"
	touch $@
