# make wheel [PYTHON=path] build the Python package into target/packages
# make check-python-source install the last commit with pip, from its git address
# make bench-python        compare the package with other filters and with C, and print Markdown tables
# make test-python         the wheel and its README
# make test-wheel-build    that `make wheel` installs only maturin, and builds for PYTHON
# make lint-python         Ruff and mypy

.PHONY: wheel test-python lint-python check-python-source bench-python python-build-tools \
	python-package test-wheel-build

PYTHON ?= python3
PYTHON_WORK = $(CURDIR)/target/python
PYTHON_BIN = $(PYTHON_WORK)/venv/bin
PYTHON_TOOLS = target/python/venv/installed
PYTHON_IDENTITY = target/python/interpreter
MATURIN_VENV = target/python/maturin
WITH_PYTHON = env PYTHONDONTWRITEBYTECODE=1 PATH='$(PYTHON_BIN)':"$$PATH"
PYTHON_SOURCES = --config bindings/python/pyproject.toml bindings/python bindings/interop/python

test: test-python test-wheel-build
lint: lint-python

# This checks the whole workspace, and PyO3's build script runs the interpreter.
lint-rust: python-build-tools
python-build-tools:
	@scripts/ensure-tools cc:gcc '$(firstword $(PYTHON)):python3' :python3-venv

# This file has the path and the version of PYTHON. It is rewritten only when they change.
$(PYTHON_IDENTITY): python-build-tools
	@mkdir -p $(@D)
	@$(PYTHON) -c 'import sys; print(sys.executable); print(sys.version)' >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(PYTHON_TOOLS): bindings/python/requirements.txt $(PYTHON_IDENTITY)
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile --requirement $<
	touch $@

$(MATURIN_VENV)/installed: bindings/python/requirements.txt $(PYTHON_IDENTITY)
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet "$$(grep '^maturin==' $<)"
	touch $@

wheel: $(MATURIN_VENV)/installed
	@CARGO='$(CARGO)' scripts/require-compilers
	rm -rf '$(PYTHON_WORK)/wheel'
	packaging/notices/collect cuckoo-python bindings/python/python/cuckoo/notices
	$(MATURIN_VENV)/bin/maturin build --manifest-path bindings/python/Cargo.toml \
		--interpreter "$$(head -n 1 $(PYTHON_IDENTITY))" \
		--target-dir '$(PYTHON_WORK)/build' --out '$(PYTHON_WORK)/wheel'
	mkdir -p target/packages
	cp '$(PYTHON_WORK)'/wheel/*.whl target/packages

test-wheel-build: python-build-tools
	PYTHON='$(PYTHON)' bindings/python/test-wheel-build

python-package: wheel $(PYTHON_TOOLS)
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
	@$(MAKE) python-package $(STAGED) >&2
	@'$(PYTHON_BIN)/pip' install --quiet --requirement bindings/python/benchmarks/requirements.txt >&2
	@$(WITH_PYTHON) python bindings/python/benchmarks/compare.py $(STAGED_LIBRARY) \
		100000 30 5000000 3
