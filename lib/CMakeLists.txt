# A folder may include only the folders listed before it.
set(layers
    base data formats expr yaml pipeline device memory reference expand source ptx program bind schedule result verify
    offload execute report opencl replay cuda backends process suite tools tune api capture)

add_library(clpipe_library STATIC)
add_library(clpipe::clpipe ALIAS clpipe_library)
clpipe_own_target(clpipe_library)
clpipe_precompile(clpipe_library)
set_target_properties(clpipe_library PROPERTIES OUTPUT_NAME clpipe
                      POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
if(CLPIPE_CUDA_INCLUDE_DIR)
  # The toolkit has its own copies of the OpenCL headers, so its folder is searched last.
  target_compile_options(clpipe_library PRIVATE "-idirafter${CLPIPE_CUDA_INCLUDE_DIR}")
  set_source_files_properties(backends/backends.cpp PROPERTIES COMPILE_DEFINITIONS CLPIPE_HAS_CUDA)
  cmake_path(GET CLPIPE_CUDA_INCLUDE_DIR PARENT_PATH toolkit)
  set_source_files_properties(program/nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS "CLPIPE_CUDA_TOOLKIT=\"${toolkit}\"")
else()
  message(STATUS "clpipe: cuda.h was not found, so the CUDA back end is left out")
  list(REMOVE_ITEM layers cuda)
endif()
foreach(layer IN LISTS layers)
  clpipe_add_folder(clpipe_library ${layer})
endforeach()
clpipe_embed_html_page(clpipe_library "${CMAKE_CURRENT_SOURCE_DIR}/report/html_page")

# The library carries the script that runs Python references.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS reference/server.py)
file(READ reference/server.py server)
file(CONFIGURE OUTPUT python_server.cpp @ONLY CONTENT [[
#include "reference/python_process.hpp"
const std::string_view clpipe::core::python_server_source = R"python(@server@)python";
]])
target_sources(clpipe_library PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/python_server.cpp")

# Where the library looks for the clpipe executable, which is its worker.
include(GNUInstallDirs)
file(RELATIVE_PATH bin_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
set_source_files_properties(process/worker_program.cpp PROPERTIES COMPILE_DEFINITIONS
                            "CLPIPE_BIN_FROM_LIB=\"${bin_from_lib}\";CLPIPE_BUILT_PROGRAM=\"$<TARGET_FILE:clpipe>\"")

# Where `clpipe capture` looks for its layer, and for an OpenCL loader that takes layers.
file(RELATIVE_PATH lib_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
find_library(CLPIPE_LOADER libOpenCL.so.1 DOC "The OpenCL loader that captured programs get")
set_source_files_properties(capture/recorded_run.cpp PROPERTIES COMPILE_DEFINITIONS
                            "CLPIPE_LIB_FROM_BIN=\"${lib_from_bin}\";CLPIPE_LOADER=\"${CLPIPE_LOADER}\"")

# What the executable and the tests need to reach inside the library.
add_library(clpipe_internals INTERFACE)
target_include_directories(clpipe_internals INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(clpipe_internals SYSTEM INTERFACE ${CLPIPE_CLHPP_INCLUDE_DIR}
                           ${CLPIPE_RANDOM123_INCLUDE_DIR} ${CLPIPE_SPIRV_INCLUDE_DIR} ${CLPIPE_XXHASH_INCLUDE_DIR}
                           ${CLPIPE_ZIP_INCLUDE_DIR})
target_compile_definitions(clpipe_internals INTERFACE CLPIPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(clpipe_internals INTERFACE fmt::fmt spdlog::spdlog nlohmann_json::nlohmann_json)

target_include_directories(clpipe_library PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(clpipe_library PRIVATE $<BUILD_INTERFACE:clpipe_internals> ${CLPIPE_LINKED_LIBRARIES})
