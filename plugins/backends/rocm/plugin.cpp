#include "start.hpp"

KEYRAIL_PLUGIN(plugin) { keyrail::gpu::start(plugin, "rocm"); }
