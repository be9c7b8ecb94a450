# make wheel                 build the Python package into target/packages, for PYTHON (python3)
# make test-python           test that wheel and its README (part of `make test`)
# make check-python-source   install the last commit with pip, from its git address
# make bench-python          compare it with other filters and with C, and print Markdown tables

.PHONY: wheel test-python lint-python check-python-source bench-python python-build-tools \
	python-package

PYTHON ?= python3
PYTHON_WORK = $(CURDIR)/target/python
PYTHON_BIN = $(PYTHON_WORK)/venv/bin
PYTHON_TOOLS = target/python/venv/installed
WITH_PYTHON = env PYTHONDONTWRITEBYTECODE=1 PATH='$(PYTHON_BIN)':"$$PATH"
PYTHON_SOURCES = --config bindings/python/pyproject.toml bindings/python bindings/interop/python

test: test-python
lint: lint-python

# This checks the whole workspace, and PyO3's build script runs the interpreter.
lint-rust: python-build-tools
python-build-tools:
	@scripts/ensure-tools cc:gcc python3 :python3-venv

$(PYTHON_TOOLS): bindings/python/requirements.txt | python-build-tools
	$(PYTHON) -m venv --clear $(@D)
	'$(PYTHON_BIN)/pip' install --quiet --no-compile --requirement $<
	touch $@

wheel: $(PYTHON_TOOLS)
	rm -rf '$(PYTHON_WORK)/wheel'
	packaging/notices/collect cuckoo-python bindings/python/python/cuckoo/notices
	cd bindings/python && $(WITH_PYTHON) maturin build --interpreter python \
		--target-dir '$(PYTHON_WORK)/build' --out '$(PYTHON_WORK)/wheel'
	mkdir -p target/packages
	cp '$(PYTHON_WORK)'/wheel/*.whl target/packages

python-package: wheel
	'$(PYTHON_BIN)/pip' install --quiet --force-reinstall --no-index '$(PYTHON_WORK)'/wheel/*.whl

test-python: python-package
	$(WITH_PYTHON) python -m pytest bindings/python/tests $(PYTEST_ARGS)
	cd '$(PYTHON_WORK)' && $(WITH_PYTHON) python -m mypy.stubtest cuckoo
	$(WITH_PYTHON) bindings/python/test-as-user '$(PYTHON_WORK)'/wheel/*.whl

check-python-source: $(PYTHON_TOOLS)
	$(WITH_PYTHON) bindings/python/test-as-user 'git+file://$(CURDIR)#subdirectory=bindings/python'

lint-python: $(PYTHON_TOOLS)
	$(WITH_PYTHON) ruff format --no-cache --check $(PYTHON_SOURCES)
	$(WITH_PYTHON) ruff check --no-cache $(PYTHON_SOURCES)
	$(WITH_PYTHON) mypy --strict --cache-dir '$(PYTHON_WORK)/mypy' bindings/python/python/cuckoo

# The build writes to stderr, so that stdout has only the tables.
bench-python:
	@$(MAKE) python-package >&2
	@$(CARGO) build --release >&2
	@'$(PYTHON_BIN)/pip' install --quiet --requirement bindings/python/benchmarks/requirements.txt >&2
	@$(WITH_PYTHON) python bindings/python/benchmarks/compare.py target/release/libcuckoo.so \
		100000 30 5000000 3
