# Each target sets up .venv first. That needs Python 3.11 or later; name another with PYTHON=...
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo setup test quick lint bench

demo: setup
	$(BIN)/evenhand run

setup: .venv/installed

.venv/installed: pyproject.toml envs/requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Evenhand needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint envs/requirements.txt --editable '.[dev]'
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --durations 10

quick: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m 'not launches and not slow'

bench: setup
	$(BIN)/python -m benchmarks.speed $(OPTIONS)
