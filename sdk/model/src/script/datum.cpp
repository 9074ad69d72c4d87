#include "datum.hpp"

#include <algorithm>
#include <cmath>

namespace keyrail::script {
namespace {

bool drops_last_reference(Counted& counted) {
  return (KR_ONLY_THREAD ? --counted.references
                         : __atomic_sub_fetch(&counted.references, 1, __ATOMIC_ACQ_REL)) == 0;
}

// What a container held is freed after it and not within its destructor, so that a chain of any
// length takes no stack. Those that wait are linked through their counts.
void destroy(Counted* counted) {
  thread_local Counted* waiting = nullptr;
  thread_local bool is_destroying = false;
  counted->references = reinterpret_cast<uintptr_t>(std::exchange(waiting, counted));
  if (std::exchange(is_destroying, true)) {
    return;
  }
  while (waiting != nullptr) {
    delete std::exchange(waiting, reinterpret_cast<Counted*>(waiting->references));
  }
  is_destroying = false;
}

std::string_view name_of(Kind kind) {
  switch (kind) {
    case Kind::string:
      return "str";
    case Kind::list:
      return "list";
    case Kind::tuple:
      return "tuple";
    case Kind::dict:
      return "dict";
    case Kind::object:
      return "object";
    case Kind::resource:
      return "stream or event";
    default:
      return kind_name(static_cast<kr_kind>(kind));
  }
}

template <class Item, class Convert>
Datum list_from(const Item* items, uint32_t count, Convert convert) {
  Data data(count);
  std::transform(items, items + count, data.begin(), convert);
  return Datum::new_list(std::move(data));
}

template <class Item, class Read>
Value packed(const Data& items, Read read) {
  std::vector<Item> flat(items.size());
  std::ranges::transform(items, flat.begin(), read);
  return List<Item>(flat);
}

Value nested_value(const Datum& datum, size_t depth) {
  if (datum.is_abi_value()) {
    return datum.raw();
  }
  if (datum.is(Kind::string)) {
    return datum.string();
  }
  if (!datum.is(Kind::list) && !datum.is(Kind::tuple)) {
    fail(ErrorKind::type, "a ", datum.kind_name(), " cannot be passed as a plain value");
  }
  const Data& items = datum.items();
  const auto all_are = [&](Kind kind) {
    return datum.is(Kind::list) &&
           std::ranges::all_of(items, [&](const Datum& item) { return item.is(kind); });
  };
  if (all_are(Kind::tensor)) {
    return packed<Tensor>(items, &Datum::tensor);
  }
  if (all_are(Kind::integer)) {
    return packed<int64_t>(items, &Datum::integer);
  }
  if (all_are(Kind::real)) {
    return packed<double>(items, &Datum::real);
  }
  std::vector<Value> owners;
  owners.reserve(items.size());
  return packed<kr_value>(items, [&](const Datum& item) {
    return owners.emplace_back(nested_value(item, deeper(depth))).raw();
  });
}

// Unlike `hash_of`, it differs between processes, so no file can hold numbers that share a bucket.
size_t bucket_hash(const Datum& key, size_t depth = 0) {
  static const char somewhere = 0;
  const auto mixed = [](uint64_t bits) {
    bits = (bits ^ reinterpret_cast<uintptr_t>(&somewhere)) * 0x9e3779b97f4a7c15U;
    return bits ^ bits >> 32U;
  };
  if (key.is(Kind::tuple)) {
    size_t hash = 0;
    for (const Datum& item : key.items()) {
      hash = mixed(hash + bucket_hash(item, deeper(depth)));
    }
    return hash;
  }
  // No NaN equals another.
  thread_local size_t nans = 0;
  return mixed(key.is(Kind::real) && std::isnan(key.real()) ? ++nans : hash_of(key));
}

}  // namespace

size_t deeper(size_t depth) {
  if (depth >= max_nesting) {
    fail(ErrorKind::value, "a value nests more than ", max_nesting, " deep, or holds itself");
  }
  return depth + 1;
}

Datum::Datum(Kind kind, Counted* adopted) {
  raw_.kind = static_cast<kr_kind>(kind);
  raw_.as.integer = reinterpret_cast<intptr_t>(adopted);
}

Datum::Datum(std::string string) : Datum(Kind::string, new String) {
  static_cast<String*>(counted())->text = std::move(string);
}

Datum Datum::new_list(Data items) {
  Datum made(Kind::list, new Sequence);
  made.list() = std::move(items);
  return made;
}

Datum Datum::new_tuple(Data items, ClassPtr definition) {
  Datum made(Kind::tuple, new Record);
  made.record().items = std::move(items);
  made.record().definition = std::move(definition);
  return made;
}

Datum Datum::new_dict() { return {Kind::dict, new Dict}; }

Datum Datum::new_object(ClassPtr definition, Data slots) {
  slots.resize(definition->fields.size());
  Datum made = new_tuple(std::move(slots), std::move(definition));
  made.raw_.kind = static_cast<kr_kind>(Kind::object);
  return made;
}

Datum Datum::new_resource(std::unique_ptr<Resource> resource) {
  return {Kind::resource, resource.release()};
}

Datum Datum::from(const kr_value& value) {
  switch (value.kind) {
    case KR_KIND_NONE:
      return {};
    case KR_KIND_BOOL:
      return value.as.integer != 0;
    case KR_KIND_INT:
    case KR_KIND_DTYPE:
      return value.as.integer;
    case KR_KIND_FLOAT:
      return value.as.real;
    case KR_KIND_DEVICE:
      return Device(value.as.device);
    case KR_KIND_TENSOR:
      return unbox<Tensor>(value);
    case KR_KIND_STRING:
      return unbox<std::string_view>(value);
    case KR_KIND_INT_LIST:
      return list_from(value.as.ints, value.size, std::identity());
    case KR_KIND_FLOAT_LIST:
      return list_from(value.as.reals, value.size, std::identity());
    case KR_KIND_TENSOR_LIST:
      return list_from(unbox<TensorList>(value).data(), value.size, std::identity());
    default:
      return list_from(detail::expect(value, KR_KIND_LIST).as.items, value.size, from);
  }
}

void Datum::drop(kr_kind kind, int64_t address) noexcept {
  if (kind == KR_KIND_TENSOR) {
    api().tensor_release(reinterpret_cast<kr_tensor*>(address));
    return;
  }
  auto* counted = reinterpret_cast<Counted*>(address);
  if (drops_last_reference(*counted)) {
    destroy(counted);
  }
}

std::string Datum::kind_name() const {
  return is(Kind::object) ? printable(record().definition->name) : std::string(name_of(kind()));
}

void Datum::wrong_kind(Kind expected) const {
  fail(ErrorKind::type, "expected ", name_of(expected), ", got ", kind_name());
}

Dict::Index::iterator Dict::locate(const Datum& key, size_t hash) {
  const auto [first, last] = by_hash_.equal_range(hash);
  const auto found = std::find_if(first, last, [&](const auto& candidate) {
    const Datum& other = candidate.second->first;
    return key.is(Kind::tensor) ? key.identity() == other.identity() : equal(key, other);
  });
  return found != last ? found : by_hash_.end();
}

Datum* Dict::find(const Datum& key) {
  const auto found = locate(key, bucket_hash(key));
  return found != by_hash_.end() ? &found->second->second : nullptr;
}

void Dict::set(const Datum& key, Datum value) {
  const size_t hash = bucket_hash(key);
  if (const auto found = locate(key, hash); found != by_hash_.end()) {
    found->second->second = std::move(value);
  } else {
    by_hash_.emplace(hash, entries_.emplace(entries_.end(), key, std::move(value)));
  }
}

std::optional<Datum> Dict::remove(const Datum& key) {
  const auto found = locate(key, bucket_hash(key));
  if (found == by_hash_.end()) {
    return std::nullopt;
  }
  Datum value = std::move(found->second->second);
  entries_.erase(found->second);
  by_hash_.erase(found);
  return value;
}

void Dict::clear() {
  by_hash_.clear();
  entries_.clear();
}

Value to_value(const Datum& datum) { return nested_value(datum, 0); }

}  // namespace keyrail::script
