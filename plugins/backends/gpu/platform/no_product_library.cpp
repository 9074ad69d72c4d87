// For a plugin that has no library for matrix products.
#include "platform/libraries.hpp"

namespace keyrail::gpu {

bool libraries::multiply(Queue& /*queue*/, const Product& /*product*/) { return false; }

}  // namespace keyrail::gpu
