# make test-interop        that the languages and the command read each other's filters
# make bench-bindings      time each language on the same keys, and print Markdown tables

.PHONY: bindings-library test-interop test-interop-command bench-bindings

BINDINGS_OUT = $(CURDIR)/target/bindings
INTEROP_OUT = $(BINDINGS_OUT)/interop
# Put before a command, so that it finds the staged library and the gem that was built on it.
WITH_BINDINGS = env PKG_CONFIG_PATH='$(BINDINGS_OUT)/prefix/lib/pkgconfig' \
	LD_LIBRARY_PATH='$(BINDINGS_OUT)/prefix/lib' RUBYLIB='$(BINDINGS_OUT)/gem/lib'
INTEROP_FLAGS = -O2 -Wall -Wextra -Werror -I include -L '$(BINDINGS_OUT)/prefix/lib'

bindings-library: target/bindings/prefix/complete
	@scripts/ensure-tools cc:gcc pkg-config

# The empty environment keeps the caller's DESTDIR and LIBDIR from redirecting this installation.
target/bindings/prefix/complete: $(STAGED) packaging/install packaging/cuckoo.pc.in $(shell find include -type f)
	rm -rf '$(@D)'
	env -i PATH="$$PATH" PREFIX='$(BINDINGS_OUT)/prefix' packaging/install add-libraries >/dev/null
	touch $@

# interop-exchange and interop-timing build that program in each language.
.PHONY: interop-exchange interop-timing
interop-exchange interop-timing: interop-%: bindings-library ruby-extension
	@scripts/ensure-tools c++:g++ go:golang-go
	mkdir -p '$(INTEROP_OUT)'
	$(CC) -std=c99 $(INTEROP_FLAGS) -o '$(INTEROP_OUT)/$*-c' bindings/interop/c/$*.c -lcuckoo
	$(CXX) -std=c++17 $(INTEROP_FLAGS) -o '$(INTEROP_OUT)/$*-cpp' bindings/interop/cpp/$*.cpp -lcuckoo
	cd bindings/interop/go && $(GO) build -o '$(INTEROP_OUT)/$*-go' ./$*

test: test-interop

test-interop: interop-exchange test-interop-command python-package
	$(WITH_PYTHON) $(WITH_BINDINGS) bindings/interop/test '$(INTEROP_OUT)'

test-interop-command: interop-exchange $(STAGED_COMMAND) python-package
	$(CC) -std=c99 $(INTEROP_FLAGS) -o '$(INTEROP_OUT)/stats-c' bindings/interop/c/stats.c -lcuckoo
	$(WITH_BINDINGS) bindings/interop/test-command '$(INTEROP_OUT)' target/stage-command/bin/cuckoo

# The build writes to stderr, so that stdout has only the tables.
bench-bindings:
	@$(MAKE) interop-timing >&2
	@$(WITH_BINDINGS) bindings/interop/bench '$(INTEROP_OUT)'
