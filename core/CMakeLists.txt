add_library(keyrail_abi INTERFACE)
add_library(Keyrail::abi ALIAS keyrail_abi)
target_include_directories(keyrail_abi INTERFACE include)

add_library(keyrail_core INTERFACE)
add_library(Keyrail::core ALIAS keyrail_core)
