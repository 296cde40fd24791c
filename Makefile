PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
UV := .tools/bin/uv
SYNC := UV_PROJECT_ENVIRONMENT=$(VENV) $(UV) sync --quiet --inexact --python $(PYTHON)
PROJECTS := pyproject.toml $(wildcard packages/*/pyproject.toml)

# Where this is set, as in many containers, each of the suite's subprocesses compiles AgentTape again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint format wheels bench record clean

demo: $(VENV)/.demo  ## Record a LangChain agent, then replay it with the model gone
	@$(BIN)/python -m examples.demo

test: $(VENV)/.dev  ## Run the test suite
	$(BIN)/python -m tests.run $(ARGS)

lint: $(VENV)/.dev  ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

wheels: $(UV)  ## Build the wheels into dist/
	rm -rf dist
	$(UV) build --quiet --all-packages --wheel
	for name in pydantic-ai crewai google-adk; do $(UV) build --quiet --wheel --out-dir dist packages/agenttape-$$name || exit; done

bench: $(VENV)/.dev  ## Measure speed and size, and write the figures into docs/
	@# Apart, because the suite's own dependencies hold vcrpy back, and cassetter's plugin clashes with another.
	$(UV) pip install --quiet --python $(VENV) --target .venv-peers --no-deps vcrpy cassetter
	PYTHONPATH=.venv-peers $(BIN)/python -m benchmarks.suite
	PYTHONPATH=.venv-peers $(BIN)/python -m benchmarks.replay $(ARGS)
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.costs
	$(BIN)/python -m benchmarks.proxy
	$(BIN)/python -m benchmarks.recorder

record: $(VENV)/.dev .venv-model/.ready  ## Record the examples from a real model that runs on the CPU
	.venv-model/bin/python -m benchmarks.real_model $(BIN)/python

clean:
	rm -rf .venv* .tools dist build uv.lock

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "AgentTape needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .tools
	.tools/bin/pip install -qq uv

$(VENV)/.demo: $(PROJECTS) | $(UV)
	$(SYNC) --no-default-groups --group demo
	@touch $@

$(VENV)/.dev: $(PROJECTS) | $(UV)
	$(SYNC) --compile-bytecode
	@touch $@

.venv-model/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-model
	.venv-model/bin/python -m pip install -qq "pip>=25.1"
	.venv-model/bin/python -m pip install -qq --group model
	@touch $@
