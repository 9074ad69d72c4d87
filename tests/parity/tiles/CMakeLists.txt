keyrail_add_plugin(tiles SOURCES compiler.cpp plugin.cpp tiled.cpp
                   DIRECTORY "${PROJECT_BINARY_DIR}/tests/parity")
add_dependencies(keyrail_tiles keyrail_compiled)
