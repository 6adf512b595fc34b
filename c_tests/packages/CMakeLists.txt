# A user's project, for scripts/packages.sh: GemmMultiThreaded on the shared and the static library.
# It takes oxblast from GIT_URL, from the folder SOURCE, or else from an install.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES C)

# Before oxblast is added, so that any test of its own would show.
enable_testing()

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(oxblast GIT_REPOSITORY "${GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(oxblast)
elseif(SOURCE)
  add_subdirectory("${SOURCE}" oxblast)
else()
  find_package(CLBlast 1.7 REQUIRED)
endif()

find_package(Threads REQUIRED)
include(../support/Support.cmake)
file(GLOB sources ../gemm_multi_threaded/*.c)
add_test_program(on_shared "clblast;Threads::Threads" ${sources})
add_test_program(on_static "clblast::static;Threads::Threads" ${sources})
