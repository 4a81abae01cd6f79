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
PYTEST_FLAGS ?= -n 2 --dist worksteal

# uv installs the packages. It does not read pip's settings, so pip's variables are passed on.
UV ?= .venv-uv/bin/uv
export UV_COMPILE_BYTECODE ?= 1
INSTALL = $(UV) pip install --quiet $(addprefix --find-links=,$(PIP_FIND_LINKS)) \
	$${PIP_INDEX_URL:+--default-index="$$PIP_INDEX_URL"} --python

.PHONY: demo test test-all test-full test-wheel test-tpu test-accelerator lint benchmark
.PHONY: full-environment wheel-environment

demo: $(VENV)/installed
	$(VENV)/bin/python -m semix_jax.main --config=configs/demo.py

test: $(VENV)/installed
	$(VENV)/bin/python -m pytest $(PYTEST_FLAGS) -m "not full and not wheel and not tpu"

test-all: test test-full

test-full: $(FULL_VENV)/installed
	$(FULL_VENV)/bin/python -m pytest $(PYTEST_FLAGS) -m full

test-wheel: wheel-environment
	$(WHEEL_VENV)/bin/python -m pytest $(PYTEST_FLAGS) -m wheel tests/wheel

test-tpu: $(TPU_VENV)/installed
	$(TPU_VENV)/bin/python -m pytest -n 2 -m tpu tests/tpu

# On a GPU or TPU, run the same module without --small, and without make.
test-accelerator: $(FULL_VENV)/installed
	rm -rf build/accelerator
	$(FULL_VENV)/bin/python -m benchmarks.accelerator build/accelerator --small

lint: $(FULL_VENV)/installed
	$(FULL_VENV)/bin/ruff check .
	$(FULL_VENV)/bin/ruff format --check .
	$(FULL_VENV)/bin/mypy

benchmark: $(FULL_VENV)/installed | $(UV)
	$(INSTALL) $(FULL_VENV) --editable ".[benchmark]"
	$(FULL_VENV)/bin/python -m benchmarks.speed $(FIGURES) $(FLAGS)

full-environment: $(FULL_VENV)/installed

wheel-environment: $(UV)
	$(UV) build --quiet --wheel --clear --python $(PYTHON) --out-dir build/wheel
	$(UV) venv --quiet --clear --python $(PYTHON) $(WHEEL_VENV)
	$(INSTALL) $(WHEEL_VENV) --resolution lowest-direct \
		--requirements pyproject.toml --extra test build/wheel/*.whl
	touch $(WHEEL_VENV)/installed

$(VENV)/installed: PACKAGES = --editable ".[test]"
$(FULL_VENV)/installed: PACKAGES = --editable ".[all,test,reference,browser,lint]" "$(TORCH)" pip
$(TPU_VENV)/installed: PACKAGES = --editable ".[tpu,test]"

%/installed: pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $*
	$(INSTALL) $* $(PACKAGES)
	touch $@

$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet "uv>=0.13"
