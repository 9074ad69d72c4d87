keyrail_add_plugin(meta SOURCES plugin.cpp)
