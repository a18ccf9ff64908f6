PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test bounds lint docs figures bench

demo: .venv/installed
	$(BIN)/hannan play shapley --learner stoltz-lugosi --runs 64 --seed 0 --plot demo.png

test: .venv/with-test
	$(BIN)/pytest -q -n auto --maxprocesses 4

bounds: .venv/with-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n auto --maxprocesses 4 -m kernels

lint: .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/with-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

figures: .venv/installed
	for script in examples/*.py; do $(BIN)/python $$script docs/figures || exit; done

bench: .venv/with-bench
	$(BIN)/python -m benchmarks $(SECTIONS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/with-%: .venv/installed
	$(BIN)/pip install -q -e '.[$*]'
	touch $@
