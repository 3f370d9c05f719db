cmake_minimum_required(VERSION 3.21)
project(finetti VERSION 0.1.0 LANGUAGES CXX)

option(FINETTI_PYTHON "Build the Python extension modules" ${SKBUILD})
option(FINETTI_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
set(FINETTI_CPU baseline CACHE STRING "CPU level of the C++ library: baseline, avx2 or avx512")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Eigen3 3.4 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(OpenMP COMPONENTS CXX)

add_subdirectory(cpp)
if(FINETTI_PYTHON)
  add_subdirectory(cpp/bindings)
else()
  finetti_add_core(finetti ${FINETTI_CPU})
  add_subdirectory(bench/cpp)
endif()
