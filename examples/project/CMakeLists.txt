cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs to build for")
project(mode LANGUAGES CXX CUDA)

# A real project keeps one of these two ways.
if(KERNFIT_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(kernfit GIT_REPOSITORY "${KERNFIT_REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(kernfit)
else()
  find_package(kernfit 0.1 REQUIRED)
endif()

add_executable(mode mode.cu)
kernfit_enable(mode)

enable_testing()
kernfit_add_gate(mode BASELINE kernels.json)
