keyrail_add_plugin(deferred SOURCES deferred.cpp
                   DIRECTORY "${PROJECT_BINARY_DIR}/tests/plugins/deferred")
