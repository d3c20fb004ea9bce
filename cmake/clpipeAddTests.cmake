include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# clpipe_add_tests([FILES] file... [PREFIX text] [ARGS argument...] [PROPERTIES name value...])
#
# Makes each case of the files a CTest test. The cases are listed whenever CTest starts, so they follow edits
# to the files, and the device of the machine that runs them.
function(clpipe_add_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "PREFIX" "FILES;ARGS;PROPERTIES")
  set(files ${arg_UNPARSED_ARGUMENTS} ${arg_FILES})
  if(NOT files)
    message(FATAL_ERROR "clpipe_add_tests needs at least one pipeline file")
  endif()

  set(script "include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/clpipeListTests.cmake]==])\n")
  foreach(file IN LISTS files)
    cmake_path(ABSOLUTE_PATH file NORMALIZE OUTPUT_VARIABLE path)
    cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${CMAKE_SOURCE_DIR}" OUTPUT_VARIABLE shown)
    string(APPEND script "_clpipe_list_tests(")
    foreach(word "$<TARGET_FILE:clpipe::cli>" "${path}" "${shown}" "${CMAKE_CURRENT_BINARY_DIR}"
                 "${arg_PREFIX}" "${arg_ARGS}" "${arg_PROPERTIES}")
      string(APPEND script " [==[${word}]==]")
    endforeach()
    string(APPEND script ")\n")
  endforeach()

  string(MD5 digest "${script}")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/clpipe_tests_${digest}")
  get_property(several_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(several_configurations)
    file(GENERATE OUTPUT "${stem}-$<LOWER_CASE:$<CONFIG>>.cmake" CONTENT "${script}")
    file(WRITE "${stem}.cmake" [[
if(NOT CTEST_CONFIGURATION_TYPE)
  message(FATAL_ERROR "the tests of clpipe_add_tests need a configuration, as in: ctest -C Release")
endif()
string(TOLOWER "${CTEST_CONFIGURATION_TYPE}" configuration)
]] "include(\"${stem}-\${configuration}.cmake\")\n")
  else()
    file(GENERATE OUTPUT "${stem}.cmake" CONTENT "${script}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${stem}.cmake")
endfunction()
cmake_policy(POP)
