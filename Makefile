PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
RUNTIME := $(VENV)/.runtime
READY := $(VENV)/.ready
VERSION := $(shell cut -d'"' -f2 src/tensormill/_version.py)

ENGINE ?= $(shell docker info >/dev/null 2>&1 && echo docker || echo podman)
BASE ?= python:3.11-slim-bookworm
BUILD_FLAGS ?=
CUDA ?= 13
BUILD = $(ENGINE) build $(BUILD_FLAGS) --build-arg BASE=$(BASE) --file docker/Dockerfile
LOCK = uv pip compile pyproject.toml --quiet --python-version 3.11 --python-platform x86_64-manylinux_2_34 --no-header --no-annotate

.PHONY: demo install test test-cluster test-gpu lint format generate bench image image-cuda lock

demo: $(RUNTIME)
	$(BIN)/tensormill demo

install: $(READY)

# What the commands need on a CPU, as in the image: no torch, no CUDA and no development tools.
$(RUNTIME): pyproject.toml requirements/cpu.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON.")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-deps --requirement requirements/cpu.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q src components pipelines
	touch $@

$(READY): $(RUNTIME) requirements/dev.txt
	$(BIN)/pip install --quiet --requirement requirements/dev.txt
	touch $@

test: $(READY)
	$(BIN)/pytest --quiet --numprocesses auto --dist worksteal $(TEST_FLAGS)

# docs/development.md says how to get a cluster for this, and how to run it through Kubeflow Pipelines.
test-cluster: $(READY)
	TENSORMILL_CLUSTER_TESTS=yes $(BIN)/pytest --verbose --numprocesses 2 --dist worksteal -m cluster tests/cluster $(TEST_FLAGS)

# Without a usable GPU the tests would only skip, so the first line stops with the cause.
test-gpu: $(READY)
	rm -rf build/gpu && $(BIN)/tensormill pool tests/data/pooling/input --split train --device cuda --out build/gpu
	$(BIN)/pytest --quiet -m gpu $(TEST_FLAGS)
	$(BIN)/python -m benchmarks encode:cuda kmeans:cuda pca:cuda pool:cuda $(BENCH_FLAGS)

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
	$(BUILD) --build-arg FLAVOR=cuda$(CUDA) --tag tensormill:$(VERSION)-cuda .

# After editing requirements/dev.txt, this pins the images to the same versions. It needs uv.
# torch 2.10 is the last release whose usual wheel is built for CUDA 12.
lock:
	echo torch | $(LOCK) --constraint requirements/dev.txt --excludes /dev/stdin > requirements/cpu.txt
	$(LOCK) --extra encode --constraint requirements/dev.txt > requirements/cuda13.txt
	(echo torch==2.10.0; grep -vE '^(torch=|triton|nvidia-|cuda-)' requirements/dev.txt) \
		| $(LOCK) --extra encode --constraint /dev/stdin > requirements/cuda12.txt
