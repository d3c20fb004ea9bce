find_package(Catch2 REQUIRED)

# Optimising the tests' own code takes far longer than it saves.
add_compile_options($<$<CONFIG:Release>:-O0>)

add_library(test_support STATIC)
clpipe_own_target(test_support)
clpipe_add_folder(test_support support)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
clpipe_precompile(test_support support/catch.hpp)
target_include_directories(test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(test_support PUBLIC CLPIPE_CATCH_MAJOR=${Catch2_VERSION_MAJOR})
target_link_libraries(test_support PUBLIC clpipe_library clpipe_internals Catch2::Catch2)

# Each folder of *_test.cpp files is one executable.
file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*_test.cpp)
list(TRANSFORM unit_tests REPLACE "/.*" "")
list(REMOVE_DUPLICATES unit_tests)
foreach(folder IN LISTS unit_tests)
  add_executable(test_${folder})
  clpipe_own_target(test_${folder})
  clpipe_add_folder(test_${folder} ${folder})
  target_link_libraries(test_${folder} PRIVATE test_support)
  if(CLPIPE_PRECOMPILE)
    target_precompile_headers(test_${folder} REUSE_FROM test_support)
  endif()
  add_test(NAME unit.${folder} COMMAND test_${folder} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endforeach()

# A Suite's workers are the executable.
add_dependencies(test_api clpipe)

# A broken OpenCL driver, for command/test_drivers.py.
add_library(mock_icd MODULE mock_icd/mock_icd.cpp)
clpipe_own_target(mock_icd)
target_include_directories(mock_icd SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})

# Whole-command tests are written for pytest.
find_program(CLPIPE_PYTEST NAMES pytest-3 pytest REQUIRED)
file(GLOB command_tests CONFIGURE_DEPENDS command/test_*.py)
foreach(file IN LISTS command_tests)
  cmake_path(GET file STEM name)
  string(REPLACE "test_" "command." name ${name})
  add_test(NAME ${name} COMMAND ${CLPIPE_PYTEST} -q -p no:cacheprovider "${file}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "CLPIPE=$<TARGET_FILE:clpipe>")
endforeach()
