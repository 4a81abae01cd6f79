# Each target makes the environment that it needs. Choose the interpreter with PYTHON=python3.12.
PYTHON ?= python3
VENV ?= .venv
# A second environment holds PyTorch, so that the first proves that nothing else needs it.
FULL_VENV ?= $(VENV)-full
TORCH ?= torch==2.13.0
PYTEST_FLAGS ?= -n 2 --dist loadfile

.PHONY: demo test test-all lint benchmark full-environment

demo: $(VENV)/installed
	$(VENV)/bin/python -m semix_jax.main --config=configs/demo.py

test: $(VENV)/installed
	$(VENV)/bin/python -m pytest $(PYTEST_FLAGS) -m "not full"

test-all: test $(FULL_VENV)/installed
	$(FULL_VENV)/bin/python -m pytest $(PYTEST_FLAGS) -m full

lint: $(FULL_VENV)/installed
	$(FULL_VENV)/bin/ruff check .
	$(FULL_VENV)/bin/ruff format --check .
	$(FULL_VENV)/bin/mypy

benchmark: $(FULL_VENV)/installed
	$(FULL_VENV)/bin/python -m benchmarks.training_speed $(FLAGS)

full-environment: $(FULL_VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --editable ".[test]"
	touch $@

$(FULL_VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(FULL_VENV)
	$(FULL_VENV)/bin/python -m pip install --quiet --editable ".[all,test,lint]" "$(TORCH)"
	touch $@
