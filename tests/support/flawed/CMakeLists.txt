keyrail_add_plugin(flawed SOURCES backend.cpp kernels.cpp
                   DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/flawed")
target_compile_options(keyrail_flawed PRIVATE -O1)
