# For FetchContent and add_subdirectory: builds the libraries with cargo, and gives the same targets
# as the installed package, cuckoo::cuckoo and cuckoo::cuckoo_static. `make install` installs.
#
# It runs cargo directly, because a consumer is promised to need nothing else. Corrosion would be a
# second repository to fetch at configure time, which fails in offline and mirrored builds.
cmake_minimum_required(VERSION 3.16...3.25)

if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_CURRENT_BINARY_DIR)
  message(FATAL_ERROR "A build here would overwrite the Makefile. Name another directory with -B.")
endif()

set(manifest "${CMAKE_CURRENT_SOURCE_DIR}/Cargo.toml")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manifest}")
file(STRINGS "${manifest}" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(cuckoo VERSION ${version} LANGUAGES C)

find_program(CUCKOO_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" PATHS "$ENV{HOME}/.cargo/bin"
  NO_CMAKE_FIND_ROOT_PATH DOC "The cargo that builds cuckoo")
if(NOT CUCKOO_CARGO)
  message(FATAL_ERROR "cuckoo is built with cargo. Put it on PATH, or set CUCKOO_CARGO.")
endif()

set(CUCKOO_RUST_TARGET "" CACHE STRING "The Rust target triple, when cross-compiling")
set(cargo_dir "${CMAKE_CURRENT_BINARY_DIR}/cargo")
if(CUCKOO_RUST_TARGET)
  set(built "${cargo_dir}/${CUCKOO_RUST_TARGET}/release")
  set(cross_options --target "${CUCKOO_RUST_TARGET}")
  set(cross_linker -C "linker=${CMAKE_C_COMPILER}")
  if(MSVC)
    # rustc passes link.exe's options there, which the compiler does not accept.
    set(cross_linker -C "linker=${CMAKE_LINKER}")
  endif()
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Set CUCKOO_RUST_TARGET to the Rust triple of the system you build for.")
else()
  set(built "${cargo_dir}/release")
  set(cross_options "")
  set(cross_linker "")
endif()

# The names that rustc gives its output, and the name by which programs load the shared library.
set(static_name "${CMAKE_STATIC_LIBRARY_PREFIX}cuckoo${CMAKE_STATIC_LIBRARY_SUFFIX}")
if(WIN32)
  set(shared_name cuckoo.dll)
  set(soname cuckoo.dll)
  set(soname_options "")
  if(MSVC)
    set(import_name cuckoo.dll.lib)
  else()
    set(import_name libcuckoo.dll.a)
  endif()
elseif(APPLE)
  set(shared_name libcuckoo.dylib)
  set(soname "@rpath/libcuckoo.${PROJECT_VERSION_MAJOR}.dylib")
  set(soname_options -C "link-arg=-Wl,-install_name,${soname}")
else()
  set(shared_name libcuckoo.so)
  set(soname "libcuckoo.so.${PROJECT_VERSION_MAJOR}")
  set(soname_options -C "link-arg=-Wl,-soname,${soname}")
endif()
get_filename_component(shared "${soname}" NAME)
set(shared "${CMAKE_CURRENT_BINARY_DIR}/${shared}")
set(static "${CMAKE_CURRENT_BINARY_DIR}/${static_name}")
set(import "")
if(WIN32)
  set(import "${built}/${import_name}")
endif()

include(cmake/system-libraries.cmake)
cuckoo_find_system_libraries(system_libraries ${cross_options})

# Cargo knows best what is stale, so it runs each time. An unchanged library keeps its timestamp,
# and nothing is linked again. Make's jobserver is not handed down to custom commands.
add_custom_target(cuckoo_cargo_build ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=MFLAGS
    # The musl targets link statically by default, and then build no shared library.
    "CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUSTFLAGS=-Ctarget-feature=-crt-static"
    "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_MUSL_RUSTFLAGS=-Ctarget-feature=-crt-static"
    "${CUCKOO_CARGO}" rustc --locked --release --package cuckoo-core --lib
    --crate-type cdylib,staticlib --target-dir "${cargo_dir}" ${cross_options}
    -- ${soname_options} ${cross_linker}
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${shared_name}" "${shared}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${static_name}" "${static}"
  BYPRODUCTS "${shared}" "${static}" ${import}
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  COMMENT "Building cuckoo with cargo"
  USES_TERMINAL VERBATIM)

add_library(cuckoo::cuckoo SHARED IMPORTED GLOBAL)
set_target_properties(cuckoo::cuckoo PROPERTIES
  IMPORTED_LOCATION "${shared}"
  IMPORTED_IMPLIB "${import}"
  IMPORTED_SONAME "${soname}")

add_library(cuckoo::cuckoo_static STATIC IMPORTED GLOBAL)
set_target_properties(cuckoo::cuckoo_static PROPERTIES
  IMPORTED_LOCATION "${static}"
  INTERFACE_LINK_LIBRARIES "${system_libraries}")

foreach(target cuckoo::cuckoo cuckoo::cuckoo_static)
  target_include_directories(${target} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
  add_dependencies(${target} cuckoo_cargo_build)
endforeach()

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  install(CODE [[message(FATAL_ERROR "cuckoo is installed by `make install PREFIX=...`")]])
endif()
