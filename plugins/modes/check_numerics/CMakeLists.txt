keyrail_add_plugin(check_numerics SOURCES plugin.cpp)
