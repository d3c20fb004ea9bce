# The OpenCL loader puts this library between a program and its driver, for `clpipe capture`.
add_library(clpipe_layer MODULE)
clpipe_own_target(clpipe_layer)
clpipe_add_folder(clpipe_layer .)
target_link_libraries(clpipe_layer PRIVATE clpipe_library clpipe_internals)
target_include_directories(clpipe_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
target_link_options(clpipe_layer PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
set_target_properties(clpipe_layer PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(clpipe clpipe_layer)
