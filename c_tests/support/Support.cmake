# add_test_program(<name> <library> <source>...): a program that links to <library> and the shared
# test code, in strict C99 or C++11, with warnings as errors.

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_CXX_EXTENSIONS OFF)

function(add_test_program name library)
  add_executable(${name} ${ARGN})
  use_test_support(${name} "${library}")
endfunction()

function(use_test_support name library)
  target_sources(${name} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support.c")
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  target_compile_definitions(${name} PRIVATE CL_TARGET_OPENCL_VERSION=120 CL_SILENCE_DEPRECATION)
  target_link_libraries(${name} PRIVATE ${library} ${CMAKE_DL_LIBS})
  use_strict_warnings(${name})
endfunction()

function(use_strict_warnings name)
  # Otherwise our headers would count as the system's, and their warnings would be hidden.
  set_target_properties(${name} PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
  if(MSVC)
    target_compile_options(${name} PRIVATE /W4 /D_CRT_SECURE_NO_WARNINGS)
  else()
    target_compile_options(${name} PRIVATE -O2 -Wall -Wextra -Wpedantic -Werror)
  endif()
endfunction()
