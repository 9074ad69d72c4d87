// Dicts, which keep their entries in the order of insertion.
#include "table.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

using Args = const Arguments&;

[[noreturn]] void missing(const Datum& key) {
  fail(ErrorKind::not_found, "KeyError: ", printable(to_text(key)));
}

Datum value_at(Args a) {
  const Datum* found = a[0].dict().find(a[1]);
  if (found == nullptr) {
    missing(a[1]);
  }
  return *found;
}

Datum get(Args a) {
  if (const Datum* found = a[0].dict().find(a[1])) {
    return *found;
  }
  return a.size() > 2 ? a[2] : Datum();
}

Datum set_default(Args a) {
  Datum value = get(a);
  a[0].dict().set(a[1], value);
  return value;
}

Datum pop_key(Args a) {
  const std::optional<Datum> value = a[0].dict().remove(a[1]);
  if (!value && a.size() < 3) {
    missing(a[1]);
  }
  return value ? *value : a[2];
}

// TorchScript takes the oldest.
Datum pop_entry(Args a) {
  Dict& dict = a[0].dict();
  if (dict.size() == 0) {
    fail(ErrorKind::not_found, "popitem(): the dict is empty");
  }
  Datum entry = Datum::new_tuple({dict.begin()->first, dict.begin()->second});
  if (!dict.remove(entry.items()[0])) {
    missing(entry.items()[0]);
  }
  return entry;
}

template <class Pick>
Datum listed(Args a, Pick pick) {
  Data items(a[0].dict().size());
  std::ranges::transform(a[0].dict(), items.begin(), pick);
  return Datum::new_list(std::move(items));
}

Datum entries(Args a) {
  return listed(a, [](const Dict::Entry& one) {
    return Datum::new_tuple({one.first, one.second});
  });
}

// From a dict or a list of pairs.
Datum update(const Datum& dict, const Datum& source) {
  if (source.is(Kind::list)) {
    for (const Datum& pair : source.list()) {
      if (pair.items().size() != 2) {
        fail(ErrorKind::value, "a dict is made of pairs, got ", pair.items().size(), " items");
      }
      dict.dict().set(pair.items()[0], pair.items()[1]);
    }
  } else if (source.identity() != dict.identity()) {
    for (const auto& [key, value] : source.dict()) {
      dict.dict().set(key, value);
    }
  }
  return dict;
}

Datum make_dict(Args a) {
  return a.size() > 0 ? update(Datum::new_dict(), a[0]) : Datum::new_dict();
}

constexpr Builtin table[] = {
    {"aten::dict",
     "() -> Dict[str, Tensor]\n(self: Dict[k, v]) -> Dict[k, v]\n"
     "(inputs: List[Tuple[k, v]]) -> Dict[k, v]",
     make_dict},
    {"aten::copy.dict", "(self: Dict[k, v]) -> Dict[k, v]", make_dict},
    {"aten::len.dict", "(self: Dict[k, v]) -> int",
     [](Args a) -> Datum { return a[0].dict().size(); }},
    {"aten::__getitem__.dict", "(self: Dict[k, v], key: k) -> v", value_at},
    {"aten::__contains__.dict", "(dict: Dict[k, v], key: k) -> bool",
     [](Args a) -> Datum { return a[0].dict().find(a[1]) != nullptr; }},
    {"aten::get",
     "(self: Dict[k, v], key: k) -> Optional[v]\n(self: Dict[k, v], key: k, default_value: v) -> "
     "v\n"
     "(self: Dict[k, v], key: k, default_value: Optional[v]) -> Optional[v]",
     get},
    {"aten::keys", "(self: Dict[k, v]) -> List[k]",
     [](Args a) { return listed(a, &Dict::Entry::first); }},
    {"aten::values", "(self: Dict[k, v]) -> List[v]",
     [](Args a) { return listed(a, &Dict::Entry::second); }},
    {"aten::items", "(self: Dict[k, v]) -> List[Tuple[k, v]]", entries},

    {"aten::_set_item.dict", "(l: Dict[k, v], idx: k, v: v) -> None",
     returning_none<[](Args a) { a[0].dict().set(a[1], a[2]); }>, effect},
    {"aten::setdefault", "(self: Dict[k, v], key: k, default_value: v) -> v", set_default, effect},
    {"aten::update", "(self: Dict[k, v], to_add: Dict[k, v]) -> None",
     returning_none<[](Args a) { update(a[0], a[1]); }>, effect},
    {"aten::pop.dict",
     "(self: Dict[k, v], key: k) -> v\n(self: Dict[k, v], key: k, default_value: v) -> v", pop_key,
     effect},
    {"aten::Delete.dict", "(self: Dict[k, v], key: k) -> None", returning_none<pop_key>, effect},
    {"aten::popitem", "(self: Dict[k, v]) -> Tuple[k, v]", pop_entry, effect},
    {"aten::clear.dict", "(self: Dict[k, v]) -> None",
     returning_none<[](Args a) { a[0].dict().clear(); }>, effect},
};

}  // namespace

std::span<const Builtin> dict_builtins() { return table; }

}  // namespace keyrail::script
