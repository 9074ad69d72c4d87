#include <keyrail/plugin.hpp>

KEYRAIL_PLUGIN(plugin) {
  const char* const schema = "bench::identity(Tensor self) -> Tensor";
  plugin.add_operator(schema);
  plugin.kernels("cpu").add(schema, [](const keyrail::Tensor& self) { return self; });
}
