# make recipe-NAME         build what docs/recipes/NAME.md needs
# make test-examples       the example programs, and each recipe page against its program
# make lint-examples       the Go and Ruby examples

RECIPES = $(basename $(notdir $(wildcard docs/recipes/*.md)))
.PHONY: example-crates test-examples lint-examples $(RECIPES:%=recipe-%) $(RECIPES:%=test-recipe-%)

TEST_EXAMPLE_CRATES = $(CARGO) test $(call select_tests,$(wildcard examples/*/tests/*.rs examples/*/tests/*/main.rs))

example-crates:
	@scripts/ensure-tools cc:gcc
	$(TEST_EXAMPLE_CRATES) --no-run

recipe-key-value-store recipe-revoked-tokens: example-crates

recipe-deduplication recipe-sharded-blocklist: $(STAGED_COMMAND)

recipe-sharded-blocklist: bindings-library
	@scripts/ensure-tools go:golang-go curl
	cd examples/sharded-blocklist && $(GO) build -o '$(CURDIR)/target/examples/blocklist-server' .

recipe-shared-filter: module target/redis/redis-server
	@scripts/ensure-tools ruby :ruby-redis redis-cli:redis-tools

test: test-examples

test-examples: $(RECIPES:%=test-recipe-%)
	$(TEST_EXAMPLE_CRATES)
	cd examples/sharded-blocklist && $(GO) test -race -count=1 .

$(RECIPES:%=test-recipe-%): test-recipe-%: recipe-%
	examples/check-recipe $*

lint: lint-examples

# The root Makefile lints the Rust, C and shell examples.
lint-examples: bindings-library
	@scripts/ensure-tools go:golang-go $(STATICCHECK) ruby rubocop
	! gofmt -d examples 2>&1 | grep ''
	cd examples/sharded-blocklist && $(GO) vet . && $(WITH_BINDINGS) $(STATICCHECK) .
	rubocop --cache false examples/shared-filter
