# Linking names_key_folder builds the plugin and defines KEYRAIL_NAMES_KEY_FOLDER.
set(folder "${CMAKE_CURRENT_BINARY_DIR}/plugin")
keyrail_add_plugin(names_key SOURCES names_key.cpp DIRECTORY "${folder}")

add_library(names_key_folder INTERFACE)
target_compile_definitions(names_key_folder INTERFACE KEYRAIL_NAMES_KEY_FOLDER="${folder}")
add_dependencies(names_key_folder keyrail_names_key)
