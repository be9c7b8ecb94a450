# Sets `output` to the system libraries that a static Rust library needs. Further arguments go to rustc.
function(cuckoo_find_system_libraries output)
  get_filename_component(cargo_directory "${CUCKOO_CARGO}" DIRECTORY)
  find_program(CUCKOO_RUSTC rustc HINTS "${cargo_directory}" NO_CMAKE_FIND_ROOT_PATH)
  set(probe "${CMAKE_CURRENT_BINARY_DIR}/probe")
  file(WRITE "${probe}.rs" "")
  execute_process(
    COMMAND "${CUCKOO_RUSTC}" --crate-type staticlib --color never --print native-static-libs
      ${ARGN} "${probe}.rs" -o "${probe}.a"
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE messages)
  file(REMOVE "${probe}.rs" "${probe}.a")
  if(NOT status EQUAL 0 OR NOT messages MATCHES "native-static-libs: ([^\r\n]*)")
    message(FATAL_ERROR "rustc did not list the system libraries: ${status}\n${messages}")
  endif()
  separate_arguments(libraries UNIX_COMMAND "${CMAKE_MATCH_1}")
  # The compiler adds the C runtime and the unwinder, in the form that suits the link.
  list(FILTER libraries EXCLUDE REGEX "^(-l(c|gcc_s|unwind)|/defaultlib:.*)$")
  set(${output} "${libraries}" PARENT_SCOPE)
endfunction()
