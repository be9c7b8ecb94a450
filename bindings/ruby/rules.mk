# make gem                 build the platform gem and the source gem into target/packages
# make test-ruby           the Ruby binding
# make test-gems           both gems, installed outside the checkout
# make lint-ruby           RuboCop, and the RBS signatures

.PHONY: gem ruby-extension test-ruby test-gems lint-ruby

GEM_OUT = $(BINDINGS_OUT)/gem
CONDA_RUBY_PREFIX = $(BINDINGS_OUT)/ruby-conda
BUILD_GEMS = CARGO='$(CARGO)' bindings/ruby/packaging/build-gems target/stage
RUBY_TESTS = $(WITH_BINDINGS) ruby -w -C bindings/ruby -e 'Dir[ARGV.shift].each { load _1 }'

# packaging/rules.mk builds the static library and its notices.
gem: $(STAGED)
	@scripts/ensure-tools ruby tar
	$(BUILD_GEMS) target/packages

# Builds into a directory that is laid out as the installed gem is.
ruby-extension: bindings-library
	@scripts/ensure-tools ruby :ruby-dev
	mkdir -p '$(GEM_OUT)/build'
	cp -R bindings/ruby/lib '$(GEM_OUT)'
	cd '$(GEM_OUT)/build' && $(WITH_BINDINGS) ruby '$(CURDIR)/bindings/ruby/ext/cuckoo/extconf.rb'
	$(MAKE) -s -C '$(GEM_OUT)/build' install warnflags='-Wall -Werror' \
		DESTDIR= sitearchdir='$(GEM_OUT)/lib'

test: test-ruby test-gems

test-ruby: ruby-extension
	@scripts/ensure-tools :ruby-minitest flock:util-linux
	$(RUBY_TESTS) 'test/*_test.rb'
	GC_STRESS=1 $(RUBY_TESTS) 'test/{expiry,fibers,filter,keys,merge,packed_keys,reload,storage}_test.rb'
	$(WITH_BINDINGS) bindings/ruby/test-as-user
	$(WITH_BINDINGS) bindings/ruby/test-mn-threads '$(BINDINGS_OUT)/ruby-mn-threads' \
		'$(CONDA_RUBY_PREFIX)'

test-gems: $(STAGED) bindings-library
	@scripts/ensure-tools ruby :ruby-dev :ruby-minitest tar readelf:binutils flock:util-linux
	rm -rf '$(BINDINGS_OUT)/gem-packages'
	$(BUILD_GEMS) '$(BINDINGS_OUT)/gem-packages'
	$(WITH_BINDINGS) bindings/ruby/test-gems '$(BINDINGS_OUT)/gem-packages' '$(CONDA_RUBY_PREFIX)'

lint: lint-ruby

# Debian's rbs has a version in its name, so the command is run from its library.
lint-ruby:
	@scripts/ensure-tools ruby rubocop
	rubocop --cache false bindings/ruby bindings/interop/ruby
	ruby -r rbs -r rbs/cli -e 'RBS::CLI.new(stdout: $$stdout, stderr: $$stderr).run(ARGV)' -- \
		-I bindings/ruby/sig validate --silent
