# This folder also builds alone, against an installed SDK.
if(NOT COMMAND keyrail_add_plugin)
  cmake_minimum_required(VERSION 3.22)
  project(KeyrailOpenCL LANGUAGES CXX)
  find_package(Keyrail REQUIRED)
  find_package(OpenCL 1.2 REQUIRED)
endif()

find_package(OpenCL 1.2 QUIET)
if(NOT OpenCL_FOUND)
  message(STATUS "Skipping the opencl plugin: OpenCL's headers and loader were not found")
  return()
endif()

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl kernels/*.h)
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/kernel_sources.inc")
add_custom_command(OUTPUT "${embedded}" DEPENDS embed.cmake ${kernels} VERBATIM
                   COMMAND "${CMAKE_COMMAND}" "-DFILES=${kernels}" "-DOUTPUT=${embedded}"
                           -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake")

file(GLOB sources CONFIGURE_DEPENDS plugin.cpp runtime/*.cpp operators/*.cpp)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME keyrail-opencl)
keyrail_add_plugin(opencl SOURCES ${sources} "${embedded}")
target_include_directories(keyrail_opencl PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(keyrail_opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(keyrail_opencl PRIVATE OpenCL::OpenCL)
