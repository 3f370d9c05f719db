# The core as a static library for one CPU level. Levels are never linked together: the linker
# would merge their inline functions, and an older processor would meet newer instructions.
function(finetti_add_core target level)
  set(root ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/*.cpp)
  add_library(${target} STATIC ${sources})
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}/include> PRIVATE ${root}/src)
  target_link_libraries(${target} PUBLIC Eigen3::Eigen)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(${target} PUBLIC OpenMP::OpenMP_CXX)
  endif()
  target_compile_definitions(${target} PUBLIC EIGEN_DONT_PARALLELIZE EIGEN_FAST_MATH=0)
  target_compile_options(${target} PRIVATE -ffp-contract=fast -fno-math-errno)
  finetti_add_warnings(${target})

  # Public, because Eigen's alignment follows the level.
  if(level STREQUAL "avx2")
    target_compile_options(${target} PUBLIC -march=x86-64-v3)
  elseif(level STREQUAL "avx512")
    # GCC 12 warns about its own AVX-512 header.
    target_compile_options(${target} PUBLIC -march=x86-64-v4
      $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
  elseif(NOT level STREQUAL "baseline")
    message(FATAL_ERROR "The CPU level must be baseline, avx2 or avx512, not '${level}'")
  endif()
endfunction()

function(finetti_add_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:GNU>:-Wno-ignored-attributes> $<$<BOOL:${FINETTI_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()
