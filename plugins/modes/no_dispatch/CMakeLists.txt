keyrail_add_plugin(no_dispatch SOURCES plugin.c)
