# A project of its own: cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=<oxblast's prefix>
cmake_minimum_required(VERSION 3.18)
project(oxblast_examples LANGUAGES C CXX)

if(NOT TARGET clblast)
  find_package(CLBlast 1.7 REQUIRED)
endif()

add_executable(gemm_c gemm.c)
target_link_libraries(gemm_c PRIVATE clblast)

add_executable(gemm_ex_c gemm_ex.c)
target_link_libraries(gemm_ex_c PRIVATE clblast)

add_executable(conjugate_gradients conjugate_gradients.c)
target_link_libraries(conjugate_gradients PRIVATE clblast)

add_executable(gemm_cpp gemm.cpp)
target_compile_features(gemm_cpp PRIVATE cxx_std_11)
target_link_libraries(gemm_cpp PRIVATE clblast)
