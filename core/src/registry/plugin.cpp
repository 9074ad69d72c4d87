#include "registry/plugin.hpp"

#include <algorithm>
#include <optional>

#include "entry_points.hpp"
#include "inspection/fallback_record.hpp"
#include "loader/catalog.hpp"
#include "registry/lookup.hpp"
#include "sized.hpp"
#include "split.hpp"

namespace keyrail::core {
namespace {

// Numbers and bits are given out once each, under the registry's lock.
size_t next_backend = 1;
size_t next_type = 1;
kr_key_set free_keys = KR_PLUGIN_KEYS;

Contribution& contribution_of(Plugin* plugin) {
  if (required(plugin, "the plugin")->state != Plugin::State::starting) {
    raise(KR_ERROR_VALUE, "a plugin can register only while it starts");
  }
  return *plugin->contribution;
}

void note_mismatch(const Plugin& plugin, const std::string& mismatch) {
  if (plugin.mismatches == nullptr) {
    raise(KR_ERROR_VALUE, mismatch);
  }
  if (!contains(*plugin.mismatches, mismatch)) {
    plugin.mismatches->push_back(mismatch);
  }
}

// A key keeps its bit through every replacement of its plugin, since tensors carry it.
kr_key_set bit_for_key(const std::string& name) {
  static auto* const given = new std::map<std::string, kr_key_set>();
  kr_key_set& bit = (*given)[name];
  if (bit == 0) {
    if (free_keys == 0) {
      raise(KR_ERROR_MEMORY, "all dispatch keys are used");
    }
    bit = free_keys & ~(free_keys - 1);
    free_keys &= ~bit;
  }
  return bit;
}

void check_listed(const Plugin& plugin, kr_provision what, std::string_view name) {
  if (!contains(plugin.manifest.provides[what], name)) {
    note_mismatch(
        plugin, join("the library registers \"", name,
                     "\", which its manifest does not list under provides.", provision_keys[what]));
  }
}

template <class Item>
const char* checked_name(const Plugin& plugin, kr_provision what, const std::deque<Item>& items,
                         const char* name) {
  check_listed(plugin, what, required(name, "a name"));
  if (find_named(items, name) != nullptr) {
    raise(KR_ERROR_VALUE, "the library registers \"", name, "\" twice");
  }
  return name;
}

template <class Item>
void check_registered(const Plugin& plugin, kr_provision what, const std::deque<Item>& items) {
  for (const std::string& name : plugin.manifest.provides[what]) {
    if (find_named(items, name) == nullptr) {
      note_mismatch(plugin, join("the manifest lists \"", name, "\" under provides.",
                                 provision_keys[what], ", but the library does not register it"));
    }
  }
}

// A later version's schema may have a type or a default that this one cannot read. No operator here
// has such a schema, so the kernel could never run.
std::optional<Schema> schema_of_kernel(const Plugin& plugin, const char* text) {
  try {
    return parse_schema(text);
  } catch (const Failure&) {
    if (plugin.contribution->library.entry.abi_minor <= KR_ABI_MINOR) {
      throw;
    }
  }
  warn(join("plugin \"", plugin.manifest.name,
            "\": a kernel for a later version is passed over: ", last_error()->message)
           .c_str());
  return std::nullopt;
}

// A kernel for an operator, or for arguments, that this installation lacks is from a later version.
void check_kernel(const Plugin& plugin, Kernel& kernel) {
  const auto& own = plugin.contribution->operators;
  const auto declared = own.find(kernel.schema.name);
  const Operator* op = declared != own.end() ? declared->second.get() : nullptr;
  if (op == nullptr &&
      !contains(plugin.manifest.provides[KR_PROVIDES_OPERATORS], kernel.schema.name_space())) {
    op = find_operator_if_any(kernel.schema.name);
  }
  if (op != nullptr && !agree(kernel.schema, op->parsed)) {
    raise(KR_ERROR_VALUE, "its kernel for ", op->name, " was written for another schema than ",
          op->text);
  }
  kernel.checked_against = op;
  if (op == nullptr || kernel.argument_count > op->argument_count) {
    warn(
        join("plugin \"", kernel.plugin, "\": the kernel for ", kernel.schema.name,
             " is passed over: ",
             op == nullptr ? "there is no such operator" : "it takes more arguments than there are")
            .c_str());
  }
}

// These do no harm, but make the library load for nothing. A library may leave kernels out on some
// machines, so only a trial speaks of them.
void warn_of_idle_claims(const Plugin& plugin) {
  const auto warn_unless = [&](bool is_kept, kr_provision what, const std::string& name) {
    if (!is_kept) {
      warn(join("the manifest lists \"", name, "\" under provides.", provision_keys[what],
                ", but the library registers nothing for it")
               .c_str());
    }
  };
  const Contribution& made = *plugin.contribution;
  for (const std::string& device : plugin.manifest.provides[KR_PROVIDES_KERNELS]) {
    warn_unless(std::ranges::count(made.kernels, device, &Kernel::device) > 0, KR_PROVIDES_KERNELS,
                device);
  }
  for (const std::string& name : plugin.manifest.provides[KR_PROVIDES_OPERATORS]) {
    const auto is_in_it = [&](const auto& op) { return op.second->parsed.name_space() == name; };
    warn_unless(std::ranges::any_of(made.operators, is_in_it), KR_PROVIDES_OPERATORS, name);
  }
}

}  // namespace

void add_operator(Plugin* plugin, const kr_operator_def& def) {
  Contribution& contribution = contribution_of(plugin);
  const kr_operator_def whole = read_sized(def);
  required(whole.schema, "an operator's schema");
  auto op = std::make_unique<Operator>(whole, plugin->manifest.name);
  check_listed(*plugin, KR_PROVIDES_OPERATORS, op->parsed.name_space());
  const std::string_view name = op->name;
  if (contribution.operators.contains(name)) {
    raise(KR_ERROR_VALUE, "the library declares ", name, " twice");
  }
  contribution.operators.emplace(name, std::move(op));
}

void add_kernel(Plugin* plugin, const kr_kernel_def& def) {
  Contribution& contribution = contribution_of(plugin);
  kr_kernel_def whole = read_sized(def);
  required(whole.run.function, "a kernel's function");
  const std::string device = whole.device != nullptr ? whole.device : "";
  auto schema = schema_of_kernel(*plugin, required(whole.schema, "a kernel's schema"));
  if (!schema) {
    return;
  }
  // A plugin is loaded with its own device or operator. Any other kernel needs it loaded sooner.
  const auto& provides = plugin->manifest.provides;
  if (whole.device != nullptr && !contains(provides[KR_PROVIDES_DEVICES], device) &&
      !contains(provides[KR_PROVIDES_OPERATORS], schema->name_space())) {
    check_listed(*plugin, KR_PROVIDES_KERNELS, device);
  }
  const auto count = static_cast<uint32_t>(schema->arguments.size());
  const kr_dtype_set usual = whole.device != nullptr ? KR_REAL_DTYPES : KR_ALL_DTYPES;
  const Vocabulary vocabulary(contribution.library.entry);
  whole.dtypes = (whole.dtypes != 0 ? whole.dtypes : usual) & vocabulary.dtypes();
  whole.schema = whole.device = nullptr;
  contribution.kernels.push_back(
      {plugin->manifest.name, device, std::move(*schema), whole, count, vocabulary});
}

void add_fallback(Plugin* plugin, kr_closure fallback) {
  Contribution& contribution = contribution_of(plugin);
  required(fallback.function, "the fallback's function");
  kr_kernel_def def{};
  def.run = recorded(fallback);
  const Vocabulary vocabulary(contribution.library.entry);
  contribution.fallback =
      Kernel{plugin->manifest.name, "", {}, def, KR_MAX_ARGUMENTS, vocabulary, true};
}

kr_device add_backend(Plugin* plugin, const kr_backend& table) {
  Contribution& contribution = contribution_of(plugin);
  const kr_backend whole = read_sized(table);
  const char* name = checked_name(*plugin, KR_PROVIDES_DEVICES, contribution.backends, whole.name);
  const bool is_host = plugin->manifest.host_device == name;
  required(whole.allocate, "a backend's allocate");
  required(whole.free, "a backend's free");
  required(whole.copy, "a backend's copy");
  if (whole.device_count == 0 || whole.device_count > max_numbered) {
    raise(KR_ERROR_UNAVAILABLE, "the backend reports ", whole.device_count, " devices");
  }
  if (is_host && (whole.flags & KR_BACKEND_POINTERS) == 0) {
    raise(KR_ERROR_VALUE, "the host's backend must have KR_BACKEND_POINTERS");
  }
  if (next_backend == max_numbered) {
    raise(KR_ERROR_MEMORY, "all ", max_numbered - 1, " device numbers are used");
  }
  const auto number = static_cast<uint16_t>(next_backend++);
  Backend& backend = contribution.backends.emplace_back();
  backend.plugin = plugin->manifest.name;
  backend.name = name;
  backend.lasting_name = join(name, "~", number);
  backend.number = number;
  backend.is_host = is_host;
  backend.table = whole;
  backend.table.name = backend.name.c_str();
  backends[number].store(&backend, std::memory_order_release);
  return {number, 0};
}

void add_mode(Plugin* plugin, const kr_mode_def& def) {
  Contribution& contribution = contribution_of(plugin);
  const kr_mode_def whole = read_sized(def);
  const char* name = checked_name(*plugin, KR_PROVIDES_MODES, contribution.modes, whole.name);
  required(whole.create, "a mode's create");
  contribution.modes.push_back(
      {plugin->manifest.name, name, whole, plugin->manifest.options[name]});
}

void add_switch(Plugin* plugin, const char* name, kr_key_set excluded) {
  Contribution& contribution = contribution_of(plugin);
  checked_name(*plugin, KR_PROVIDES_MODES, contribution.modes, name);
  if (excluded == 0) {
    raise(KR_ERROR_VALUE, "the switch \"", name, "\" excludes no key");
  }
  contribution.modes.push_back({plugin->manifest.name, name, {}, {}, excluded});
}

kr_key_set add_key(Plugin* plugin, const kr_key_def& def) {
  Contribution& contribution = contribution_of(plugin);
  const kr_key_def whole = read_sized(def);
  const char* name = checked_name(*plugin, KR_PROVIDES_KEYS, contribution.keys, whole.name);
  required(whole.handler.function, "a key's handler");
  const kr_key_set bit = bit_for_key(name);
  contribution.keys.push_back({plugin->manifest.name, name, whole.before ? whole.before : "",
                               whole.after ? whole.after : "", whole.handler, bit});
  return bit;
}

uint32_t add_type(Plugin* plugin, const kr_type_def& def) {
  static auto* const hosts_types = new std::deque<Type>();
  const RegistryLock lock;
  std::deque<Type>& list = plugin != nullptr ? contribution_of(plugin).types : *hosts_types;

  Type made{};
  made.def = read_sized(def);
  made.name = plugin != nullptr ? checked_name(*plugin, KR_PROVIDES_TYPES, list, made.def.name)
                                : required(made.def.name, "a type's name");
  made.plugin = plugin != nullptr ? plugin->manifest.name : made.name;
  for (const char* name : list_of(made.def.operators, made.def.operator_count)) {
    made.operators.emplace_back(without_default_overload(required(name, "an operator's name")));
  }
  if (made.def.base != 0) {
    const Type& base = type_of(made.def.base);
    made.def.override = made.def.override.function ? made.def.override : base.def.override;
    made.def.dispatch = made.def.dispatch.function ? made.def.dispatch : base.def.dispatch;
    made.operators.insert(made.operators.end(), base.operators.begin(), base.operators.end());
  }
  std::sort(made.operators.begin(), made.operators.end());
  made.keys = (made.def.override.function ? KR_KEY_OVERRIDE : 0) |
              (made.def.dispatch.function ? KR_KEY_WRAPPER : 0);
  if (next_type == max_numbered) {
    raise(KR_ERROR_MEMORY, "all ", max_numbered - 1, " type numbers are used");
  }
  made.number = next_type++;

  Type& type = list.emplace_back(std::move(made));
  for (const std::string& name : type.operators) {
    type.operator_pointers.push_back(name.c_str());
  }
  type.def.name = type.name.c_str();
  type.def.operators = type.operator_pointers.data();
  type.def.operator_count = type.operator_pointers.size();
  types[type.number].store(&type, std::memory_order_release);
  return type.number;
}

void check_contribution(const Plugin& plugin) {
  Contribution& contribution = *plugin.contribution;
  check_registered(plugin, KR_PROVIDES_DEVICES, contribution.backends);
  check_registered(plugin, KR_PROVIDES_MODES, contribution.modes);
  check_registered(plugin, KR_PROVIDES_KEYS, contribution.keys);
  check_registered(plugin, KR_PROVIDES_TYPES, contribution.types);
  for (Kernel& kernel : contribution.kernels) {
    check_kernel(plugin, kernel);
  }
  if (plugin.mismatches != nullptr) {
    warn_of_idle_claims(plugin);
  }
}

}  // namespace keyrail::core
