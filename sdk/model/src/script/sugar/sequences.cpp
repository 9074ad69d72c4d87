#include "sequences.hpp"

#include "script/lowering/calls.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

Terms values_of(Builder& builder, const Sugars& sugars) {
  Terms terms;
  terms.reserve(sugars.size());
  for (const SugarPtr& sugar : sugars) {
    terms.push_back(sugar->value(builder));
  }
  return terms;
}

class IterableSugar : public Sugar {
 public:
  IterableSugar(std::string_view description, Iteration iteration, size_t parts)
      : description_(description), iteration_(std::move(iteration)), parts_(parts) {}

  /// Itself, and each range, zip, enumeration and reversal within it.
  size_t parts() const { return parts_; }
  std::string describe() const override { return std::string(description_); }
  Term value(Builder& builder) const override { return collect(builder, iteration_); }
  Iteration iterate(Builder& /*builder*/) const override { return iteration_; }
  Term contains(Builder& builder, const Term& item) const override {
    return apply(builder, "aten::__contains__", {value(builder), item});
  }

 private:
  std::string_view description_;
  Iteration iteration_;
  size_t parts_;
};

// It holds a copy of each source, so `x = zip(x, x)` doubles it.
SugarPtr iterable(Builder& builder, std::string_view description, Iteration iteration,
                  const Sugars& sources = {}) {
  size_t parts = 1;
  for (const SugarPtr& source : sources) {
    const auto* inner = dynamic_cast<const IterableSugar*>(source.get());
    parts += inner != nullptr ? inner->parts() : 0;
  }
  if (parts > max_nesting) {
    builder.fail(description, " can be made of at most ", max_nesting,
                 " calls of range, zip, enumerate and reversed");
  }
  return std::make_shared<IterableSugar>(description, std::move(iteration), parts);
}

// Such tuples have no type to limit them, and walks over them recurse.
void count_nested(Builder& builder, const Sugars& items, size_t& count) {
  for (const SugarPtr& item : items) {
    if (const auto* inner = dynamic_cast<const SequenceSugar*>(item.get())) {
      if (++count > max_nesting) {
        builder.fail("a tuple of functions or types can hold at most ", max_nesting, " others");
      }
      count_nested(builder, inner->items(), count);
    }
  }
}

Term integer(Builder& builder, const Sugar& sugar, std::string_view what) {
  return convert(builder, sugar.value(builder), TypeKind::integer, what).shared();
}

Term plus(Builder& builder, const Term& start, const Term& offset) {
  return builder.known_integer(start) == 0 ? offset : apply(builder, "aten::add", {start, offset});
}

SugarPtr nth(Builder& builder, const Iteration& iteration, size_t index) {
  return iteration.unrolled ? (*iteration.unrolled)[index]
                            : iteration.item(builder, builder.constant(int64_t(index)));
}

SugarPtr unrolled_zip(Builder& builder, const std::vector<Iteration>& sources) {
  int64_t length = INT64_MAX;
  for (const Iteration& source : sources) {
    const std::optional<int64_t> size =
        source.unrolled ? int64_t(source.unrolled->size()) : builder.known_integer(source.length);
    if (!size) {
      builder.fail("a loop over modules or a tuple is unrolled, so it cannot be zipped with ",
                   "something whose length is not known while compiling");
    }
    length = std::min(length, *size);
  }
  Sugars rows;
  for (int64_t i = 0; i < length; ++i) {
    Sugars row(sources.size());
    std::ranges::transform(sources, row.begin(),
                           [&](const Iteration& source) { return nth(builder, source, i); });
    rows.push_back(tuple_sugar(builder, std::move(row)));
  }
  return iterable(builder, "a zip", {.unrolled = std::move(rows)});
}

}  // namespace

bool SequenceSugar::is_static() const {
  return std::ranges::all_of(items_, [](const SugarPtr& item) { return item->is_static(); });
}

Term SequenceSugar::value(Builder& builder) const {
  return builder.tuple(values_of(builder, items_));
}

SugarPtr SequenceSugar::item(Builder& builder, const Sugar& index,
                             const std::optional<Type>& /*expected*/) const {
  if (const auto* slice = dynamic_cast<const SliceSugar*>(&index)) {
    return tuple_sugar(builder, slice->select(builder, items_));
  }
  const Term position = integer(builder, index, "an index");
  if (const std::optional<int64_t> fixed = builder.known_integer(position)) {
    return items_[position_of(builder, *fixed, items_.size(), description_)];
  }
  const Term tuple = value(builder);
  const std::span<const Type> types = tuple.type.parts();
  if (types.empty() || std::ranges::count(types, types[0]) != std::ssize(types)) {
    builder.fail("the items of ", tuple.type, " differ in type, so its index must be a constant");
  }
  return sugar_of(apply(builder, "prim::TupleIndex", {tuple, position}).as(types[0]));
}

Term SequenceSugar::contains(Builder& builder, const Term& item) const {
  Term found = builder.constant(false);
  for (const Term& candidate : values_of(builder, items_)) {
    const bool has_none = candidate.is(TypeKind::none) || item.is(TypeKind::none);
    const Term is_it = apply(builder, has_none ? "aten::__is__" : "aten::eq", {item, candidate});
    found = apply(builder, "aten::__or__", {found, truth(builder, is_it)});
  }
  return found;
}

SugarPtr tuple_sugar(Builder& builder, Sugars items) {
  if (std::ranges::all_of(items, [](const SugarPtr& item) { return item->term() != nullptr; })) {
    return sugar_of(builder.tuple(values_of(builder, items)));
  }
  size_t count = 0;
  count_nested(builder, items, count);
  return std::make_shared<SequenceSugar>("a tuple", std::move(items));
}

Sugars sugars_of(const Terms& terms) {
  Sugars sugars(terms.size());
  std::ranges::transform(terms, sugars.begin(), [](const Term& term) { return sugar_of(term); });
  return sugars;
}

SliceSugar::SliceSugar(Builder& builder, const Term& first, const Term& end, const Term& stride) {
  const auto bound = [&](const Term& given) {
    const bool is_optional = given.is(TypeKind::none) || given.type.is_optional();
    const Type type = is_optional ? Type::optional(TypeKind::integer) : TypeKind::integer;
    return given.is(TypeKind::none) ? given : convert(builder, given, type, "a slice's bound");
  };
  start = bound(first);
  stop = bound(end);
  step = stride.is(TypeKind::none) ? builder.constant(1)
                                   : convert(builder, stride, TypeKind::integer, "a slice's step");
}

SugarPtr SliceSugar::find_attribute(Builder& /*builder*/, std::string_view name) const {
  if (name == "start" || name == "stop") {
    return sugar_of((name == "start" ? start : stop).shared());
  }
  return name == "step" ? sugar_of(step.shared()) : nullptr;
}

Sugars SliceSugar::select(Builder& builder, const Sugars& items) const {
  const auto fixed = [&](const Term& term) {
    const std::optional<Datum> value = builder.known(term);
    if (!value) {
      builder.fail("a slice of a tuple or of modules must have constant bounds");
    }
    return *value;
  };
  Data positions;
  positions.reserve(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    positions.emplace_back(int64_t(i));
  }
  const Data arguments{Datum::new_list(std::move(positions)), fixed(start), fixed(stop),
                       fixed(step)};
  const Datum chosen = evaluate(*find_builtin("aten::slice.list"), arguments);
  Sugars selected;
  for (const Datum& position : chosen.items()) {
    selected.push_back(items[position.integer()]);
  }
  return selected;
}

size_t position_of(Builder& builder, int64_t index, size_t size, std::string_view container) {
  const auto count = static_cast<int64_t>(size);
  if (index < -count || index >= count) {
    builder.fail("index ", index, " is out of range for ", container, " of ", size,
                 size == 1 ? " item" : " items");
  }
  return index < 0 ? index + count : index;
}

SugarPtr call_range(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "range", 1, 3);
  const auto at = [&](size_t i) { return integer(builder, *given[i], "an argument of range"); };
  const Term start = given.size() > 1 ? at(0) : builder.constant(0);
  const Term stop = at(given.size() > 1 ? 1 : 0);
  const Term step = given.size() > 2 ? at(2) : builder.constant(1);
  const bool is_plain = builder.known_integer(step) == 1;
  // A loop only compares with the length, so it may be negative.
  const Term length = is_plain && builder.known_integer(start) == 0
                          ? stop
                          : apply(builder, "aten::__range_length", {start, stop, step});
  const auto item = [=](Builder& inside, const Term& index) {
    return sugar_of(is_plain ? plus(inside, start, index)
                             : apply(inside, "aten::__derive_index", {index, start, step}));
  };
  return iterable(builder, "a range", {.length = length, .item = item});
}

SugarPtr call_zip(Builder& builder, const Call& call) {
  Call lenient = call;
  const auto is_lenient = [&](const Argument& argument) {
    const std::optional<Datum> flag =
        argument.keyword == "strict" ? builder.known(argument.sugar->value(builder)) : std::nullopt;
    return flag && flag->is(Kind::boolean) && !flag->boolean();
  };
  std::erase_if(lenient.arguments, is_lenient);
  const Sugars given = lenient.positional(builder, "zip", 1, SIZE_MAX);
  std::vector<Iteration> sources;
  sources.reserve(given.size());
  for (const SugarPtr& source : given) {
    sources.push_back(source->iterate(builder));
  }
  if (std::ranges::any_of(sources, [](const Iteration& it) { return it.unrolled.has_value(); })) {
    return unrolled_zip(builder, sources);
  }
  Term length = sources[0].length;
  for (size_t i = 1; i < sources.size(); ++i) {
    length = apply(builder, "prim::min", {length, sources[i].length});
  }
  const auto item = [sources](Builder& inside, const Term& index) {
    Sugars row(sources.size());
    std::ranges::transform(sources, row.begin(),
                           [&](const Iteration& source) { return source.item(inside, index); });
    return tuple_sugar(inside, std::move(row));
  };
  return iterable(builder, "a zip", {.length = length, .item = item}, given);
}

SugarPtr call_enumerate(Builder& builder, const Call& call) {
  Call plain = call;
  if (plain.arguments.size() == 2 && plain.arguments[1].keyword == "start") {
    plain.arguments[1].keyword = {};
  }
  const Sugars given = plain.positional(builder, "enumerate", 1, 2);
  const Term start =
      given.size() > 1 ? integer(builder, *given[1], "the start") : builder.constant(0);
  const auto numbered = [start](Builder& inside, const Term& index, const SugarPtr& item) {
    return tuple_sugar(inside, {sugar_of(plus(inside, start, index)), item});
  };
  Iteration iteration = given[0]->iterate(builder);
  if (iteration.unrolled) {
    int64_t index = 0;
    for (SugarPtr& item : *iteration.unrolled) {
      item = numbered(builder, builder.constant(index++), item);
    }
  } else {
    iteration.item = [numbered, inner = iteration.item](Builder& inside, const Term& index) {
      return numbered(inside, index, inner(inside, index));
    };
  }
  return iterable(builder, "an enumeration", std::move(iteration), given);
}

SugarPtr call_reversed(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "reversed", 1, 1);
  Iteration iteration = given[0]->iterate(builder);
  if (iteration.unrolled) {
    std::ranges::reverse(*iteration.unrolled);
  } else {
    const Term last = apply(builder, "aten::sub", {iteration.length, builder.constant(1)});
    iteration.item = [last, inner = iteration.item](Builder& inside, const Term& index) {
      return inner(inside, apply(inside, "aten::sub", {last, index}));
    };
  }
  return iterable(builder, "a reversed sequence", std::move(iteration), given);
}

SugarPtr call_slice(Builder& builder, const Call& call) {
  Terms bounds = values_of(builder, call.positional(builder, "slice", 1, 3));
  if (bounds.size() == 1) {
    bounds.insert(bounds.begin(), builder.constant(Datum()));
  }
  bounds.resize(3, builder.constant(Datum()));
  return std::make_shared<SliceSugar>(builder, bounds[0], bounds[1], bounds[2]);
}

Term collect(Builder& builder, const Iteration& iteration) {
  if (iteration.unrolled) {
    return list_of(builder, values_of(builder, *iteration.unrolled));
  }
  Term list = builder.list({}, TypeKind::tensor).shared();
  Node repeat = builder.node(NodeKind::repeat, {builder.constant(0)});
  builder.open();
  const Term index = builder.variable(TypeKind::integer);
  builder.current().block.parameters = {index.id};
  builder.exit_unless(apply(builder, "aten::lt", {index, iteration.length}), NodeKind::leave, {});
  const Term item = iteration.item(builder, index)->value(builder);
  list.type = Type::list(item.type);
  builder.set_type(list, list.type);
  apply(builder, "aten::append", {list, item});
  builder.yield(apply(builder, "aten::add", {index, builder.constant(1)}));
  repeat.blocks.push_back(builder.close().block);
  builder.add(std::move(repeat));
  return list;
}

}  // namespace keyrail::script
