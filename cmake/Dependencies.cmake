find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)
find_package(PNG REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_path(CLPIPE_CLHPP_INCLUDE_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS} REQUIRED)
find_path(CLPIPE_RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(CLPIPE_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp REQUIRED)
find_path(CLPIPE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
# Debian's CMake package of libzip fails unless its command-line tools are installed too.
find_path(CLPIPE_ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(CLPIPE_ZIP_LIBRARY zip REQUIRED)
# The CUDA back end needs only this header. The driver and NVRTC are loaded at run time.
find_path(CLPIPE_CUDA_INCLUDE_DIR cuda.h HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)

# yaml-cpp 0.8 moved its target into a namespace.
if(TARGET yaml-cpp::yaml-cpp)
  set(CLPIPE_YAML_TARGET yaml-cpp::yaml-cpp)
else()
  set(CLPIPE_YAML_TARGET yaml-cpp)
endif()

set(CLPIPE_LINKED_LIBRARIES fmt::fmt spdlog::spdlog ${CLPIPE_YAML_TARGET} OpenCL::OpenCL PNG::PNG
                            pugixml::pugixml ${CLPIPE_ZIP_LIBRARY} Threads::Threads)
