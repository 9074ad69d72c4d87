#include "declarations.hpp"
#include "devices/fallback.hpp"
#include "random/generator.hpp"

#include <keyrail/plugin.hpp>

namespace keyrail::aten {
/// Generated: calls each `declare_FAMILY` in this folder.
void declare_every_family(Declarations& ops);
}  // namespace keyrail::aten

KEYRAIL_PLUGIN(plugin) {
  keyrail::aten::Declarations ops;
  keyrail::aten::declare_every_family(ops);
  ops.add_to(plugin);
  keyrail::aten::add_generator_operators(plugin);
  plugin.add_fallback(keyrail::closure(keyrail::aten::run_on_host));
}
