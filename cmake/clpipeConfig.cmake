include("${CMAKE_CURRENT_LIST_DIR}/clpipeTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/clpipeAddTests.cmake")
