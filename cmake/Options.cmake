option(CLPIPE_WERROR "Treat compiler warnings as errors" OFF)
option(CLPIPE_PRECOMPILE "Precompile the system headers that most files include" OFF)
option(CLPIPE_INSTALL "Build and install the shared library, manual and completions" ${PROJECT_IS_TOP_LEVEL})

# Gives one of clpipe's own targets its flags. None of them reaches a project that links to it.
function(clpipe_own_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  # A formula must give the same bits on every machine, so a * b + c is never fused.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                         -ffp-contract=off -fno-math-errno $<$<BOOL:${CLPIPE_WERROR}>:-Werror>)
  # GCC raises these on correct code: in inlined std::string calls, and in any source that a unity file includes.
  target_compile_options(${target} PRIVATE
                         "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:-Wno-restrict;-Wno-subobject-linkage>")
endfunction()

# Under CLPIPE_PRECOMPILE, precompiles the usual system headers for a target, and any that are named after it.
function(clpipe_precompile target)
  if(CLPIPE_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <filesystem> <memory> <optional> <set> <span>
                              <string> <variant> <vector> <fmt/core.h> ${ARGN})
  endif()
endfunction()

# Adds the sources of one folder. A unity build compiles each folder as one file.
function(clpipe_add_folder target folder)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp")
  target_sources(${target} PRIVATE ${sources})
  string(MAKE_C_IDENTIFIER "${folder}" group)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()
