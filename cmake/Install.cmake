# What `cmake --install` installs. The result can be moved: no file in it names the prefix.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(lib "${PROJECT_BINARY_DIR}/lib")
set(bin "${PROJECT_BINARY_DIR}/bin")
set(package "${PROJECT_BINARY_DIR}/package")

if(WIN32)
  install(PROGRAMS "${bin}/${OXBLAST_SHARED}" TYPE BIN)
else()
  install(PROGRAMS "${lib}/${OXBLAST_SHARED}" TYPE LIB)
endif()
install(FILES "${lib}/${OXBLAST_LINK}" "${lib}/${OXBLAST_STATIC}" TYPE LIB)
if(OXBLAST_BUILD_COMMAND)
  install(PROGRAMS "${bin}/${OXBLAST_COMMAND}" TYPE BIN)
endif()
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(cmake_dir "${CMAKE_INSTALL_LIBDIR}/cmake/CLBlast")
configure_package_config_file(cmake/CLBlastConfig.cmake.in "${package}/CLBlastConfig.cmake"
  INSTALL_DESTINATION "${cmake_dir}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_BINDIR)
write_basic_package_version_file("${package}/CLBlastConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion)
install(FILES
  "${package}/CLBlastConfig.cmake" "${package}/CLBlastConfigVersion.cmake"
  cmake/CLBlastTargets.cmake cmake/Platform.cmake
  DESTINATION "${cmake_dir}")

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
  BASE_DIRECTORY "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" OUTPUT_VARIABLE pc_to_prefix)
cmake_path(APPEND pc_includedir "\${prefix}" "${CMAKE_INSTALL_INCLUDEDIR}")
cmake_path(APPEND pc_libdir "\${prefix}" "${CMAKE_INSTALL_LIBDIR}")
list(JOIN OXBLAST_SYSTEM_LIBRARIES " -l" pc_system_libraries)
if(APPLE)
  set(pc_opencl "-framework OpenCL")
else()
  set(pc_opencl "-lOpenCL")
endif()
configure_file(cmake/clblast.pc.in "${package}/clblast.pc" @ONLY)
install(FILES "${package}/clblast.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
