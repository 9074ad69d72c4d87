#include <keyrail/plugin.hpp>

#include "operators/families.hpp"
#include "runtime/backend.hpp"

KEYRAIL_PLUGIN(plugin) {
  using namespace keyrail::opencl;
  plugin.add_backend("opencl", make_backend());

  const Operators operators(plugin.kernels("opencl"));
  add_pointwise(operators);
  add_reductions(operators);
  add_indexing(operators);
  add_products(operators);
  add_pooling(operators);
}
