keyrail_add_plugin(fragile SOURCES fragile.cpp
                   DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/fragile")
add_dependencies(keyrail_fragile keyrail_aten keyrail_cpu keyrail_fused)
