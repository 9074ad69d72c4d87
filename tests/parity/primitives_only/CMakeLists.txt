keyrail_add_plugin(primitives_only SOURCES primitives_only.cpp
                   DIRECTORY "${PROJECT_BINARY_DIR}/tests/parity")
