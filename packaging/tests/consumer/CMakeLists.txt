cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)
set(CMAKE_CXX_STANDARD 17)

if(CUCKOO_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(cuckoo GIT_REPOSITORY "${CUCKOO_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(cuckoo)
else()
  # Debian's CMake has this off, and that of the distributions that use lib64 has it on.
  set_property(GLOBAL PROPERTY FIND_LIBRARY_USE_LIB64_PATHS TRUE)
  find_package(cuckoo 1 CONFIG REQUIRED)
  # A second call, as from another part of a project, must do no harm.
  find_package(cuckoo 1 CONFIG REQUIRED)
endif()

foreach(language c cpp)
  add_library(${language} OBJECT main.${language})
  target_link_libraries(${language} PRIVATE cuckoo::cuckoo)
  add_executable(${language}_shared $<TARGET_OBJECTS:${language}>)
  target_link_libraries(${language}_shared PRIVATE cuckoo::cuckoo)
endforeach()

add_executable(c_static main.c)
target_link_libraries(c_static PRIVATE cuckoo::cuckoo_static)
add_executable(cpp_static $<TARGET_OBJECTS:cpp>)
target_link_libraries(cpp_static PRIVATE cuckoo::cuckoo_static)
