cmake_minimum_required(VERSION 3.18)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80)
endif()
project(gemm LANGUAGES CUDA)

find_package(smemplan REQUIRED)

add_executable(gemm gemm.cu)
smemplan_add_header(gemm LAYOUT gemm.smem.json)
