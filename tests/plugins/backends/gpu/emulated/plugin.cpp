#include "start.hpp"

KEYRAIL_PLUGIN(plugin) {
  keyrail::gpu::start(plugin, EMULATED_WARP_SIZE == 32 ? "emulated32" : "emulated64");
}
