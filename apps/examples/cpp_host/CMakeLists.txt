cmake_minimum_required(VERSION 3.22)
project(cpp_host LANGUAGES CXX)

find_package(Keyrail 0.1 REQUIRED)
add_executable(cpp_host main.cpp)
target_link_libraries(cpp_host PRIVATE Keyrail::model)
