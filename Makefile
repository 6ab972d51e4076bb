PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-servers test-gitops test-all simulate drills snapshots search-benchmark weights bench faults images e2e e2e-node lint generate pins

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
	$(BIN)/pytest -m 'not slow' --numprocesses=2 --dist=loadgroup $(ARGS)

# The workers mostly wait, so there can be more of them than cores.
WORKERS ?= 4
SLOW = slow and not twin
SHARING = --dist=worksteal --share-sandbox --numprocesses=$(WORKERS) tests/servers tests/lifecycle

test-servers: setup
	$(BIN)/pytest -m '$(SLOW) and shared' $(SHARING) $(ARGS)
	$(BIN)/pytest -m '$(SLOW) and own_operator' $(SHARING) --own-operators $(ARGS)
	$(BIN)/pytest -m '$(SLOW) and not shared and not own_operator' --numprocesses=2 --dist=loadgroup $(ARGS)

test-gitops: setup
	$(BIN)/pytest -m gitops -rs $(ARGS)

test-all: test
	$(MAKE) test-servers SLOW=slow

simulate: setup
	$(BIN)/python -m benchmarks.simulation $(ARGS)

drills: setup
	$(BIN)/python -m benchmarks.drills $(ARGS)

search-benchmark: setup
	$(BIN)/python -m benchmarks.search $(ARGS)

snapshots: setup
	$(BIN)/python -m benchmarks.snapshots $(ARGS)

weights: setup
	$(BIN)/python -m tools.weights $(ARGS)

bench: setup
	$(BIN)/python -m benchmarks.speed $(ARGS)

faults: setup
	$(BIN)/python -m benchmarks.faults $(ARGS)

BUILD ?= docker build
BASE ?= python:3.11-slim
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
IMAGE = $(BUILD) --build-arg BASE=$(BASE) --tag $(addsuffix /,$(REGISTRY))

images:
	$(IMAGE)twiceshy:$(VERSION) .
	$(IMAGE)twiceshy-adviser:$(VERSION) --build-arg REQUIREMENTS=adviser .
	$(IMAGE)twiceshy-chat:$(VERSION) --build-arg REQUIREMENTS=chat .
	$(IMAGE)twiceshy-hindsight:$(VERSION) --file images/hindsight.Dockerfile .
	$(IMAGE)twiceshy-e2e:$(VERSION) --file images/e2e.Dockerfile .

e2e: setup
	$(BIN)/python -m tools.e2e --context '$(CONTEXT)' --registry '$(REGISTRY)'

e2e-node: setup
	$(BIN)/python -m tools.node

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m tools.generate --check

generate: setup
	$(BIN)/python -m tools.generate

COMPILE = $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

pins:
	$(COMPILE) --all-extras --output-file requirements/dev.txt
	$(COMPILE) --constraint requirements/dev.txt --output-file requirements/operator.txt
	$(COMPILE) --constraint requirements/dev.txt --extra advise --output-file requirements/adviser.txt
	$(COMPILE) --constraint requirements/dev.txt --extra chat --output-file requirements/chat.txt
