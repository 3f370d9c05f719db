add_executable(finetti_bench kernels.cpp)
target_link_libraries(finetti_bench PRIVATE finetti)
finetti_add_warnings(finetti_bench)
# It times inner kernels too, compiled as in the library.
target_include_directories(finetti_bench PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_compile_options(finetti_bench PRIVATE -ffp-contract=fast -fno-math-errno)
