# make help                print this list
# make demo [CODES=file]   run the coupon gate on a million codes, or on those in a file
# make demo-tokens         run the revoked-token guard, whose keys expire
# make check               check the format of the core and its C API, and lint and test them
# make test [JOBS=n]       run every suite and linter, install missing tools, and print the durations
# make lint                run every linter
# make header              regenerate include/cuckoo.h and the gem's version file
# make test-rust           the core's Rust tests, and the C programs
# make test-help           that this list has every suite
# make lint-rust           rustfmt and Clippy on the workspace
# make lint-c              clang-format and cppcheck on the C files
# make lint-shell          ShellCheck on every script

# A new suite has a rules.mk in its own directory. That file adds a prerequisite to `test` or `lint`,
# and describes it in a comment like those above. Its recipe starts by calling scripts/ensure-tools.

.DEFAULT_GOAL := help
.PHONY: help demo demo-tokens check test lint header test-rust test-help lint-rust lint-c lint-shell

# Only the checks may install system packages. Every other target names the missing ones.
CHECK_GOALS = test test-% lint lint-% check check-% soak sanitize fuzz mutants platforms
ifneq ($(filter $(CHECK_GOALS),$(MAKECMDGOALS)),)
export CUCKOO_INSTALL_TOOLS = 1
endif

# Much of a suite's time is spent on one core, or waiting for a lock or a download.
ifeq ($(MAKECMDGOALS),test)
JOBS ?= $(shell echo $$(($$(nproc) + 1)))
MAKEFLAGS += --jobs=$(JOBS) --output-sync=target
endif

CARGO ?= cargo

# Every suite and package uses these release builds. packaging/rules.mk has their rules.
STAGED = target/stage/complete
STAGED_COMMAND = target/stage-command/complete

# Cargo resolves features for the selected packages, and compiles the core again for each distinct
# result. Builds that must share it therefore select the same packages, and differ only in targets.
RELEASE_PACKAGES = --package cuckoo-cli --package cuckoo-redis

# $(call select_tests,FILES) selects the integration tests NAME.rs and NAME/main.rs among FILES.
select_tests = --workspace $(addprefix --test=,$(sort $(basename $(notdir $(1:/main.rs=)))))

FIND_SOURCES = find . \( -name .git -o -name target \) -prune -o -type f

# A rules.mk lists its generated or third-party C here, to keep the linters off it.
UNLINTED_C = include/cuckoo.h
C_FILES = $(filter-out $(UNLINTED_C), \
	$(patsubst ./%,%,$(shell $(FIND_SOURCES) -name '*.[ch]' -print)))

# $(call lint_c,FILES)
define lint_c
@scripts/ensure-tools clang-format cppcheck
clang-format --dry-run --Werror $1
cppcheck --quiet --error-exitcode=1 --std=c99 --enable=warning,style,performance,portability \
	--inline-suppr -I include $(filter %.c,$1)
endef

help:
	@scripts/print-help $(MAKEFILE_LIST)

demo:
	@CARGO='$(CARGO)' scripts/require-compilers
	$(CARGO) run --locked --release --package coupon-gate $(if $(CODES),-- "$$CODES")

demo-tokens:
	@CARGO='$(CARGO)' scripts/require-compilers
	$(CARGO) run --locked --release --package revoked-tokens

check: test-rust
	@scripts/ensure-tools rustfmt clippy
	$(CARGO) fmt --package cuckoo-core --check
	$(CARGO) clippy --all-targets -- -D warnings
	$(call lint_c,$(filter c-tests/%,$(C_FILES)))

# A rules.mk adds a suite that needs idle processors here, instead of to `test`.
SERIAL_SUITES :=

# The prerequisites inherit this shell, which logs the duration of each line of their recipes.
DURATION_LOG := target/durations-$(shell echo $$PPID).log
test: SHELL = scripts/time-recipe
test: .SHELLFLAGS = $(DURATION_LOG) $(patsubst test,serial-suites,$@)
test: lint test-rust test-help
	$(MAKE) $(SERIAL_SUITES)
	@scripts/print-durations $(DURATION_LOG)

test-help:
	scripts/test-help

test-rust:
	@scripts/ensure-tools cc:gcc c++:g++ nm:binutils
	$(CARGO) test

lint: lint-rust lint-c lint-shell

lint-rust:
	@scripts/ensure-tools cc:gcc rustfmt clippy
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings

lint-c:
	$(call lint_c,$(C_FILES))

lint-shell:
	@scripts/ensure-tools shellcheck
	$(FIND_SOURCES) -exec awk '/^#!.*[ \/](ba)?sh$$/ { print FILENAME } { nextfile }' {} + \
		| xargs shellcheck

header:
	UPDATE_HEADER=1 $(CARGO) test --test header

include $(wildcard */rules.mk bindings/*/rules.mk)
