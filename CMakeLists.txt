# Builds oxblast through cargo, and installs it the way CLBlast installs itself.
cmake_minimum_required(VERSION 3.21)

# The version is that of CLBlast's interface, which find_package and pkg-config are asked for.
project(oxblast VERSION 1.7.0 LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_SHARED_LIBS "Build the shared library, as well as the static one" ON)
elseif(NOT DEFINED BUILD_SHARED_LIBS)
  # Not in the cache, where it would change the other project's own libraries.
  set(BUILD_SHARED_LIBS ON)
endif()
option(OXBLAST_BUILD_COMMAND "Build the oxblast command" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
set(cblas_by_default OFF)
if(PROJECT_IS_TOP_LEVEL AND BUILD_SHARED_LIBS)
  set(cblas_by_default ON)
endif()
cmake_dependent_option(OXBLAST_BUILD_CBLAS "Build liboxblast_cblas, the BLAS for host pointers"
  ${cblas_by_default} "CMAKE_SYSTEM_NAME STREQUAL Linux" OFF)
option(OXBLAST_BUILD_TESTS "Build the C and C++ tests and examples" ${PROJECT_IS_TOP_LEVEL})

find_package(OpenCL REQUIRED)
include(cmake/Platform.cmake)
include(cmake/RustToolchain.cmake)
include(cmake/Cargo.cmake)

include(cmake/CLBlastTargets.cmake)
set(library_description IS_SHARED "${BUILD_SHARED_LIBS}"
  SHARED ${OXBLAST_SHARED} SONAME ${OXBLAST_SONAME} LINK ${OXBLAST_LINK} STATIC ${OXBLAST_STATIC}
  SYSTEM_LIBRARIES ${OXBLAST_SYSTEM_LIBRARIES})
oxblast_import_targets(GLOBAL ${library_description}
  INCLUDE_DIR "${PROJECT_SOURCE_DIR}/include"
  LIBRARY_DIR "${PROJECT_BINARY_DIR}/lib"
  BINARY_DIR "${PROJECT_BINARY_DIR}/bin")
add_dependencies(clblast oxblast_cargo)
add_dependencies(clblast_static oxblast_cargo)

if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Wheel.cmake)
  return()
endif()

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
