#include "operators.hpp"

KEYRAIL_PLUGIN(plugin) {
  keyrail::fused::add_convolution(plugin);
  keyrail::fused::add_linear(plugin);
  keyrail::fused::add_pointwise(plugin);
}
