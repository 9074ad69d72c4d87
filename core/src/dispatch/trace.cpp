#include "dispatch/trace.hpp"

#include "dispatch/choice.hpp"
#include "dispatch/modes.hpp"
#include "dispatch/subclasses.hpp"

namespace keyrail::core {
namespace {

struct Tracer {
  kr_step_visitor visit = nullptr;
  void* user = nullptr;
};

constinit thread_local Tracer tracer;

void show(const Context& call, kr_step_kind kind, const std::string& plugin,
          const std::string& name = {}, const char* reason = "") {
  const kr_step step{.struct_size = sizeof(kr_step),
                     .kind = kind,
                     .op = call.op,
                     .device = call.device,
                     .depth = this_thread.depth,
                     .call = &call,
                     .args = call.args,
                     .dtypes = leading_dtype(call),
                     .plugin = plugin.c_str(),
                     .name = name.c_str(),
                     .reason = reason};
  this_thread.keys &= ~key_traced;
  shielded([&] { tracer.visit(tracer.user, &step); });
  set_tracer(tracer.visit, tracer.user);
}

std::string name_of_handler(const Context& call, kr_key_set step, const std::string& plugin) {
  if ((step & KR_PLUGIN_KEYS) != 0) {
    for (const Key* key : steps.load()->keys) {
      if (key->bit == step) {
        return key->name;
      }
    }
    return "";
  }
  // Each type has a copy of its plugin's name.
  for (const Type* type : subclasses_in(call.arguments(), step)) {
    if (&type->plugin == &plugin) {
      return type->name;
    }
  }
  return "";
}

}  // namespace

void set_tracer(kr_step_visitor visit, void* user) noexcept {
  tracer = {visit, user};
  kr_key_set& keys = this_thread.keys;
  keys = visit != nullptr ? keys | key_traced : keys & ~key_traced;
}

void trace_mode(const Context& call, const kr_mode& mode) noexcept {
  const bool is_function = mode.instance.level == KR_LEVEL_FUNCTION;
  show(call, is_function ? KR_STEP_FUNCTION_MODE : KR_STEP_DISPATCH_MODE, mode.plugin, mode.name);
}

void trace_handler(const Context& call, kr_key_set step, const std::string& plugin) {
  const kr_step_kind subclass = step == KR_KEY_OVERRIDE ? KR_STEP_OVERRIDE : KR_STEP_WRAPPER;
  show(call, (step & KR_PLUGIN_KEYS) != 0 ? kr_step_kind{KR_STEP_KEY} : subclass, plugin,
       name_of_handler(call, step, plugin));
}

void trace_shape_rule(const Context& call) { show(call, KR_STEP_SHAPE_RULE, call.called().owner); }

void trace_passed_over(const Context& call, const Kernel& kernel) {
  show(call, KR_STEP_PASSED_OVER, kernel.plugin, kernel.device, why_passed_over(kernel, call));
}

void trace_formula(const Context& call, const kr_closure& formula) {
  const Operator& op = call.called();
  if (&formula == &unpack_arguments) {
    show(call, KR_STEP_UNPACKING, backend_of(call.device).plugin);
  } else {
    show(call, &formula == &op.adapter ? KR_STEP_ADAPTER : KR_STEP_DECOMPOSITION, op.owner);
  }
}

void trace_kernel(const Context& call, const Kernel& kernel) {
  show(call, kernel.is_fallback ? KR_STEP_FALLBACK : KR_STEP_KERNEL, kernel.plugin, kernel.device);
}

}  // namespace keyrail::core
