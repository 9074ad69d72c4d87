#include "inspection/routes.hpp"

#include "dispatch/choice.hpp"
#include "dispatch/modes.hpp"
#include "loader/catalog.hpp"

namespace keyrail::core {
namespace {

class StepList {
 public:
  StepList(const Operator& op, kr_device device) : op_(op), device_(device) {}

  void add(kr_step_kind kind, kr_dtype_set dtypes, const std::string& plugin, const char* name = "",
           const char* reason = "") {
    if (dtypes != 0) {
      steps_.push_back({sizeof(kr_step), kind, &op_, device_, 0, nullptr, nullptr, dtypes,
                        plugin.c_str(), name, reason});
    }
  }

  void add_modes(kr_step_kind kind, kr_level level) {
    const bool is_on = (active_keys(0) & key_of(level)) != 0;
    for (const ModeEntry* entry = this_thread.modes[level]; is_on && entry != nullptr;
         entry = entry->below) {
      add(kind, KR_ALL_DTYPES, entry->mode->plugin, entry->mode->name.c_str());
    }
  }

  void add_keys() {
    for (const Key* key : steps.load()->keys) {
      if ((active_keys(0) & key->bit) != 0) {
        add(KR_STEP_KEY, KR_ALL_DTYPES, key->plugin, key->name.c_str());
      }
    }
  }

  /// Gives the dtypes that may get past them all.
  kr_dtype_set add_kernels() {
    kr_dtype_set left = KR_ALL_DTYPES;
    for (const Kernel* kernel : op_.routes.load()->of(device_)) {
      const char* doubt = kernel->def.prepare != nullptr ? "its prepare may decline"
                          : kernel->argument_count < op_.argument_count
                              ? "only while the newer arguments are at their defaults"
                          : !kernel->vocabulary.is_complete()
                              ? "only for the dtypes and kinds of value that it was built with"
                              : "";
      add(KR_STEP_KERNEL, left & kernel->def.dtypes, kernel->plugin, kernel->device.c_str(), doubt);
      left &= *doubt == '\0' ? ~kernel->def.dtypes : KR_ALL_DTYPES;
    }
    return left;
  }

  std::vector<kr_step> take() { return std::move(steps_); }

 private:
  const Operator& op_;
  kr_device device_;
  std::vector<kr_step> steps_;
};

}  // namespace

kr_kernel_info info_of(const Kernel& kernel, const Operator& op) {
  return {.struct_size = sizeof(kr_kernel_info),
          .flags = kernel.def.flags,
          .op = &op,
          .plugin = kernel.plugin.c_str(),
          .device = kernel.device.c_str(),
          .dtypes = kernel.def.dtypes,
          .argument_count = std::min(kernel.argument_count, op.argument_count),
          .prepares = kernel.def.prepare != nullptr ? 1U : 0U};
}

std::vector<kr_kernel_info> kernels_of(kr_device device) {
  backend_of(device);
  // An operator that has a kernel was loaded when that kernel was checked.
  std::map<std::string_view, const Operator*> operators;
  const RegistryLock lock;
  for (const Plugin* plugin : catalog().plugins()) {
    if (plugin->active()) {
      for (const auto& [name, op] : plugin->contribution->operators) {
        operators.emplace(name, op.get());
      }
    }
  }
  std::vector<kr_kernel_info> found;
  for (const auto& [name, op] : operators) {
    for (const Kernel* kernel : op->routes.load()->of(device)) {
      if (!kernel->device.empty()) {
        found.push_back(info_of(*kernel, *op));
      }
    }
  }
  return found;
}

std::vector<kr_step> steps_of(const Operator& op, kr_device device) {
  backend_of(device);
  prepare_to_enter_modes();
  StepList list(op, device);
  list.add_modes(KR_STEP_FUNCTION_MODE, KR_LEVEL_FUNCTION);
  list.add_keys();
  if (op.shape_rule.function != nullptr) {
    list.add(KR_STEP_SHAPE_RULE, KR_ALL_DTYPES, op.owner);
  }
  if (op.adapter.function != nullptr) {
    list.add(KR_STEP_ADAPTER, KR_ALL_DTYPES, op.owner, "",
             "only if the shape rule declines: it converts the arguments and calls again");
  }

  // Dispatch modes come after the choice, and see what ends in a kernel.
  const bool decomposes = op.decomposition.function != nullptr;
  const bool only_decomposes = decomposes && op.routes.load()->of(device).empty();
  if (!only_decomposes) {
    list.add_modes(KR_STEP_DISPATCH_MODE, KR_LEVEL_DISPATCH);
  }
  const kr_dtype_set left = list.add_kernels();
  if (decomposes) {
    list.add(KR_STEP_DECOMPOSITION, left, op.owner, "",
             "each of its calls has a choice of its own");
  } else if (const Kernel* fallback = fallback_for(device)) {
    list.add(KR_STEP_FALLBACK, left & dtypes_for_fallback(op, device), fallback->plugin);
  }
  if (only_decomposes) {
    list.add_modes(KR_STEP_DISPATCH_MODE, KR_LEVEL_DISPATCH);
  }
  return list.take();
}

}  // namespace keyrail::core
