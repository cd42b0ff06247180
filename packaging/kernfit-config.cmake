include("${CMAKE_CURRENT_LIST_DIR}/kernfit-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KernfitFunctions.cmake")
