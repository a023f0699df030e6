PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed
export PATH := $(BIN):$(PATH)

.PHONY: repro test lint ui requirements

repro: $(INSTALLED) .git
	"$(BIN)/dvc" repro

test: lint
	"$(BIN)/pytest" -n auto --dist loadfile

lint: $(INSTALLED)
	"$(BIN)/ruff" format --check
	"$(BIN)/ruff" check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-logo

# The job runner, which svrlab does not use, is most of the start-up time and memory of `mlflow ui`.
# `track` prints a link to each experiment's runs.
ui: $(INSTALLED)
	@if test -f reports/index.html; then "$(BIN)/python" src/stage.py track; fi
	MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false MLFLOW_DISABLE_TELEMETRY=true \
		"$(BIN)/mlflow" ui --workers 1

# After a change to the dependencies in pyproject.toml. This target alone needs uv.
requirements:
	uv pip compile pyproject.toml --universal --python-version 3.11 --quiet --no-annotate \
		--extra examples --extra dask --extra dev \
		--custom-compile-command "make requirements" --output-file requirements.txt

$(INSTALLED): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "svrlab needs Python 3.11 or newer: make PYTHON=python3.12")'
	test -x "$(BIN)/pip" || $(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --no-deps -r requirements.txt
	"$(BIN)/python" -m pip install --quiet --no-deps -e .
	touch $@

# DVC needs a repository, which a source archive lacks.
.git:
	git init --quiet
