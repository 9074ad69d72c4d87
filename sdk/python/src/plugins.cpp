// Plugins that come and go, and what fell back. keyrail/plugins.py names the fields.
#include <keyrail/inspect.hpp>

#include "bindings.hpp"
#include "native_call.hpp"

namespace keyrail::python {
namespace {

nb::list installed_plugins() {
  nb::list found;
  for (const PluginInfo& plugin : plugins()) {
    found.append(nb::make_tuple(string_object(plugin.name), string_object(plugin.version),
                                string_object(name_of(plugin.status)), string_object(plugin.reason),
                                nb::bytes(plugin.manifest.c_str()), plugin.loaded));
  }
  return found;
}

// Each start of a plugin makes operators of its own, which are never freed.
uintptr_t operator_identity(const char* name) {
  const kr_operator* op = nullptr;
  return api().find_operator(name, &op) == KR_OK ? reinterpret_cast<uintptr_t>(op) : 0;
}

nb::list recorded_fallbacks() {
  nb::list found;
  for (const FallbackInfo& entry : fallbacks()) {
    nb::list dtypes;
    for (const DType dtype : dtypes_in(entry.dtypes)) {
      dtypes.append(dtype_object(dtype));
    }
    found.append(nb::make_tuple(string_object(entry.op.name()), string_object(entry.op.schema()),
                                device_object(entry.device), dtypes, string_object(entry.reason),
                                entry.calls, entry.seconds, entry.bytes));
  }
  return found;
}

}  // namespace

void bind_plugins(nb::module_& module) {
  module.def("plugins", installed_plugins);
  module.def("load_plugin", [](const char* name) { without_gil([&] { load_plugin(name); }); });
  module.def("unload_plugin", [](const char* name) { without_gil([&] { unload_plugin(name); }); });
  module.def("operator_identity", operator_identity);
  module.def("fallbacks", recorded_fallbacks);
  module.def("clear_fallbacks", clear_fallbacks);
}

}  // namespace keyrail::python
