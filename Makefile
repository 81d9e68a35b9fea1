# Each target does its own set-up, in a virtual environment inside the clone. Needs Python 3.11 or newer.
PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
TOOLS := .venv/$(BIN)

.PHONY: demo test lint

demo: .venv-demo/installed
	.venv-demo/$(BIN)/gemel demo

test: .venv/installed
	$(TOOLS)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	$(TOOLS)/ruff check .
	$(TOOLS)/ruff format --check .
	$(TOOLS)/mypy
	$(TOOLS)/lint-imports

.venv-demo/installed: EXTRAS := demo
.venv/installed: EXTRAS := all,dev,peers
.venv/installed .venv-demo/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[$(EXTRAS)]"
	touch $@
