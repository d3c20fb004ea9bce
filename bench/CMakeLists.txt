# The hand-written peer that bench/run measures clpipe against. It is optimised in every build type.
add_executable(bench_host EXCLUDE_FROM_ALL host.cpp)
clpipe_own_target(bench_host)
target_compile_options(bench_host PRIVATE -O3)
target_link_libraries(bench_host PRIVATE OpenCL::OpenCL)
set_target_properties(bench_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
