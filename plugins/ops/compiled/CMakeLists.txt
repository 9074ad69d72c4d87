keyrail_add_plugin(compiled SOURCES plugin.c)
