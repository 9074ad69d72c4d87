#include "registry/lookup.hpp"

#include <charconv>

#include "loader/catalog.hpp"

namespace keyrail::core {
namespace {

std::atomic<uint16_t> host_backend = 0;

const Contribution& from_provider(kr_provision what, std::string_view name) {
  return *catalog().provider(what, name).contribution;
}

const Backend& load_backend(const Plugin& provider, std::string_view name) {
  catalog().start_kernels_for(name);
  return *find_named(provider.contribution->backends, name);
}

const Backend& find_by_lasting_name(std::string_view name) {
  uint16_t number = 0;
  std::from_chars(name.begin() + name.find('~') + 1, name.end(), number);
  const Backend* backend = backends[number];
  if (backend == nullptr || backend->lasting_name != name ||
      backend->state == Backend::State::unpublished) {
    raise(KR_ERROR_NOT_FOUND, "there was never a device \"", name, "\" in this process");
  }
  return *backend;
}

std::string_view name_space_of(std::string_view name) {
  const size_t end = name.find("::");
  if (end == std::string_view::npos) {
    raise(KR_ERROR_NOT_FOUND, "\"", name,
          "\" is no operator's name: write namespace::name.overload");
  }
  return name.substr(0, end);
}

const Operator* among(const Contribution& contribution, std::string_view name) {
  const auto found = contribution.operators.find(without_default_overload(name));
  return found != contribution.operators.end() ? found->second.get() : nullptr;
}

}  // namespace

std::string_view without_default_overload(std::string_view name) {
  constexpr std::string_view suffix = ".default";
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

const Operator& find_operator(std::string_view name) {
  const RegistryLock lock;
  const Contribution& contribution = from_provider(KR_PROVIDES_OPERATORS, name_space_of(name));
  if (const Operator* op = among(contribution, name)) {
    return *op;
  }
  const std::string_view stem = name.substr(0, name.find('.'));
  std::vector<std::string> overloads;
  for (const auto& [other, op] : contribution.operators) {
    if (other.substr(0, other.find('.')) == stem) {
      overloads.emplace_back(other);
    }
  }
  raise(KR_ERROR_NOT_FOUND, "there is no operator ", name,
        overloads.empty() ? "" : join("\n  its overloads: ", overloads));
}

const Operator* find_operator_if_any(std::string_view name) {
  const RegistryLock lock;
  try {
    return among(from_provider(KR_PROVIDES_OPERATORS, name_space_of(name)), name);
  } catch (const Failure&) {
    return nullptr;
  }
}

std::vector<const Operator*> operators_in(std::string_view name_space) {
  const RegistryLock lock;
  std::vector<const Operator*> operators;
  for (const auto& [name, op] : from_provider(KR_PROVIDES_OPERATORS, name_space).operators) {
    if (op->parsed.name_space() == name_space) {
      operators.push_back(op.get());
    }
  }
  return operators;
}

kr_device find_device(std::string_view name) {
  const size_t colon = name.find(':');
  uint32_t index = 0;
  if (colon != std::string_view::npos) {
    const auto [end, error] = std::from_chars(name.begin() + colon + 1, name.end(), index);
    if (error != std::errc() || end != name.end()) {
      raise(KR_ERROR_VALUE, "\"", name, "\" is no device: write NAME or NAME:INDEX");
    }
  }
  const RegistryLock lock;
  const std::string_view stem = name.substr(0, colon);
  const Backend& backend = stem.find('~') != std::string_view::npos
                               ? find_by_lasting_name(stem)
                               : load_backend(catalog().provider(KR_PROVIDES_DEVICES, stem), stem);
  if (index >= backend.table.device_count) {
    raise(KR_ERROR_NOT_FOUND, "there is no device \"", name, "\": the last index of \"", stem,
          "\" is ", backend.table.device_count - 1);
  }
  return {backend.number, static_cast<uint16_t>(index)};
}

kr_device host_device() {
  uint16_t number = host_backend.load(std::memory_order_acquire);
  if (number == 0) [[unlikely]] {
    const RegistryLock lock;
    const Plugin& provider = catalog().host_provider();
    number = load_backend(provider, provider.manifest.host_device).number;
    host_backend.store(number, std::memory_order_release);
  }
  return {number, 0};
}

void forget_host_device() noexcept { host_backend = 0; }

const ModeFactory& find_mode(std::string_view name) {
  const RegistryLock lock;
  return *find_named(from_provider(KR_PROVIDES_MODES, name).modes, name);
}

kr_key_set find_key(std::string_view name) {
  const RegistryLock lock;
  return find_named(from_provider(KR_PROVIDES_KEYS, name).keys, name)->bit;
}

uint32_t find_type(std::string_view name) {
  const RegistryLock lock;
  return find_named(from_provider(KR_PROVIDES_TYPES, name).types, name)->number;
}

}  // namespace keyrail::core
