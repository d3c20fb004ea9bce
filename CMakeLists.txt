cmake_minimum_required(VERSION 3.22)
project(clpipe VERSION 1.1.0 LANGUAGES C CXX
        DESCRIPTION "Runs and checks OpenCL and CUDA pipelines described in YAML")

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

include(cmake/Dependencies.cmake)
include(cmake/Options.cmake)
include(cmake/HtmlPage.cmake)
include(cmake/clpipeAddTests.cmake)

add_subdirectory(lib)
add_subdirectory(runner)
add_subdirectory(layer)

# The command and all else that `cmake --install` takes, without the tests.
add_custom_target(clpipe_product)
add_dependencies(clpipe_product clpipe)
if(CLPIPE_INSTALL)
  include(cmake/Install.cmake)
  # The Python package links to the shared library, which is built with the install rules.
  set(Python_FIND_UNVERSIONED_NAMES FIRST)
  find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
  if(Python_FOUND)
    find_package(pybind11 2.10 CONFIG QUIET)
  endif()
  if(pybind11_FOUND)
    add_subdirectory(python)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  add_subdirectory(tests)
endif()

option(CLPIPE_FUZZ "Build the libFuzzer targets in tests/fuzz (needs Clang)" OFF)
if(CLPIPE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(bench)
endif()
