find_package(Threads REQUIRED)
find_package(hwy 1.0 REQUIRED CONFIG)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
keyrail_add_plugin(cpu SOURCES ${sources})
target_include_directories(keyrail_cpu PRIVATE .)
target_link_libraries(keyrail_cpu PRIVATE hwy::hwy Threads::Threads)
keyrail_precompile(keyrail_cpu <keyrail/kernels.hpp> <keyrail/loop.hpp>)
# GCC leaves most plain loops scalar at -O2 unless it is asked.
file(GLOB plain_loops CONFIGURE_DEPENDS copy.cpp engines/tile.cpp kernels/*.cpp)
set_source_files_properties(${plain_loops} PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
# The vector routines say where they fuse a multiplication and an addition.
file(GLOB_RECURSE vector_routines CONFIGURE_DEPENDS *routines.cpp)
set_source_files_properties(${vector_routines} PROPERTIES COMPILE_OPTIONS -ffp-contract=off
                            SKIP_PRECOMPILE_HEADERS ON)
# Below a frame that AddressSanitizer allocates at run time, Clang misaligns a 512-bit argument.
if(KEYRAIL_SANITIZERS MATCHES "address")
  set_property(SOURCE ${vector_routines} APPEND PROPERTY COMPILE_OPTIONS
               -mllvm -asan-stack-dynamic-alloca=0)
endif()
add_dependencies(keyrail_cpu keyrail_fused)
add_dependencies(demo_parts keyrail_cpu)

# A folder that needs another library adds it to keyrail_cpu in its own CMakeLists.txt.
keyrail_add_folders(*)
