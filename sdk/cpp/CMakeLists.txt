# The C++ layer. It is static, so each plugin and host carries its own and only C crosses between.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/saving/*.cpp)
add_library(keyrail_cpp STATIC ${sources})
target_include_directories(keyrail_cpp PRIVATE include)
target_compile_features(keyrail_cpp PUBLIC cxx_std_20)
target_link_libraries(keyrail_cpp PUBLIC Keyrail::abi)
keyrail_precompile(keyrail_cpp <keyrail/plugin.hpp>)
keyrail_install(keyrail_cpp lib AS cpp HEADERS include)

# The headers of src/saving, for the parts of Keyrail that write files. They are not installed.
add_library(keyrail_saving INTERFACE)
target_include_directories(keyrail_saving INTERFACE src)

add_subdirectory(generator)

# What a host links: the C++ layer, the operators' functions and the core.
add_library(keyrail_host INTERFACE)
target_link_libraries(keyrail_host INTERFACE Keyrail::aten Keyrail::cpp Keyrail::core)
keyrail_install(keyrail_host lib AS host)
