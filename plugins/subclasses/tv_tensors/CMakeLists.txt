keyrail_add_plugin(tv_tensors SOURCES plugin.cpp constructors.cpp)
