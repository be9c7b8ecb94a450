# make test-go             the Go binding, with the `go` that is first on the PATH
# make go-module MODULE=<import path> [GO_TARGETS='<Rust target>...']
#                          write a self-contained Go module to target/packages/go-module
# make test-go-module      the self-contained Go module, from outside the checkout
# make check-go-cross      run that module on aarch64 under qemu
# make lint-go             gofmt, go vet and staticcheck

.PHONY: test-go lint-go go-module test-go-module check-go-cross

# Stamping fails in a checkout that another user owns.
GO = $(WITH_BINDINGS) GOFLAGS=-buildvcs=false go
# Debian renames it. A newer Go needs the newer staticcheck that its user has installed.
STATICCHECK = $(if $(shell command -v staticcheck),staticcheck,go-staticcheck)

test: test-go

# efence unmaps a goroutine's old stack, so that a stale pointer to a key faults.
STACK_TEST = -count=1 -exec 'env GODEBUG=efence=1' -run TestStackKeysSurviveStackGrowth

test-go: bindings-library
	@scripts/ensure-tools go:golang-go
	cd bindings/go && $(GO) test -race -count=1 .
	cd bindings/go && $(GO) test $(STACK_TEST) . && $(GO) test -race $(STACK_TEST) .
	$(WITH_BINDINGS) bindings/go/test-as-user

GO_MODULE_PARENT = target/packages

go-module: $(STAGED)
	@scripts/ensure-tools go:golang-go
	CARGO='$(CARGO)' bindings/go/module/write-module "$$MODULE" '$(GO_MODULE_PARENT)' $(GO_TARGETS)

test: test-go-module

test-go-module: $(STAGED)
	@scripts/ensure-tools go:golang-go cc:gcc readelf:binutils zip
	bindings/go/module/test-link-files
	bindings/go/module/test-host

check-go-cross: $(STAGED)
	@scripts/ensure-tools go:golang-go zip qemu-aarch64:qemu-user \
		aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu :libc6-dev-arm64-cross
	bindings/go/module/test-cross

lint: lint-go

lint-go: bindings-library
	@scripts/ensure-tools go:golang-go $(STATICCHECK)
	! gofmt -d bindings 2>&1 | grep ''
	for module in bindings/go bindings/interop/go; do \
		(cd $$module && $(GO) vet ./... && $(WITH_BINDINGS) $(STATICCHECK) ./...) || exit; \
	done
