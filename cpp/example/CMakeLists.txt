cmake_minimum_required(VERSION 3.21)
project(coin LANGUAGES CXX)

find_package(finetti 0.1 REQUIRED)
add_executable(coin coin.cpp)
target_link_libraries(coin PRIVATE finetti::finetti)
