include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The installed library is shared, so that a program links to it without the development packages of its
# dependencies. It is made of the static library's objects, and exports only the public header's names.
add_library(clpipe_shared SHARED $<TARGET_OBJECTS:clpipe_library>)
target_compile_features(clpipe_shared INTERFACE cxx_std_20)
target_link_libraries(clpipe_shared PRIVATE ${CLPIPE_LINKED_LIBRARIES})
target_link_options(clpipe_shared PRIVATE LINKER:--as-needed)
set_target_properties(clpipe_shared PROPERTIES OUTPUT_NAME clpipe EXPORT_NAME clpipe LINKER_LANGUAGE CXX
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
# Dependencies outside the system's folders are still found after installing.
set_target_properties(clpipe clpipe_shared clpipe_layer PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS clpipe clpipe_shared EXPORT clpipe INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS clpipe_layer LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/clpipe)
install(DIRECTORY lib/include/ TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/clpipe)
install(EXPORT clpipe NAMESPACE clpipe:: FILE clpipeTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(clpipeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/clpipeConfig.cmake cmake/clpipeAddTests.cmake cmake/clpipeListTests.cmake
              "${PROJECT_BINARY_DIR}/clpipeConfigVersion.cmake" DESTINATION ${package_dir})

install(DIRECTORY pipelines kernels DESTINATION ${CMAKE_INSTALL_DATADIR}/clpipe/examples
        PATTERN out EXCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

# What the executable prints about itself cannot drift from it.
set(printed "${PROJECT_BINARY_DIR}/share")
file(MAKE_DIRECTORY "${printed}")
add_custom_command(
  OUTPUT "${printed}/clpipe.schema.json" "${printed}/clpipe.1" "${printed}/clpipe.bash" "${printed}/_clpipe"
  COMMAND clpipe schema > clpipe.schema.json
  COMMAND clpipe manual > clpipe.1
  COMMAND clpipe completion bash > clpipe.bash
  COMMAND clpipe completion zsh > _clpipe
  DEPENDS clpipe WORKING_DIRECTORY "${printed}" COMMENT "Writing the schema, manual and completions")
add_custom_target(clpipe_printed ALL DEPENDS "${printed}/clpipe.1")
add_dependencies(clpipe_product clpipe_shared clpipe_printed)
install(FILES "${printed}/clpipe.schema.json" DESTINATION ${CMAKE_INSTALL_DATADIR}/clpipe)
install(FILES "${printed}/clpipe.1" DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES "${printed}/clpipe.bash" DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME clpipe)
install(FILES "${printed}/_clpipe" DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "the clpipe authors")
  set(CPACK_PACKAGE_DESCRIPTION
      "One YAML file declares memory, kernels, steps, checks and sweeps, in place of
a hand-written OpenCL host program. This package has the command, the C++
library, its CMake package and the examples.")
  set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/cmake/DebianLayout.cmake")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, oclgrind")
  include(CPack)
endif()
