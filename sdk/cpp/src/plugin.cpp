#include <keyrail/plugin.hpp>

#include <keyrail/mode_stack.hpp>

namespace keyrail {

void Kernels::add_closure(const char* schema, kr_closure run, const KernelOptions& options) const {
  const kr_kernel_def def{.struct_size = sizeof(kr_kernel_def),
                          .flags = options.flags,
                          .schema = schema,
                          .device = device_,
                          .dtypes = options.dtypes,
                          .run = run,
                          .prepare = options.prepare};
  check(api().add_kernel(plugin_, &def));
}

void Plugin::add_operator(const std::string& schema, const OperatorOptions& options) const {
  const kr_operator_def def{.struct_size = sizeof(kr_operator_def),
                            .flags = options.flags,
                            .schema = schema.c_str(),
                            .shape_rule = options.shape_rule,
                            .adapter = options.adapter,
                            .decomposition = options.decomposition};
  check(api().add_operator(raw_, &def));
}

Device Plugin::add_backend(const char* name, std::unique_ptr<Backend> backend) const {
  const kr_backend table = detail::table_of(*backend, name);
  kr_device first{};
  check(api().add_backend(raw_, &table, &first));
  detail::keep_forever(std::move(backend));
  return first;
}

kr_key_set Plugin::add_key(const KeyOptions& options) const {
  auto def = sized<kr_key_def>();
  def.name = options.name;
  def.before = options.before;
  def.after = options.after;
  def.handler = options.handler;
  kr_key_set key = 0;
  check(api().add_key(raw_, &def, &key));
  return key;
}

void Plugin::add_switch(const char* name, kr_key_set excluded) const {
  check(modes_api().add_switch(raw_, name, excluded));
}

void Plugin::add_mode(const char* name, OwnedMode (*create)(const ModeOptions&)) const {
  using Create = decltype(create);
  auto def = sized<kr_mode_def>();
  def.name = name;
  def.state = reinterpret_cast<void*>(create);
  def.create = [](void* state, const kr_option* given, size_t count, kr_mode_instance* out) {
    return guarded([&] {
      ModeOptions options;
      for (const kr_option& option : std::span(given, count)) {
        options[option.name] = option.value;
      }
      write_sized(*out, reinterpret_cast<Create>(state)(options).release());
    });
  };
  check(api().add_mode(raw_, &def));
}

}  // namespace keyrail
