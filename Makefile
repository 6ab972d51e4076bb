PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test drills search-benchmark bench faults lint crds pins

setup: .venv/.installed

.venv/.installed: pyproject.toml requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "twiceshy needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements/dev.txt uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirement requirements/dev.txt --editable .
	@touch $@

demo: setup
	$(BIN)/twiceshy demo

test: setup
	$(BIN)/pytest $(ARGS)

drills: setup
	$(BIN)/python -m benchmarks.drills $(ARGS)

search-benchmark: setup
	$(BIN)/python -m benchmarks.search $(ARGS)

bench: setup
	$(BIN)/python -m benchmarks.speed $(ARGS)

faults: setup
	$(BIN)/python -m benchmarks.faults $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && $(BIN)/python -m twiceshy.model.crds "$$fresh" && \
		{ diff -ru --exclude=Kustomization crds "$$fresh" || { echo "crds/ is out of date: run make crds"; exit 1; }; }

crds: setup
	$(BIN)/python -m twiceshy.model.crds crds

COMPILE = $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

pins:
	$(COMPILE) --all-extras --output-file requirements/dev.txt
	$(COMPILE) --constraint requirements/dev.txt --output-file requirements/operator.txt
