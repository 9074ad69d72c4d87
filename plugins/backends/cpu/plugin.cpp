#include <keyrail/plugin.hpp>

#include "backend.hpp"
#include "families.hpp"

KEYRAIL_PLUGIN(plugin) {
  using namespace keyrail::cpu;

  plugin.add_backend("cpu", make_backend());
}
