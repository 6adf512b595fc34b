# The targets clblast, clblast::clblast and clblast::static, for the build tree and for an install.
# It needs the variables of Platform.cmake and of find_package(OpenCL).

function(oxblast_import_targets)
  cmake_parse_arguments(PARSE_ARGV 0 arg "GLOBAL" "INCLUDE_DIR;LIBRARY_DIR;BINARY_DIR" "")
  set(scope "")
  if(arg_GLOBAL)
    set(scope GLOBAL)
  endif()

  add_library(clblast SHARED IMPORTED ${scope})
  add_library(clblast::clblast ALIAS clblast)
  if(WIN32)
    set_target_properties(clblast PROPERTIES
      IMPORTED_LOCATION "${arg_BINARY_DIR}/${OXBLAST_SHARED}"
      IMPORTED_IMPLIB "${arg_LIBRARY_DIR}/${OXBLAST_LINK}"
      INTERFACE_COMPILE_DEFINITIONS CLBLAST_DLL)
  else()
    set_target_properties(clblast PROPERTIES
      IMPORTED_LOCATION "${arg_LIBRARY_DIR}/${OXBLAST_SHARED}")
  endif()

  add_library(clblast_static STATIC IMPORTED ${scope})
  add_library(clblast::static ALIAS clblast_static)
  set_target_properties(clblast_static PROPERTIES
    IMPORTED_LOCATION "${arg_LIBRARY_DIR}/${OXBLAST_STATIC}")

  # Programs such as llama.cpp link to `clblast` alone, and count on it for OpenCL.
  set_target_properties(clblast clblast_static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${arg_INCLUDE_DIR};${OpenCL_INCLUDE_DIRS}"
    INTERFACE_LINK_LIBRARIES "${OpenCL_LIBRARIES}")
  target_link_libraries(clblast_static INTERFACE ${OXBLAST_SYSTEM_LIBRARIES})
endfunction()
