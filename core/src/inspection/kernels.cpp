#include "inspection/kernels.hpp"

#include "loader/catalog.hpp"

namespace keyrail::core {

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

}  // namespace keyrail::core
