# Builds oxblast through cargo, and installs it the way CLBlast installs itself.
cmake_minimum_required(VERSION 3.21)

# The version is that of CLBlast's interface, which find_package and pkg-config are asked for.
project(oxblast VERSION 1.7.0 LANGUAGES C CXX)

option(OXBLAST_BUILD_COMMAND "Build the oxblast command" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(OXBLAST_BUILD_CBLAS "Build liboxblast_cblas, the BLAS for host pointers"
  ${PROJECT_IS_TOP_LEVEL} "CMAKE_SYSTEM_NAME STREQUAL Linux" OFF)
option(OXBLAST_BUILD_TESTS "Build the C and C++ tests and examples" ${PROJECT_IS_TOP_LEVEL})

find_package(OpenCL REQUIRED)
include(cmake/Platform.cmake)
include(cmake/RustToolchain.cmake)
include(cmake/Cargo.cmake)

include(cmake/CLBlastTargets.cmake)
oxblast_import_targets(GLOBAL
  INCLUDE_DIR "${PROJECT_SOURCE_DIR}/include"
  LIBRARY_DIR "${PROJECT_BINARY_DIR}/lib"
  BINARY_DIR "${PROJECT_BINARY_DIR}/bin")
add_dependencies(clblast oxblast_cargo)
add_dependencies(clblast_static oxblast_cargo)

include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
  # `sudo make install` must not run cargo as root.
  set(CMAKE_SKIP_INSTALL_ALL_DEPENDENCY ON)
endif()

if(OXBLAST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(c_tests)
endif()
