if(NOT TARGET kernfit::kernfit)
  include("${CMAKE_CURRENT_LIST_DIR}/kernfit-targets.cmake")
  # The functions can be called from any folder of the project, so their target has to be seen there too.
  set_target_properties(kernfit::kernfit PROPERTIES IMPORTED_GLOBAL TRUE)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/KernfitFunctions.cmake")
