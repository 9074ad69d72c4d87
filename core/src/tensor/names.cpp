#include "tensor/names.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "identifier.hpp"
#include "registry/lookup.hpp"
#include "thread_state.hpp"

namespace keyrail::core {
namespace {

struct Names : kr_names {
  /// The key that its tensor carries because of it.
  kr_key_set key;
  std::vector<const char*> items;
};

const char* intern(const char* name) {
  static std::mutex mutex;
  static auto* const known = new std::unordered_set<std::string>();
  const std::lock_guard lock(mutex);
  return known->emplace(name).first->c_str();
}

std::vector<const char*> checked(std::span<const char* const> names) {
  std::vector<const char*> interned(names.size());
  for (size_t d = 0; d < names.size(); ++d) {
    if (names[d] == nullptr || names[d] == std::string_view("*")) {
      continue;
    }
    if (!is_identifier(names[d])) {
      raise(KR_ERROR_VALUE, "invalid name \"", names[d],
            "\": a name is ASCII letters, digits and underscores, and starts with no digit");
    }
    const char* name = intern(names[d]);
    if (std::find(interned.begin(), interned.end(), name) != interned.end()) {
      raise(KR_ERROR_VALUE, "duplicate name \"", name, "\": each dimension needs its own");
    }
    interned[d] = name;
  }
  return interned;
}

}  // namespace

void set_names(kr_tensor& tensor, std::span<const char* const> names) {
  if (!names.empty() && names.size() != tensor.ndim) {
    raise(KR_ERROR_VALUE, "expected ", tensor.ndim, " names, one for each dimension, got ",
          names.size());
  }
  auto made = std::make_unique<Names>();
  made->items = checked(names);
  if (std::all_of(made->items.begin(), made->items.end(), std::logical_not())) {
    drop_names(tensor);
    return;
  }
  made->struct_size = sizeof(kr_names);
  made->count = tensor.ndim;
  made->names = made->items.data();
  made->key = find_key("names");
  drop_names(tensor);
  tensor.keys |= made->key;
  tensor.names = made.release();
}

void drop_names(kr_tensor& tensor) noexcept {
  if (const auto* names = static_cast<const Names*>(tensor.names)) {
    tensor.keys &= ~names->key;
    tensor.names = nullptr;
    delete names;
  }
}

const kr_names* visible_names(const kr_tensor* tensor) noexcept {
  const auto* names = static_cast<const Names*>(tensor->names);
  return names != nullptr && (names->key & this_thread.excluded) == 0 ? names : nullptr;
}

}  // namespace keyrail::core
