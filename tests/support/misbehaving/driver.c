/* A library that is no plugin. */
__attribute__((visibility("default"))) int driver_open(void) { return 0; }
