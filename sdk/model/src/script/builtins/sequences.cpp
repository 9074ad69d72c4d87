// Lists and tuples, and what applies to a value of any type.
#include "execution/rehearsal.hpp"
#include "table.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

using Args = const Arguments&;

// ---- Any value ----

Datum is_same(Args a) {
  // A later call could pass that very weight, and a plan would take it for any other tensor.
  if (a[0].is(Kind::tensor) && a[1].is(Kind::tensor) && !a[0].tensor().is(a[1].tensor()) &&
      (a[0].tensor().is_constant() || a[1].tensor().is_constant())) {
    model::Rehearsal::rule_out("it asks whether a tensor is one of its weights");
  }
  const bool is_plain = a[0].identity() == nullptr;
  return a[0].kind() == a[1].kind() &&
         (is_plain ? equal(a[0], a[1]) : a[0].identity() == a[1].identity());
}

Datum unwrap(Args a) {
  if (a[0].is_none()) {
    fail(ErrorKind::value, "expected a value, got None");
  }
  return a[0];
}

bool truth_of(const Datum& item) {
  if (item.is(Kind::string)) {
    return !item.string().empty();
  }
  return (item.is(Kind::tensor) ? item.tensor().item() : item.number()).to<bool>();
}

// An object's `__lt__` may compare again, so the levels are counted for the whole thread.
class Comparing {
 public:
  Comparing() { depth() = deeper(depth()); }
  Comparing(const Comparing&) = delete;
  Comparing& operator=(const Comparing&) = delete;
  ~Comparing() { --depth(); }

 private:
  static size_t& depth() {
    thread_local size_t levels = 0;
    return levels;
  }
};

bool is_less(const Datum& left, const Datum& right, Context& context) {
  switch (left.kind()) {
    case Kind::string:
      return left.string() < right.string();
    case Kind::tensor:
      return is_true(left.tensor(), "aten::lt.Tensor", right.tensor());
    case Kind::object: {
      const Comparing level;
      return context.call_method("__lt__", {left, right}).boolean();
    }
    case Kind::list:
    case Kind::tuple: {
      const Comparing level;
      const auto [a, b] = std::ranges::mismatch(left.items(), right.items(), equal);
      return b != right.items().end() &&
             (a == left.items().end() || is_less(Datum(*a), Datum(*b), context));
    }
    default:
      return left.is(Kind::real) || right.is(Kind::real)
                 ? left.number().to<double>() < right.number().to<double>()
                 : left.number().to<int64_t>() < right.number().to<int64_t>();
  }
}

// ---- Lists ----

Data::iterator place_in(const Datum& list, const Datum& index) {
  return list.list().begin() + wrap_index(index.integer(), list.list().size(), "list");
}

auto is_equal_to(const Datum& wanted) {
  return [&](const Datum& item) { return equal(item, wanted); };
}

Data::iterator first_match(Args a) {
  const auto found = std::ranges::find_if(a[0].list(), is_equal_to(a[1]));
  if (found == a[0].list().end()) {
    fail(ErrorKind::value, "'", printable(to_text(a[1])), "' is not in the list");
  }
  return found;
}

Datum append(Args a) {
  checked_length(a[0].list().size() + 1);
  a[0].list().push_back(a[1]);
  return a[0];
}

// `more` may be the list itself.
Datum extend(const Datum& list, const Data& more) {
  const size_t size = list.list().size();
  const size_t count = more.size();
  list.list().resize(checked_length(size + count));
  std::copy_n(more.begin(), count, list.list().begin() + size);
  return list;
}

Data repeated(const Data& items, int64_t times) {
  const size_t count = items.empty() ? 0 : checked_length(std::max<int64_t>(times, 0));
  Data all(checked_length(items.size() * count));
  for (size_t i = 0; i < all.size(); ++i) {
    all[i] = items[i % items.size()];
  }
  return all;
}

Datum multiply(Args a) {
  const size_t list = a[0].is(Kind::list) ? 0 : 1;
  return Datum::new_list(repeated(a[list].list(), a[1 - list].integer()));
}

Datum multiply_in_place(Args a) {
  a[0].list() = repeated(a[0].list(), a[1].integer());
  return a[0];
}

Datum item_at(Args a) { return *place_in(a[0], a[1]); }

Datum set_item(Args a) {
  *place_in(a[0], a[1]) = a[2];
  return a[0];
}

Datum insert(Args a) {
  Data& items = a[0].list();
  const auto size = static_cast<int64_t>(checked_length(items.size()));
  const int64_t index = a[1].integer();
  items.insert(items.begin() + std::clamp<int64_t>(index < 0 ? index + size : index, 0, size),
               a[2]);
  return {};
}

Datum take_out(const Datum& list, Data::iterator place) {
  Datum item = std::move(*place);
  list.list().erase(place);
  return item;
}

Datum pop(Args a) {
  if (a[0].list().empty()) {
    fail(ErrorKind::index, "pop from empty list");
  }
  return take_out(a[0], place_in(a[0], a[1]));
}

Datum slice(Args a) {
  const Slice picked(a, a[0].list().size());
  Data items(picked.count);
  for (int64_t i = 0; i < picked.count; ++i) {
    items[i] = a[0].list()[picked[i]];
  }
  return Datum::new_list(std::move(items));
}

// A merge of linked items stays in bounds whatever NaN or a script's `__lt__` answers.
Data in_order(Args a) {
  const bool reverses = a[1].boolean();
  std::list<Datum> linked(a[0].list().begin(), a[0].list().end());
  linked.sort([&](const Datum& left, const Datum& right) {
    return reverses ? is_less(right, left, a.context()) : is_less(left, right, a.context());
  });
  return {linked.begin(), linked.end()};
}

// Of one list's items, or of two lists.
template <bool greatest>
Datum extreme(Args a) {
  const Data items = a.size() > 1 ? Data{a[0], a[1]} : a[0].list();
  if (items.empty()) {
    fail(ErrorKind::value, greatest ? "max" : "min", "() of an empty list");
  }
  return *std::ranges::min_element(items, [&](const Datum& left, const Datum& right) {
    return greatest ? is_less(right, left, a.context()) : is_less(left, right, a.context());
  });
}

Datum sum_ints(Args a) {
  uint64_t total = 0;
  for (const Datum& item : a[0].list()) {
    total += item.number().to<int64_t>();
  }
  return total;
}

Datum sum_reals(Args a) {
  double total = 0;
  for (const Datum& item : a[0].list()) {
    total += item.real();
  }
  return total;
}

Datum range_list(Args a) {
  Data items(checked_length(std::max<int64_t>(a[0].integer(), 0)));
  std::ranges::generate(items, [next = int64_t{0}]() mutable { return next++; });
  return Datum::new_list(std::move(items));
}

Datum copy_list(Args a) { return Datum::new_list(a[0].items()); }

constexpr std::string_view truths =
    "(self: List[bool]) -> bool\n(self: List[int]) -> bool\n(self: List[float]) -> bool\n"
    "(self: List[str]) -> bool\n(self: List[Tensor]) -> bool";
constexpr std::string_view extremes = "(self: List[t]) -> t\n(l: List[t], r: List[t]) -> List[t]";
constexpr std::string_view identity = "(self: Any, obj: Any) -> bool";

constexpr Builtin table[] = {
    {"aten::__is__", identity, is_same},
    {"aten::__isnot__", identity, [](Args a) -> Datum { return !is_same(a).boolean(); }},
    {"aten::_unwrap_optional", "(optional: Optional[t]) -> t", unwrap},
    {"prim::unchecked_unwrap_optional", "(optional: Optional[t]) -> t", unwrap},
    {"aten::hash", "(value: Any) -> int", [](Args a) -> Datum { return hash_of(a[0]); }},
    {"prim::id", "(x: Any) -> int",
     [](Args a) -> Datum { return reinterpret_cast<intptr_t>(a[0].identity()); }},

    {"aten::len.list", "(a: List[t]) -> int\n(a: AnyTuple) -> int",
     [](Args a) -> Datum { return a[0].items().size(); }},
    {"aten::__getitem__.list", "(list: List[t], idx: int) -> t", item_at},
    {"aten::select", "(list: List[t], idx: int) -> t", item_at},
    {"prim::TupleIndex", "(tup: AnyTuple, i: int) -> Any",
     [](Args a) { return a[0].items()[wrap_index(a[1].integer(), a[0].items().size(), "tuple")]; }},
    {"aten::slice.list",
     "(l: List[t], start: Optional[int] = None, end: Optional[int] = None, step: int = 1) -> "
     "List[t]",
     slice},
    {"aten::__contains__.list", "(l: List[t], item: t) -> bool",
     [](Args a) -> Datum { return std::ranges::any_of(a[0].list(), is_equal_to(a[1])); }},
    {"aten::count.list", "(self: List[t], el: t) -> int",
     [](Args a) -> Datum { return std::ranges::count_if(a[0].list(), is_equal_to(a[1])); }},
    {"aten::index.list", "(self: List[t], el: t) -> int",
     [](Args a) -> Datum { return first_match(a) - a[0].list().begin(); }},
    {"aten::list", "(l: List[t]) -> List[t]", copy_list},
    {"aten::copy.list", "(self: List[t]) -> List[t]", copy_list},
    {"aten::Size", "(sizes: List[int]) -> List[int]", copy_list},
    {"prim::rangelist", "(n: int) -> List[int]", range_list},
    {"aten::add.list", "(a: List[t], b: List[t]) -> List[t]",
     [](Args a) { return extend(copy_list(a), a[1].list()); }},
    {"aten::mul.list", "(l: List[t], n: int) -> List[t]\n(n: int, l: List[t]) -> List[t]",
     multiply},
    {"aten::sorted", "(input: List[t], reverse: bool = False) -> List[t]",
     [](Args a) { return Datum::new_list(in_order(a)); }},
    {"prim::min.list", extremes, extreme<false>},
    {"prim::max.list", extremes, extreme<true>},
    {"aten::sum.int", "(self: List[int]) -> int\n(self: List[bool]) -> int", sum_ints},
    {"aten::sum.float", "(self: List[float]) -> float", sum_reals},
    {"aten::any", truths,
     [](Args a) -> Datum { return std::ranges::any_of(a[0].list(), truth_of); }},
    {"aten::all", truths,
     [](Args a) -> Datum { return std::ranges::all_of(a[0].list(), truth_of); }},

    {"aten::_set_item.list", "(l: List[t], idx: int, el: t) -> List[t]", set_item, effect},
    {"aten::append", "(self: List[t], el: t) -> List[t]", append, effect},
    {"aten::insert", "(self: List[t], idx: int, el: t) -> None", insert, effect},
    {"aten::add_", "(self: List[t], b: List[t]) -> List[t]",
     [](Args a) { return extend(a[0], a[1].list()); }, effect},
    {"aten::extend", "(self: List[t], other: List[t]) -> None",
     returning_none<[](Args a) { extend(a[0], a[1].list()); }>, effect},
    {"aten::mul_", "(l: List[t], n: int) -> List[t]", multiply_in_place, effect},
    {"aten::pop.list", "(self: List[t], idx: int = -1) -> t", pop, effect},
    {"aten::Delete.list", "(self: List[t], idx: int) -> None",
     returning_none<[](Args a) { take_out(a[0], place_in(a[0], a[1])); }>, effect},
    {"aten::remove", "(self: List[t], el: t) -> None",
     returning_none<[](Args a) { take_out(a[0], first_match(a)); }>, effect},
    {"aten::clear.list", "(self: List[t]) -> None",
     returning_none<[](Args a) { a[0].list().clear(); }>, effect},
    {"aten::reverse", "(self: List[t]) -> None",
     returning_none<[](Args a) { std::ranges::reverse(a[0].list()); }>, effect},
    {"aten::sort", "(self: List[t], reverse: bool = False) -> None",
     returning_none<[](Args a) { a[0].list() = in_order(a); }>, effect},
};

}  // namespace

std::span<const Builtin> sequence_builtins() { return table; }

}  // namespace keyrail::script
