# The Python package. The build leaves it importable from the folder `python`, and pip installs it.
set(package "${CMAKE_CURRENT_BINARY_DIR}/clpipe")

pybind11_add_module(clpipe_python NO_EXTRAS native.cpp)
clpipe_own_target(clpipe_python)
# pybind11's templates compile slowly at -O3. At -O0 they add 60 µs to each test under pytest.
target_compile_options(clpipe_python PRIVATE -O1)
target_include_directories(clpipe_python PRIVATE "${PROJECT_SOURCE_DIR}/lib/include")
target_compile_definitions(clpipe_python PRIVATE CLPIPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(clpipe_python PRIVATE clpipe_shared)
set_target_properties(clpipe_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}"
                      INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")
add_dependencies(clpipe_python clpipe)

file(GLOB sources CONFIGURE_DEPENDS clpipe/*.py clpipe/*.pyi clpipe/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  configure_file("${source}" "${package}/${name}" COPYONLY)
endforeach()

# pytest finds a plugin by its package's metadata. For an installed package, pyproject.toml gives the same.
file(CONFIGURE OUTPUT clpipe.dist-info/METADATA
     CONTENT "Metadata-Version: 2.1\nName: clpipe\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT clpipe.dist-info/entry_points.txt CONTENT "[pytest11]\nclpipe = clpipe.pytest_plugin\n")

if(SKBUILD)
  # The package holds the library and the executable that is its worker. A wheel cannot hold links.
  set_target_properties(clpipe_shared PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
  install(TARGETS clpipe_python DESTINATION clpipe COMPONENT python)
  install(TARGETS clpipe_shared LIBRARY DESTINATION clpipe/${CMAKE_INSTALL_LIBDIR} COMPONENT python NAMELINK_SKIP)
  install(TARGETS clpipe DESTINATION clpipe/${CMAKE_INSTALL_BINDIR} COMPONENT python)
  install(TARGETS clpipe DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT python)
  # The command looks for its capture layer relative to itself.
  install(TARGETS clpipe_layer DESTINATION "${SKBUILD_DATA_DIR}/${CMAKE_INSTALL_LIBDIR}/clpipe" COMPONENT python)
endif()
