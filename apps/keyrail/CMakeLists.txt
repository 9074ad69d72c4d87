# The `keyrail` command.
find_package(CLI11 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(keyrail ${sources})
target_include_directories(keyrail PRIVATE .)
target_link_libraries(keyrail PRIVATE Keyrail::model keyrail_saving CLI11::CLI11)
keyrail_reuse_sdk_headers(keyrail)
# Parsing a command line takes no time, and CLI11 builds three times faster unoptimised.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0
                            SKIP_PRECOMPILE_HEADERS ON)
include(templates.cmake)

add_dependencies(demo_parts keyrail)
keyrail_install(keyrail bin AS command)
