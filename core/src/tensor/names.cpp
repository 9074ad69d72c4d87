// Note [Interned names]
// Each name, and each list of names, exists once and for ever, and tensors only point to them. So a
// list that is made of other tensors' names is recognised by its addresses, with no lock.
#include "tensor/names.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "identifier.hpp"
#include "registry/lookup.hpp"
#include "registry/publish.hpp"
#include "thread_state.hpp"

namespace keyrail::core {
namespace {

using NameList = std::span<const char* const>;

struct Names : kr_names {
  /// The key that its tensor carries because of it.
  kr_key_set key;
  /// When that was last seen to be the key of names.
  std::atomic<uint64_t> generation;
};

std::mutex interning;
std::array<std::atomic<const Names*>, 512> recent_lists;

std::atomic<const Names*>& recent_place(NameList names) {
  uint64_t hash = 0;
  for (const char* name : names) {
    hash = (hash + reinterpret_cast<uintptr_t>(name) + 1) * UINT64_C(0x9e3779b97f4a7c15);
  }
  return recent_lists[(hash >> 48) % recent_lists.size()];
}

const char* intern(const char* name) {
  static auto* const known = new std::unordered_set<std::string>();
  const std::lock_guard lock(interning);
  return known->emplace(name).first->c_str();
}

const Names* intern(std::vector<const char*> list) {
  static auto* const known = new std::map<std::pair<kr_key_set, std::vector<const char*>>, Names>();
  const uint64_t now = generation();
  const kr_key_set key = find_key("names");
  const std::lock_guard lock(interning);
  const auto [entry, is_new] = known->try_emplace({key, std::move(list)});
  const std::vector<const char*>& items = entry->first.second;
  Names& names = entry->second;
  if (is_new) {
    names.struct_size = sizeof(kr_names);
    names.count = items.size();
    names.names = items.data();
    names.key = key;
  }
  names.generation = now;
  recent_place(items).store(&names, std::memory_order_release);
  return &names;
}

std::vector<const char*> checked(NameList names) {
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

// NULL if all are wildcards.
const Names* find_list(NameList names) {
  const auto are_wildcards = [](NameList list) {
    return std::all_of(list.begin(), list.end(), std::logical_not());
  };
  if (are_wildcards(names)) {
    return nullptr;
  }
  const Names* recent = recent_place(names).load(std::memory_order_acquire);
  if (recent != nullptr && recent->generation == generation() &&
      std::ranges::equal(names, NameList(recent->names, recent->count))) {
    return recent;
  }
  std::vector<const char*> interned = checked(names);
  return are_wildcards(interned) ? nullptr : intern(std::move(interned));
}

}  // namespace

void set_names(kr_tensor& tensor, NameList names) {
  if (!names.empty() && names.size() != tensor.ndim) {
    raise(KR_ERROR_VALUE, "expected ", tensor.ndim, " names, one for each dimension, got ",
          names.size());
  }
  const Names* list = find_list(names);
  drop_names(tensor);
  if (list != nullptr) {
    tensor.keys |= list->key;
    tensor.names = list;
  }
}

void drop_names(kr_tensor& tensor) noexcept {
  if (const auto* names = static_cast<const Names*>(tensor.names)) {
    tensor.keys &= ~names->key;
    tensor.names = nullptr;
  }
}

const kr_names* visible_names(const kr_tensor* tensor) noexcept {
  const auto* names = static_cast<const Names*>(tensor->names);
  return names != nullptr && (names->key & this_thread.excluded) == 0 ? names : nullptr;
}

}  // namespace keyrail::core
