PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --no-compile -c constraints.txt -e
SAMPLE := src/wardsight/builtin/sample.tracks
OUT ?= runs/$(shell date +%Y-%m-%d-%H%M%S)

# The shell reads the name from the environment, so quotes, spaces and $ in it stay text.
run: export WATCHED := $(or $(value VIDEO),$(SAMPLE))
unexport VIDEO

.PHONY: run test test-all lint model lock

run: .venv/base
	@$(BIN)/wardsight watch --out "$(OUT)" -- "$$WATCHED"

test: .venv/installed
	$(BIN)/pytest -m "not slow and not live" --numprocesses 2 --dist loadfile
	$(BIN)/pytest -m "not slow and live"

test-all: test
	$(BIN)/pytest -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

model: .venv/installed
	$(BIN)/python scripts/train_builtin.py

lock:
	rm -rf .venv && $(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

# `run` installs only what watching needs, and the other targets add every extra and the test tools.
.venv/created: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/base: .venv/created
	$(INSTALL) .
	touch $@

.venv/installed: .venv/created
	$(INSTALL) '.[dev]'
	touch .venv/base $@
