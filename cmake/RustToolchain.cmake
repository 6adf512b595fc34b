# Finds cargo, and sets cargo_environment so that it builds for the system, the C++ compiler and
# the OpenCL that CMake chose.

find_program(OXBLAST_CARGO cargo
  HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin"
  NO_CMAKE_FIND_ROOT_PATH)
if(NOT OXBLAST_CARGO)
  message(FATAL_ERROR "oxblast is built with Rust, but cargo was not found. See https://rustup.rs")
endif()

# On Windows, Rust's default target may be for another C++ compiler than CMake's.
set(default_target "$ENV{CARGO_BUILD_TARGET}")
if(WIN32 AND NOT default_target AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(AMD64|x86_64)$")
  if(MINGW)
    set(default_target x86_64-pc-windows-gnu)
  else()
    set(default_target x86_64-pc-windows-msvc)
  endif()
endif()
set(OXBLAST_CARGO_TARGET "${default_target}" CACHE STRING "Rust's target, if it is not this machine")
if(CMAKE_CROSSCOMPILING AND NOT OXBLAST_CARGO_TARGET)
  message(FATAL_ERROR "To cross-compile oxblast, name Rust's target, such as "
    "-DOXBLAST_CARGO_TARGET=aarch64-unknown-linux-gnu")
endif()

# Only what differs from cargo's defaults: it builds again whenever one of these changes.
set(cargo_environment --unset=CARGO_BUILD_TARGET)
if(OXBLAST_CARGO_TARGET)
  set(cargo_environment "CARGO_BUILD_TARGET=${OXBLAST_CARGO_TARGET}")
endif()

if(CMAKE_CROSSCOMPILING AND NOT MSVC)
  string(MAKE_C_IDENTIFIER "CARGO_TARGET_${OXBLAST_CARGO_TARGET}_LINKER" linker_variable)
  string(TOUPPER "${linker_variable}" linker_variable)
  list(APPEND cargo_environment "${linker_variable}=${CMAKE_C_COMPILER}")
endif()
cmake_path(GET CMAKE_CXX_COMPILER FILENAME compiler_name)
if(NOT MSVC AND NOT compiler_name STREQUAL "c++")
  list(APPEND cargo_environment "CXX=${CMAKE_CXX_COMPILER}")
endif()

if(NOT APPLE)
  cmake_path(GET OpenCL_LIBRARY PARENT_PATH opencl_lib_dir)
  if(NOT OpenCL_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    list(APPEND cargo_environment "OXBLAST_OPENCL_INCLUDE_DIR=${OpenCL_INCLUDE_DIR}")
  endif()
  if(NOT opencl_lib_dir IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    list(APPEND cargo_environment "OXBLAST_OPENCL_LIB_DIR=${opencl_lib_dir}")
  endif()
endif()
