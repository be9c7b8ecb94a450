# make bench               run the criterion benchmarks, and then `make report`
# make report [ONLY="a b"] rewrite the tables and plots of docs/benchmarks.md, or some sections
# make lint-report         rustfmt and Clippy on the benchmark report

.PHONY: bench report lint-report
REPORT = --manifest-path benches/report/Cargo.toml

lint: lint-report

bench:
	$(CARGO) bench --bench operations
	$(MAKE) report

report:
	@scripts/ensure-tools lscpu:util-linux
	$(CARGO) run --release $(REPORT) -- $(ONLY)

lint-report:
	@scripts/ensure-tools rustfmt clippy
	$(CARGO) fmt $(REPORT) --check
	$(CARGO) clippy $(REPORT) -- -D warnings
