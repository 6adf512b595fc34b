include(support/Support.cmake)
find_package(Threads REQUIRED)

# Beside the DLL on Windows, which has no run path.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")

# ---- Several devices from several threads

add_test_program(GemmMultiThreaded clblast
  gemm_multi_threaded/devices.c gemm_multi_threaded/main.c gemm_multi_threaded/options.c
  gemm_multi_threaded/split.c gemm_multi_threaded/system.c gemm_multi_threaded/worker.c)
target_link_libraries(GemmMultiThreaded PRIVATE Threads::Threads)

function(add_cold_start name)
  add_test(NAME ${name} COMMAND GemmMultiThreaded ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT OXBLAST_DISK_CACHE=0)
endfunction()

add_cold_start(two_devices_at_once -gpus 2 -parallel)
add_cold_start(two_devices_in_turn -gpus 2 -M 67 -N 129 -K 31)
add_cold_start(sixteen_threads_on_two_devices -gpus 2 -threads 16 -parallel)
add_cold_start(one_product_on_two_devices -gpus 2 -split -M 701 -N 997 -K 1500 -calls 3)

function(add_refusal name message)
  add_test(NAME ${name} COMMAND GemmMultiThreaded ${ARGN})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()

add_refusal(refuses_unknown_option "unknown option '-gpu'" -gpu 2)
add_refusal(refuses_missing_number "-K needs a number" -K)
add_refusal(refuses_negative_size "-M needs a whole number .* not '-5'" -M -5)
add_refusal(refuses_idle_devices "would leave some of the 2 devices idle" -gpus 2 -threads 1)

# ---- Exit and unloading with work in flight

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_test_program(exit_test clblast lifetime/exit.c lifetime/work.c)
  add_test(NAME exit_with_work_in_flight COMMAND exit_test)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND BUILD_SHARED_LIBS)
  add_library(work_plugin MODULE lifetime/work.c)
  use_test_support(work_plugin clblast)
  add_executable(unload_test lifetime/unload.c)
  target_compile_options(unload_test PRIVATE -Wall -Wextra -Wpedantic -Werror)
  target_link_libraries(unload_test PRIVATE ${CMAKE_DL_LIBS})
  add_test(NAME dlclose_with_work_in_flight COMMAND unload_test $<TARGET_FILE:work_plugin>)
endif()

# ---- The headers

add_test_program(half_test clblast half/main.c half/c_unit.c half/cpp_unit.cpp)
if(NOT MSVC)
  set_source_files_properties(half/c_unit.c PROPERTIES COMPILE_OPTIONS "-O0;-Wconversion")
endif()
add_test(NAME half_conversions COMMAND half_test)

add_test_program(cpp_api_test clblast cpp_api.cpp)
add_test(NAME cpp_api COMMAND cpp_api_test)

# ---- The examples

add_subdirectory(../examples examples)
foreach(example gemm_c gemm_ex_c gemm_cpp)
  use_strict_warnings(${example})
  add_test(NAME example_${example} COMMAND ${example})
  set_tests_properties(example_${example} PROPERTIES PASS_REGULAR_EXPRESSION "58 64[\r\n]+139 154")
endforeach()
use_strict_warnings(conjugate_gradients)
add_test(NAME example_conjugate_gradients COMMAND conjugate_gradients)
set_tests_properties(example_conjugate_gradients PROPERTIES PASS_REGULAR_EXPRESSION "500 of 500")

# ---- An install, used from outside

set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
add_test(NAME remove_old_install COMMAND "${CMAKE_COMMAND}" -E rm -rf "${prefix}")
# As a component, or it would replace install_manifest.txt, which the user uninstalls by.
add_test(NAME install COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}"
  --prefix "${prefix}" --component Unspecified)
set_tests_properties(remove_old_install install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(install PROPERTIES DEPENDS remove_old_install)

function(add_install_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED installed)
endfunction()

if(OXBLAST_BUILD_COMMAND)
  add_install_test(installed_command ${CMAKE_CROSSCOMPILING_EMULATOR}
    "${prefix}/${CMAKE_INSTALL_BINDIR}/${OXBLAST_COMMAND}" --help)
endif()
add_install_test(find_package "${CMAKE_CTEST_COMMAND}"
  --build-and-test "${CMAKE_CURRENT_SOURCE_DIR}/consumer" "${CMAKE_CURRENT_BINARY_DIR}/consumer"
  --build-generator "${CMAKE_GENERATOR}"
  --build-config Release
  --build-options "-DCMAKE_PREFIX_PATH=${prefix}" "-DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE}"
    "-DOpenCL_INCLUDE_DIR=${OpenCL_INCLUDE_DIR}" "-DOpenCL_LIBRARY=${OpenCL_LIBRARY}"
  --test-command "${CMAKE_CTEST_COMMAND}" -C Release --output-on-failure --no-tests=error)
if(UNIX)
  add_install_test(pkg_config "${CMAKE_CURRENT_SOURCE_DIR}/consumer/pkg-config.sh"
    "${prefix}/${CMAKE_INSTALL_LIBDIR}" "${CMAKE_C_COMPILER}")
endif()
