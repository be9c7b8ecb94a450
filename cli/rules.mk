# make test-cli            run the command's tests, and the examples in its manual

.PHONY: test-cli

test: test-cli

test-cli:
	@scripts/ensure-tools cc:gcc
	$(CARGO) test --package cuckoo-cli
