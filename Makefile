# Every target installs what it needs into .venv. Needs Python 3.11+, git and make; lint needs Node too.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint torture sweeps oracle laws bench test-hosts

demo: .venv/.product
	@$(BIN)/gitmem demo

test: .venv/.dev
	$(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@# The report's scripts share one scope, so they are linted as the page has them.
	@$(BIN)/python -c "from gitmem.features.report import page; print(page.joined_script())" > report.lint.mjs
	npx --yes oxlint@1.99.0 --deny-warnings hooks tests report.lint.mjs; code=$$?; rm report.lint.mjs; exit $$code

# With -j, the three run side by side.
torture: sweeps oracle laws

sweeps: .venv/.dev
	$(BIN)/python tests/torture/run.py

oracle: .venv/.dev
	$(BIN)/python tests/rollback_oracle.py

laws: .venv/.dev
	$(BIN)/python tests/laws/run.py 0 499

bench: .venv/.dev
	$(BIN)/python tests/bench/run.py

test-hosts: .venv/.dev
	sh tests/hosts/run.sh

$(BIN)/python:
	$(PYTHON) -m venv .venv
	@# An old pip writes launchers that import `re`, a third of a per-message command's time.
	$(BIN)/pip install --quiet --disable-pip-version-check --upgrade pip

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.product
