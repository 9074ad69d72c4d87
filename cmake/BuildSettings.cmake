# Compiler flags and the shape of the build folder: bin/, lib/ and the plugins in lib/keyrail/.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# -O2 builds much faster than -O3, and the loops that matter are vectorised by hand.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-ffunction-sections>")
add_link_options(LINKER:--gc-sections,--as-needed)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER "${CCACHE}")
  # Without this setting, ccache keeps nothing that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros "${CCACHE}")
endif()

# Parsing headers takes most of a small source's time. Each source still includes all that it needs:
# clang-tidy reads it without these.
function(keyrail_precompile target)
  target_precompile_headers(${target} PRIVATE ${ARGN} <algorithm> <charconv> <cmath> <functional>
                            <map> <memory> <mutex> <numeric> <optional> <set> <span> <vector>)
endfunction()

# For C++ that is compiled as the SDK is, and so can use its precompiled headers.
function(keyrail_reuse_sdk_headers target)
  target_compile_options(${target} PRIVATE -fPIC)
  target_precompile_headers(${target} REUSE_FROM keyrail_cpp)
endfunction()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(KEYRAIL_PLUGIN_DIRECTORY "${PROJECT_BINARY_DIR}/lib/keyrail")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# keyrail_install(TARGET DESTINATION [AS name] [HEADERS folder])
#
# With AS, it is Keyrail::name, here and after find_package(Keyrail). HEADERS are its public ones.
#
# The build folder has the shape of an installation, so a target is linked once for both. Otherwise
# CMake leaves room in its run path with empty entries, each of which means the working directory.
function(keyrail_install target destination)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "AS;HEADERS" "")
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH "$ORIGIN/../lib" INSTALL_RPATH_USE_LINK_PATH ON)
  set(export "")
  if(arg_AS)
    set(export EXPORT KeyrailTargets)
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${arg_AS})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
      add_executable(Keyrail::${arg_AS} ALIAS ${target})
    else()
      add_library(Keyrail::${arg_AS} ALIAS ${target})
    endif()
  endif()
  install(TARGETS ${target} ${export} DESTINATION ${destination})

  if(arg_HEADERS)
    cmake_path(ABSOLUTE_PATH arg_HEADERS)
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${arg_HEADERS}>"
                               $<INSTALL_INTERFACE:include>)
    install(DIRECTORY "${arg_HEADERS}/" DESTINATION include)
  endif()
endfunction()

# Adds each folder that matches a pattern and has a CMakeLists.txt, in the order of the patterns.
function(keyrail_add_folders)
  foreach(pattern IN LISTS ARGN)
    file(GLOB found CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
         "${pattern}/CMakeLists.txt")
    foreach(file IN LISTS found)
      get_filename_component(folder "${file}" DIRECTORY)
      add_subdirectory("${folder}")
    endforeach()
  endforeach()
endfunction()
