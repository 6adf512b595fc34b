# A project of its own, which knows oxblast only as an installed CLBlast. It never looks for OpenCL.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES C CXX)

find_package(CLBlast 2 QUIET)
if(CLBlast_FOUND)
  message(FATAL_ERROR "CLBlast ${CLBlast_VERSION} was accepted for version 2")
endif()
find_package(CLBlast 1.6 REQUIRED)
find_package(CLBlast REQUIRED) # Large projects ask more than once.

include(../support/Support.cmake)
enable_testing()

if(WIN32)
  # Windows has no run path, and looks beside the program.
  get_target_property(dll clblast IMPORTED_LOCATION)
  file(COPY "${dll}" DESTINATION .)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>")
endif()

function(add_consumer name library source)
  add_test_program(${name} ${library} ${source})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_consumer(c_shared clblast main.c)
add_consumer(c_static clblast::static main.c)
add_consumer(cpp_shared clblast::clblast ../cpp_api.cpp)
add_consumer(cpp_static clblast::static ../cpp_api.cpp)
