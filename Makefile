# Each target makes the environment that it needs. Choose the interpreter with PYTHON=python3.12.
PYTHON ?= python3
VENV ?= .venv
# A second environment holds PyTorch, so that the first proves that nothing else needs it.
FULL_VENV ?= $(VENV)-full
# A third holds the TPU compiler, which JAX would otherwise try to start in every test.
TPU_VENV ?= $(VENV)-tpu
# A fourth holds the built wheel, on the oldest dependencies that it allows.
WHEEL_VENV ?= $(VENV)-wheel
TORCH ?= torch==2.13.0
# A benchmark goes on from the figures in its folder, so each commit has its own.
FIGURES ?= runs/speed-$(shell git describe --always --dirty)
PYTEST_FLAGS ?= -n 2 --dist loadfile

.PHONY: demo test test-all test-wheel test-tpu test-gpu lint benchmark benchmark-gpu full-environment

demo: $(VENV)/installed
	$(VENV)/bin/python -m semix_jax.main --config=configs/demo.py

test: $(VENV)/installed
	$(VENV)/bin/python -m pytest $(PYTEST_FLAGS) -m "not full and not wheel and not gpu and not tpu"

test-all: test $(FULL_VENV)/installed
	$(FULL_VENV)/bin/python -m pytest $(PYTEST_FLAGS) -m full

test-wheel: $(FULL_VENV)/installed
	$(FULL_VENV)/bin/uv build --quiet --wheel --clear --out-dir build/wheel
	$(FULL_VENV)/bin/uv venv --quiet --clear --python $(PYTHON) $(WHEEL_VENV)
	$(FULL_VENV)/bin/uv pip install --quiet --compile-bytecode --python $(WHEEL_VENV) \
		--resolution lowest-direct --requirements pyproject.toml --extra test build/wheel/*.whl
	touch $(WHEEL_VENV)/installed
	$(WHEEL_VENV)/bin/python -m pytest -n 2 -m wheel tests/wheel

test-tpu: $(TPU_VENV)/installed
	$(TPU_VENV)/bin/python -m pytest -n 2 -m tpu tests/tpu

# The GPU targets install nothing and need no network: they use the Python that they are given.
test-gpu:
	SEMIX_TEST_PLATFORM=cuda $(PYTHON) -m pytest -m gpu tests/gpu

benchmark-gpu:
	$(PYTHON) -m benchmarks.speed $(FIGURES) --offline --all-seeds $(FLAGS)

lint: $(FULL_VENV)/installed
	$(FULL_VENV)/bin/ruff check .
	$(FULL_VENV)/bin/ruff format --check .
	$(FULL_VENV)/bin/mypy

benchmark: $(FULL_VENV)/installed
	$(FULL_VENV)/bin/python -m pip install --quiet --editable ".[benchmark]"
	$(FULL_VENV)/bin/python -m benchmarks.speed $(FIGURES) $(FLAGS)

full-environment: $(FULL_VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --editable ".[test]"
	touch $@

$(FULL_VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(FULL_VENV)
	$(FULL_VENV)/bin/python -m pip install --quiet --editable ".[all,test,reference,browser,lint]" "$(TORCH)" uv
	touch $@

$(TPU_VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(TPU_VENV)
	$(TPU_VENV)/bin/python -m pip install --quiet --editable ".[tpu,test]"
	touch $@
