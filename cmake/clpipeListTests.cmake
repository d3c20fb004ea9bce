# Read by CTest, not by CMake: see clpipe_add_tests.
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# Adds a test that runs the caller's file with one more option. Its status 4 means "skipped".
function(_clpipe_add_test name option)
  string(MD5 key "${name}")
  get_property(taken GLOBAL PROPERTY clpipe_test_${key})
  set_property(GLOBAL APPEND_STRING PROPERTY clpipe_test_${key} "x")
  if(taken)
    string(LENGTH "x${taken}" count)
    string(APPEND name " (${count})")
  endif()
  add_test("${name}" "${executable}" run "${path}" "${option}" ${arguments})
  set_tests_properties("${name}" PROPERTIES SKIP_RETURN_CODE 4 WORKING_DIRECTORY "${folder}" ${properties})
endfunction()

function(_clpipe_list_tests executable path shown folder prefix arguments properties)
  execute_process(COMMAND "${executable}" run "${path}" --list ${arguments} WORKING_DIRECTORY "${folder}"
                  RESULT_VARIABLE status OUTPUT_VARIABLE ids ERROR_QUIET)
  if(NOT status EQUAL 0 OR ids STREQUAL "")
    # A file that gives no cases is one test, which shows why.
    _clpipe_add_test("${prefix}${shown}" --color=auto)
    return()
  endif()

  # These characters have a meaning in CMake's lists, so they are hidden while the lines are taken apart.
  string(REPLACE "%" "%p" text "${ids}")
  string(REPLACE "\\" "%b" text "${text}")
  string(REPLACE ";" "%s" text "${text}")
  string(REPLACE "[" "%o" text "${text}")
  string(REPLACE "]" "%c" text "${text}")
  string(REGEX MATCHALL "[^\n]+" lines "${text}")
  list(REMOVE_DUPLICATES lines)
  foreach(id IN LISTS lines)
    string(REPLACE "%c" "]" id "${id}")
    string(REPLACE "%o" "[" id "${id}")
    string(REPLACE "%s" ";" id "${id}")
    string(REPLACE "%b" "\\" id "${id}")
    string(REPLACE "%p" "%" id "${id}")
    _clpipe_add_test("${prefix}${id}" "--case=${id}")
  endforeach()
endfunction()

cmake_policy(POP)
