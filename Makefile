PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-servers check lint docs constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sql-harness needs Python 3.11 or later; try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[video,cluster,databases,explore,dev]"
	@touch $@

demo: install
	$(BIN)/harness ask "What is the total quantity ordered for each product name?" examples/bakery

test: install
	$(BIN)/pytest

test-servers: install
	$(BIN)/pytest -v -m servers tests/harness/models

check: lint test

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python scripts/reference.py > docs/reference.md

constraints: install
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt
