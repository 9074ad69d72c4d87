#include "script_results.hpp"

#include "trees.hpp"

namespace keyrail::model {
namespace {

using script::Data;
using script::Datum;
using script::Kind;

class Budget {
 public:
  void spend(size_t depth) {
    if (depth > max_tree_depth || ++size_ > max_tree_size) {
      fail(ErrorKind::value, "a value for the host is over the limit of ", max_tree_size,
           " parts in ", max_tree_depth, " levels");
    }
  }

 private:
  size_t size_ = 0;
};

// With lists in the place of dicts and objects, which the ABI's values lack.
Datum as_lists(const Datum& datum, Budget& budget, size_t depth) {
  budget.spend(depth);
  Data items;
  if (datum.is(Kind::dict)) {
    items.reserve(datum.dict().size());
    for (const auto& [key, value] : datum.dict()) {
      items.push_back(
          Datum::new_tuple({as_lists(key, budget, depth + 1), as_lists(value, budget, depth + 1)}));
    }
  } else if (datum.is(Kind::list) || datum.is(Kind::tuple) || datum.is(Kind::object)) {
    items = datum.is(Kind::list) ? datum.list() : datum.record().items;
    for (Datum& item : items) {
      item = as_lists(item, budget, depth + 1);
    }
  } else {
    return datum;
  }
  return datum.is(Kind::list) ? Datum::new_list(std::move(items))
                              : Datum::new_tuple(std::move(items));
}

ValueTree to_tree(const Datum& datum, Budget& budget, size_t depth) {
  budget.spend(depth);
  std::vector<ValueTree> children;
  if (datum.is(Kind::dict)) {
    children.reserve(datum.dict().size());
    for (const auto& [key, value] : datum.dict()) {
      children.push_back(
          to_tree(value, budget, depth + 1).named(to_value(as_lists(key, budget, depth + 1))));
    }
    return {KR_STRUCTURE_DICT, std::move(children)};
  }
  if (!datum.is(Kind::list) && !datum.is(Kind::tuple) && !datum.is(Kind::object)) {
    return to_value(datum);
  }
  const Data& items = datum.is(Kind::list) ? datum.list() : datum.record().items;
  const script::Class* definition =
      datum.is(Kind::list) ? nullptr : datum.record().definition.get();
  children.reserve(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const Value key = definition != nullptr ? Value(definition->fields[i].name) : Value();
    children.push_back(to_tree(items[i], budget, depth + 1).named(key));
  }
  const kr_structure_kind kind = datum.is(Kind::list)    ? KR_STRUCTURE_LIST
                                 : datum.is(Kind::tuple) ? KR_STRUCTURE_TUPLE
                                                         : KR_STRUCTURE_OBJECT;
  return {kind, std::move(children), definition != nullptr ? Value(definition->name) : Value()};
}

}  // namespace

ValueTree to_tree(const Datum& datum) {
  Budget budget;
  return to_tree(datum, budget, 0);
}

Value to_slot(const Datum& datum, kr_kind expected) {
  if (datum.is(Kind::list) && datum.list().empty() && is_list_kind(expected)) {
    return kr_value{expected, 0, {}};
  }
  Budget budget;
  return to_value(as_lists(datum, budget, 0));
}

}  // namespace keyrail::model
