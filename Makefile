# Every target sets up what it needs in .venv. Only Python 3.11 or newer is required.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint format pins accuracy train

demo: $(VENV)/.installed
	@$(BIN)/statecheck demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# TAU_BENCH may name a folder of labelled tau-bench conversations; see docs/accuracy.md.
accuracy: $(VENV)/.installed
	@$(BIN)/python -m tests.corpus.accuracy $(if $(TAU_BENCH),--tau-bench '$(TAU_BENCH)')

train: $(VENV)/.installed
	$(INSTALL) --editable '.[train]'
	$(BIN)/python -m tests.corpus.train $(if $(TAU_BENCH),--tau-bench '$(TAU_BENCH)')

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Pin the newest releases that pyproject.toml allows.
pins:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/python -m pip install --quiet --editable '.[dev,train]'
	build/pins/bin/python -m pip freeze --exclude-editable > constraints.txt

# The target is pip, not python, so that a half-made environment is made again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "statecheck needs Python 3.11 or newer. Name one: make PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.installed
