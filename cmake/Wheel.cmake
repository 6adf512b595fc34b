# What the Python package holds in its folder `native`. A wheel can have no links.

set(OXBLAST_SPARE_LOADER "" CACHE PATH "A folder with an OpenCL loader for machines that have none")

set(lib "${PROJECT_BINARY_DIR}/lib")
install(PROGRAMS ${shared_library} DESTINATION lib RENAME ${OXBLAST_SONAME})
install(PROGRAMS "${PROJECT_BINARY_DIR}/bin/${OXBLAST_COMMAND}" DESTINATION bin)
if(OXBLAST_BUILD_CBLAS)
  install(PROGRAMS "${lib}/${OXBLAST_CBLAS}" DESTINATION lib)
endif()
if(OXBLAST_SPARE_LOADER)
  install(DIRECTORY "${OXBLAST_SPARE_LOADER}/" DESTINATION loader)
endif()
