# make soak                the long tests of capacity, churn, threads and a huge filter (needs 6 GB)
# make sanitize            the long form of the sanitizer and valgrind runs
# make fuzz [SECONDS=n]    each fuzz target, for 20 minutes by default
# make mutants             mutation tests of the core
# make platforms           the tests under qemu, on musl and under Wine, and a link for macOS
# make test-loom           the concurrency protocols, under a model checker
# make test-sanitizers     the C programs, under the sanitizers and valgrind
# make lint-fuzz           rustfmt on the fuzz targets

.PHONY: test-loom test-sanitizers lint-fuzz soak sanitize fuzz mutants platforms
SECONDS ?= 1200

test: test-loom test-sanitizers
lint: lint-fuzz

test-loom:
	scripts/check-loom

test-sanitizers: $(STAGED)
	@scripts/ensure-tools cc:gcc valgrind
	scripts/check-sanitizers

# The targets' logic is linted with the tests, which include it.
lint-fuzz:
	@scripts/ensure-tools rustfmt
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check

soak:
	CUCKOO_LONG=1 $(CARGO) test --release --test filter -- --nocapture guarantees:: concurrent_repeats combined::

sanitize: $(STAGED)
	@scripts/ensure-tools cc:gcc valgrind
	scripts/check-sanitizers full

fuzz:
	@scripts/ensure-tools c++:g++
	scripts/fuzz $(SECONDS) load calls batch input

mutants:
	scripts/check-mutants

platforms:
	scripts/check-platforms
