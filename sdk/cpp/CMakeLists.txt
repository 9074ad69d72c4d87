# The C++ layer. It is static, so each plugin and host carries its own and only C crosses between.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(keyrail_cpp STATIC ${sources})
add_library(Keyrail::cpp ALIAS keyrail_cpp)
target_include_directories(keyrail_cpp PUBLIC include)
target_compile_features(keyrail_cpp PUBLIC cxx_std_20)
target_link_libraries(keyrail_cpp PUBLIC Keyrail::abi)
keyrail_precompile(keyrail_cpp <keyrail/plugin.hpp>)

add_subdirectory(generator)

# What a host links: the C++ layer, the operators' functions and the core.
add_library(keyrail_host INTERFACE)
add_library(Keyrail::host ALIAS keyrail_host)
target_link_libraries(keyrail_host INTERFACE Keyrail::aten Keyrail::cpp Keyrail::core)
