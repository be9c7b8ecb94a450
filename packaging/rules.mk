# make build               build the libraries and the command
# make install             install them; docs/installing.md lists PREFIX and the other variables
# make uninstall           remove them, given the same variables
# make deb, make rpm       build packages into target/packages
# make dist                write the archives of a release into target/dist
# make notices             regenerate the licence notices after a dependency has changed
# make abi-baseline        record additions to the ABI, so that they are guarded too
# make test-cpp            cuckoo.hpp, also under the sanitizers and valgrind
# make test-abi            the ABI against its baseline
# make test-install        make install and uninstall, pkg-config and find_package
# make test-build-requirements
#                          that the build targets need only the compilers, and install no package
# make test-cargo-c        cargo cinstall
# make test-fetch-content  CMake's FetchContent
# make test-packages       the .deb and .rpm files
# make test-dist           the archives of a release
# make test-notices        the licence notices
# make test-docs           the code blocks of docs/installing.md and docs/cpp.md
# make lint-cpp            clang-format and cppcheck on the C++ files
# make lint-man            mandoc on cuckoo(3)

PACKAGING_SUITES = test-abi test-install test-notices test-packages test-fetch-content test-docs \
	test-dist test-build-requirements test-cargo-c
.PHONY: build libraries install uninstall deb rpm dist notices abi-baseline test-cpp lint-cpp lint-man \
	$(PACKAGING_SUITES)

STAGE_INPUTS = Cargo.toml Cargo.lock packaging/stage packaging/notices/collect \
	$(wildcard packaging/notices/generated/*.txt) $(shell find src -name '*.rs')
STAGED_LIBRARY = target/stage/lib/libcuckoo.so
CPP_FILES = $(shell $(FIND_SOURCES) -name '*.[ch]pp' -print)

# `make libraries && sudo make install` is a released interface, so that alias builds the command too.
build libraries: $(STAGED) $(STAGED_COMMAND)

$(STAGED): $(STAGE_INPUTS) packaging/localize-symbols
	CARGO='$(CARGO)' packaging/stage libraries

$(STAGED_COMMAND): $(STAGE_INPUTS) cli/Cargo.toml $(shell find cli/src -type f)
	CARGO='$(CARGO)' packaging/stage command $(RELEASE_PACKAGES)

install: build
	@packaging/install add

uninstall:
	@packaging/install remove

deb rpm: build
	packaging/build-$@

dist: build gem
	packaging/build-dist

notices:
	CARGO='$(CARGO)' packaging/notices/generate

abi-baseline: $(STAGED)
	@scripts/ensure-tools g++ objdump:binutils abidiff:abigail-tools
	test ! -e packaging/abi/baseline.xml || packaging/abi/check include/cuckoo.h $(STAGED_LIBRARY)
	packaging/abi/describe include/cuckoo.h $(STAGED_LIBRARY) >target/stage/abi.xml
	mv target/stage/abi.xml packaging/abi/baseline.xml

test: test-cpp $(PACKAGING_SUITES)

$(PACKAGING_SUITES): test-%: $(STAGED)
	packaging/tests/$*

test-install test-notices test-packages test-docs test-dist test-build-requirements: $(STAGED_COMMAND)

test-cpp: $(STAGED)
	c-tests/cpp/run

lint: lint-cpp lint-man

lint-cpp:
	@scripts/ensure-tools clang-format cppcheck
	clang-format --dry-run --Werror $(CPP_FILES)
	cppcheck --quiet --error-exitcode=1 --language=c++ --std=c++17 -D__cplusplus=201703L \
		--enable=warning,style,performance,portability --inline-suppr -I include \
		$(filter %.cpp,$(CPP_FILES))

lint-man:
	@scripts/ensure-tools mandoc
	mandoc -T lint -W warning packaging/cuckoo.3
