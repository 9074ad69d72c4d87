cmake_minimum_required(VERSION 3.22)
project(voice_detector LANGUAGES CXX)

if(NOT TARGET Keyrail::model)
  find_package(Keyrail 0.1 REQUIRED)
endif()
add_executable(voice_detector main.cpp)
target_link_libraries(voice_detector PRIVATE Keyrail::model)
set_target_properties(voice_detector PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/examples")
