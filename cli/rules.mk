# make test-cli            the command, and the examples in its manual

.PHONY: test-cli

test: test-cli

test-cli:
	@scripts/ensure-tools cc:gcc
	$(CARGO) test --bin cuckoo $(call select_tests,$(wildcard cli/tests/*.rs cli/tests/*/main.rs))
