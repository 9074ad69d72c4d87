// Named dimensions. The core gives a named tensor this plugin's key, which loads it.
#include "dim_arguments.hpp"
#include "named_call.hpp"
#include "operators.hpp"

#include <keyrail/plugin.hpp>

namespace keyrail::names {
namespace {

void apply_rule(const Plan& plan, const kr_call* raw, const kr_value* args, kr_value* slots) {
  NamedCall call(plan, raw, args, slots);
  plan.rule(call);
}

kr_status handle(void* /*state*/, const kr_call* raw, const kr_value* args, kr_value* slots) {
  return guarded([&] {
    const Plan& plan = plan_for(raw->op);
    if (has_named_dims(plan, args)) {
      apply_rule(plan, raw, PositionalArguments(plan, args).data(), slots);
    } else {
      apply_rule(plan, raw, args, slots);
    }
  });
}

}  // namespace
}  // namespace keyrail::names

KEYRAIL_PLUGIN(plugin) {
  const kr_key_set key =
      plugin.add_key({.name = "names", .handler = {keyrail::names::handle, nullptr}});
  plugin.add_switch("no_names", key);
  keyrail::names::add_operators(plugin);
}
