# make module              build target/release/libcuckoo_redis.so
# make bench-redis         compare it with a set and time its growth, and print Markdown tables
# make test-redis          the module, on Debian's Redis, without the I/O thread tests
# make test-redis-io-threads
#                          those tests, on Debian's Redis
# make test-redis8         all tests on Redis 8.4 or later, with I/O threads: REDIS8_SERVER=path, or
#                          conda-forge's through micromamba
# make test-valkey         the same on Valkey: VALKEY_SERVER=path, or conda-forge's; not in `make test`
# make test-valkey-migration
#                          only the slot migration and I/O thread tests on Valkey
# make lint-redis          Ruff on the module's tests

.PHONY: module test-redis test-valkey lint-redis bench-redis redis-build-tools redis-test-setup
.PHONY: test-redis-io-threads test-redis8 test-valkey-migration skip-test-redis8 skip-test-valkey-migration

REDIS_WORK = target/redis
REDIS_VENV = $(REDIS_WORK)/venv
REDIS_PYTHON = PYTHONDONTWRITEBYTECODE=1 $(REDIS_VENV)/bin/python
REDIS_PYTEST = $(REDIS_PYTHON) -m pytest bindings/redis/tests $(PYTEST_ARGS)
REDIS8_SERVER ?= $(REDIS_WORK)/redis8/bin/redis-server
VALKEY_SERVER ?= $(REDIS_WORK)/valkey/bin/valkey-server
MICROMAMBA := $(shell command -v micromamba)

# $(call select_suite,SUITE,VARIABLE) is SUITE if the server in VARIABLE exists or can be installed.
# A path that the user gave always selects SUITE, so that a wrong one is an error.
select_suite = $(if $(or $(MICROMAMBA),$(wildcard $($2)),$(filter-out file,$(origin $2))),,skip-)$1

test: test-redis $(call select_suite,test-redis8,REDIS8_SERVER)
# The I/O threads of Redis 7 and Valkey busy-wait, and make little progress on busy processors.
SERIAL_SUITES += test-redis-io-threads $(call select_suite,test-valkey-migration,VALKEY_SERVER)
lint: lint-redis

# This checks the whole workspace, and redis-module generates its bindings with libclang.
lint-rust: redis-build-tools
redis-build-tools:
	@scripts/ensure-tools cc:gcc :libclang-dev

module: redis-build-tools
	@CARGO='$(CARGO)' scripts/require-compilers
	$(CARGO) build --locked --release $(RELEASE_PACKAGES) --lib --target-dir target

# The tests exchange files with the staged libcuckoo.so.
redis-test-setup: module $(STAGED) $(REDIS_VENV)/installed
	@scripts/ensure-tools redis-cli:redis-tools

test-redis: redis-test-setup $(REDIS_WORK)/redis-server
	$(REDIS_PYTEST) --server=$(REDIS_WORK)/redis-server -k 'not test_io_threads'

test-redis-io-threads: redis-test-setup $(REDIS_WORK)/redis-server
	$(REDIS_PYTEST) --server=$(REDIS_WORK)/redis-server -k test_io_threads

test-redis8: redis-test-setup $(REDIS8_SERVER)
	$(REDIS_PYTEST) --server=$(REDIS8_SERVER) --io-threads

test-valkey: redis-test-setup $(VALKEY_SERVER)
	$(REDIS_PYTEST) --server=$(VALKEY_SERVER)

test-valkey-migration: redis-test-setup $(VALKEY_SERVER)
	$(REDIS_PYTEST) --server=$(VALKEY_SERVER) -k 'test_atomic_migration or test_io_threads'

skip-test-redis8:
	@printf '\n*** WARNING: SKIPPED the Redis 8 tests, including atomic slot migration and I/O threads.\n' >&2
	@printf '*** Install micromamba, or set REDIS8_SERVER to Redis 8.4 or later.\n\n' >&2

skip-test-valkey-migration:
	@printf '\n*** WARNING: SKIPPED the tests of atomic slot migration and I/O threads on Valkey.\n' >&2
	@printf '*** Install micromamba, or set VALKEY_SERVER to Valkey 9 or later.\n\n' >&2

lint-redis: $(REDIS_VENV)/installed
	$(REDIS_VENV)/bin/ruff format --no-cache --check bindings/redis
	$(REDIS_VENV)/bin/ruff check --no-cache bindings/redis

# The build writes to stderr, so that stdout has only the tables.
bench-redis:
	@$(MAKE) module $(REDIS_VENV)/installed $(REDIS_WORK)/redis-server >&2
	@scripts/ensure-tools redis-benchmark:redis-tools >&2
	@$(REDIS_PYTHON) bindings/redis/tests/benchmark.py $(REDIS_WORK)/redis-server

$(REDIS_VENV)/installed: bindings/redis/tests/requirements.txt
	@scripts/ensure-tools python3 :python3-venv
	python3 -m venv --clear $(REDIS_VENV)
	$(REDIS_VENV)/bin/pip install --quiet --requirement $<
	touch $@

# Debian's redis-server package is this same link, and a system service that it would start.
.PHONY: $(REDIS_WORK)/redis-server
$(REDIS_WORK)/redis-server:
	@scripts/ensure-tools redis-check-rdb:redis-tools
	mkdir -p $(@D)
	ln -sf "$$(command -v redis-check-rdb)" $@

$(REDIS_WORK)/redis8/bin/redis-server:
	@command -v micromamba >/dev/null || { echo "install micromamba, or set REDIS8_SERVER" >&2; exit 1; }
	scripts/create-conda-environment $(abspath $(REDIS_WORK))/redis8 'redis-server>=8.4'

$(REDIS_WORK)/valkey/bin/valkey-server:
	@command -v micromamba >/dev/null || { echo "install micromamba, or set VALKEY_SERVER" >&2; exit 1; }
	scripts/create-conda-environment $(abspath $(REDIS_WORK))/valkey 'valkey-server>=9'
