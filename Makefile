# make demo [CODES=file]   run the coupon gate on a million codes, or on those in a file
# make demo-tokens         run the revoked-token guard, whose keys expire
# make test                run every suite and linter, installing the tools that are missing
# make lint                run the linters only
# make bench               run the benchmarks, and rewrite docs/benchmarks.md
# make install [PREFIX=…]  install the library; packaging/rules.mk also has deb, rpm and uninstall
# make header              regenerate include/cuckoo.h and the gem's version file
#
# A new suite brings a rules.mk in its own directory. That file adds a prerequisite to `test` or
# `lint`, and its recipe starts by calling scripts/ensure-tools.

.DEFAULT_GOAL := demo
.PHONY: demo demo-tokens test lint header test-rust lint-rust lint-c lint-shell

# Only the checks may install system packages. Every other target names the missing ones.
CHECK_GOALS = test test-% lint lint-% check check-% soak sanitize fuzz mutants platforms
ifneq ($(filter $(CHECK_GOALS),$(MAKECMDGOALS)),)
export CUCKOO_INSTALL_TOOLS = 1
endif

CARGO ?= cargo
FIND_SOURCES = find . \( -name .git -o -name target \) -prune -o -type f

# A rules.mk lists its generated or third-party C here, to keep the linters off it.
UNLINTED_C = include/cuckoo.h
C_FILES = $(filter-out $(UNLINTED_C), \
	$(patsubst ./%,%,$(shell $(FIND_SOURCES) -name '*.[ch]' -print)))

demo:
	@CARGO='$(CARGO)' scripts/require-compilers
	$(CARGO) run --locked --release --package coupon-gate $(if $(CODES),-- "$$CODES")

demo-tokens:
	@CARGO='$(CARGO)' scripts/require-compilers
	$(CARGO) run --locked --release --package revoked-tokens

test: lint test-rust

test-rust:
	@scripts/ensure-tools cc:gcc c++:g++ nm:binutils
	$(CARGO) test

lint: lint-rust lint-c lint-shell

lint-rust:
	@scripts/ensure-tools cc:gcc rustfmt clippy
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings

lint-c:
	@scripts/ensure-tools clang-format cppcheck
	clang-format --dry-run --Werror $(C_FILES)
	cppcheck --quiet --error-exitcode=1 --std=c99 --enable=warning,style,performance,portability \
		--inline-suppr -I include $(filter %.c,$(C_FILES))

lint-shell:
	@scripts/ensure-tools shellcheck
	$(FIND_SOURCES) -exec awk '/^#!.*[ \/](ba)?sh$$/ { print FILENAME } { nextfile }' {} + \
		| xargs shellcheck

header:
	UPDATE_HEADER=1 $(CARGO) test --test header

include $(wildcard */rules.mk bindings/*/rules.mk)
