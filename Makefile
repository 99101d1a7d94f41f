PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
VERSION := $(shell cut -d'"' -f2 src/tensormill/_version.py)

ENGINE ?= $(shell docker info >/dev/null 2>&1 && echo docker || echo podman)
BASE ?= python:3.11-slim-bookworm
BUILD_FLAGS ?=
BUILD = $(ENGINE) build $(BUILD_FLAGS) --build-arg BASE=$(BASE) --file docker/Dockerfile
LOCK = uv pip compile pyproject.toml --quiet --python-version 3.11 --no-header --no-annotate

.PHONY: demo install test lint format generate bench image image-cuda lock

demo: $(READY)
	$(BIN)/tensormill demo

install: $(READY)

$(READY): pyproject.toml requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON.")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --requirement requirements/dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q src components pipelines
	touch $@

test: $(READY)
	$(BIN)/pytest --quiet --numprocesses auto --dist worksteal $(TEST_FLAGS)

# mypy and import-linter follow folders, not setuptools' mapping, so they get the tree as it is installed.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint
	cp -Rp src/tensormill build/lint/ && cp -Rp components pipelines build/lint/tensormill/
	$(BIN)/mypy build/lint/tensormill
	PYTHONPATH=build/lint $(BIN)/lint-imports --no-cache

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

generate: $(READY)
	$(BIN)/python -m tensormill.codegen
	$(BIN)/python -m tensormill.deploy.generate

bench: $(READY)
	$(BIN)/python -m benchmarks $(BENCH_FLAGS)

image:
	$(BUILD) --build-arg FLAVOR=cpu --tag tensormill:$(VERSION) .

image-cuda:
	$(BUILD) --build-arg FLAVOR=cuda --tag tensormill:$(VERSION)-cuda .

# After editing requirements/dev.txt, this pins the images to the same versions. It needs uv.
lock:
	$(LOCK) --python-platform x86_64-manylinux_2_34 --constraint requirements/dev.txt > requirements/cuda.txt
	echo torch | $(LOCK) --python-platform x86_64-manylinux_2_34 --constraint requirements/dev.txt --excludes /dev/stdin > requirements/cpu.txt
