// Values of the built-in types: tensors, numbers, strings, containers, devices and streams.
#include "script/lowering/calls.hpp"
#include "sequences.hpp"
#include "tensor_indexing.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;
using Cast = std::pair<std::string_view, DType>;

// Those that are read by a call. The rest are `prim::NAME`.
constexpr Spelling tensor_properties[] = {
    {"ndim", "aten::dim"}, {"T", "aten::numpy_T"}, {"H", "aten::matrix_H"}, {"mT", "aten::mT"},
    {"mH", "aten::mH"},    {"real", "aten::real"}, {"imag", "aten::imag"}};

constexpr Cast casts[] = {
    {"bool", DType::boolean},      {"byte", DType::uint8},       {"char", DType::int8},
    {"short", DType::int16},       {"int", DType::int32},        {"long", DType::int64},
    {"half", DType::float16},      {"float", DType::float32},    {"double", DType::float64},
    {"bfloat16", DType::bfloat16}, {"cfloat", DType::complex64}, {"cdouble", DType::complex128}};

bool takes_first(Builder& builder, const std::string& name, const Term& receiver) {
  const auto takes = [&](const Overload& overload) {
    Bindings bindings;
    return !overload.formals.each.empty() &&
           match(overload.formals.each[0].type, receiver.type, bindings);
  };
  return std::ranges::any_of(builder.unit.overloads().builtins(name), takes);
}

SugarPtr bound_operator(std::string op, const Term& receiver) {
  const std::string description = text("the method ", op, " of ", receiver.type);
  return callable_sugar(description, [op = std::move(op), receiver = receiver.shared()](
                                         Builder& builder, const Call& call) {
    Actuals actuals = call.actuals(builder);
    actuals.insert(actuals.begin(), {receiver});
    return sugar_of(call_operator(builder, op, actuals));
  });
}

SugarPtr to_list(const Term& tensor) {
  return callable_sugar("the method tolist", [tensor](Builder& builder, const Call& call) {
    call.positional(builder, "tolist", 0, 0);
    Type item = call.expected.value_or(TypeKind::any);
    while (item.is(TypeKind::list)) {
      item = Type(item.part(0));
    }
    if (!item.is(TypeKind::integer) && !item.is(TypeKind::real) && !item.is(TypeKind::boolean)) {
      builder.fail("the result of tolist() needs an annotation such as List[float] or ",
                   "List[List[int]]");
    }
    return sugar_of(
        builder.add(builder.node(NodeKind::builtin, {tensor}, "prim::tolist"), *call.expected));
  });
}

SugarPtr tensor_attribute(Builder& builder, const Term& tensor, std::string_view name) {
  for (const auto& [property, op] : tensor_properties) {
    if (name == property) {
      return sugar_of(apply(builder, op, {tensor}));
    }
  }
  for (const auto& [method, dtype] : casts) {
    if (name == method) {
      return callable_sugar(text("the method ", name), [tensor, name = method, dtype = dtype](
                                                           Builder& inside, const Call& call) {
        call.positional(inside, name, 0, 0);
        return sugar_of(apply(inside, "aten::to", {tensor, inside.constant(int64_t(dtype))}));
      });
    }
  }
  if (name == "tolist") {
    return to_list(tensor);
  }
  const std::string op = text("aten::", name == "type" ? "to" : name);
  if (has_operator(builder, op) && name != "device") {
    return bound_operator(op, tensor);
  }
  if (const std::string property = text("prim::", name); takes_first(builder, property, tensor)) {
    return sugar_of(apply(builder, property, {tensor}));
  }
  // One that only Keyrail lacks is no error where it need not run. A misspelt one is.
  const bool is_real =
      builder.is_archived || builder.unit.host().global(builder.scope, text("Tensor.", name));
  return is_real ? bound_operator(op, tensor) : nullptr;
}

class PlainValue : public ValueSugar {
 public:
  using ValueSugar::ValueSugar;

  Annotation annotation(Builder& builder) const override {
    const std::optional<Datum> known = builder.known(term_);
    if (known && known->is(Kind::string)) {
      return calling(builder.at, "the annotation",
                     [&] { return builder.unit.annotation(known->string(), builder.scope); });
    }
    return term_.is(TypeKind::none) ? Annotation{TypeKind::none} : Sugar::annotation(builder);
  }

  SugarPtr find_attribute(Builder& builder, std::string_view name) const override {
    if (term_.is(TypeKind::tensor)) {
      return tensor_attribute(builder, term_, name);
    }
    if (const ClassPtr& definition = term_.type.definition()) {
      const std::optional<size_t> field = definition->find_field(name);
      return field ? sugar_of(builder.slot(term_, *field)) : nullptr;
    }
    if (term_.is(TypeKind::future) && name == "wait") {
      return callable_sugar("the method wait", [future = term_](Builder&, const Call&) {
        return sugar_of(future.as(future.type.part(0)));
      });
    }
    if (term_.is(TypeKind::device) && (name == "type" || name == "index")) {
      return sugar_of(apply(builder, text("prim::", name), {term_}));
    }
    const bool is_of_backend = term_.is(TypeKind::stream) || term_.is(TypeKind::event);
    const std::string op = text(is_of_backend ? "cuda::" : "aten::", name);
    const bool has_methods = is_of_backend || term_.is(TypeKind::string) ||
                             term_.is(TypeKind::list) || term_.is(TypeKind::dict);
    return has_methods && takes_first(builder, op, term_) ? bound_operator(op, term_) : nullptr;
  }

  bool has_attribute(Builder& builder, std::string_view name) const override {
    if (!term_.is(TypeKind::tensor)) {
      return Sugar::has_attribute(builder, name);
    }
    return has_operator(builder, text("aten::", name)) ||
           takes_first(builder, text("prim::", name), term_) ||
           std::ranges::count(tensor_properties, name, &Spelling::first) > 0 ||
           std::ranges::count(casts, name, &Cast::first) > 0;
  }

  SugarPtr item(Builder& builder, const Sugar& index,
                const std::optional<Type>& expected) const override {
    switch (term_.type.kind()) {
      case TypeKind::tensor:
        return sugar_of(builder.facts(term_).is_missing ? term_
                                                        : read_elements(builder, term_, index));
      case TypeKind::tuple:
        return tuple_item(builder, index);
      case TypeKind::list:
      case TypeKind::string:
        if (const auto* slice = dynamic_cast<const SliceSugar*>(&index)) {
          return sugar_of(apply(builder, "aten::slice",
                                {term_.shared(), slice->start, slice->stop, slice->step}));
        }
        [[fallthrough]];
      case TypeKind::dict:
        return sugar_of(apply(builder, "aten::__getitem__", {term_.shared(), key(builder, index)}));
      default:
        return Sugar::item(builder, index, expected);
    }
  }

  void set_item(Builder& builder, const Sugar& index, const Term& value) const override {
    if (term_.is(TypeKind::tensor)) {
      write_elements(builder, term_, index, value);
    } else if (term_.is(TypeKind::list) || term_.is(TypeKind::dict)) {
      const Term item =
          convert(builder, value, term_.type.parts().back(), text("an item of ", term_.type));
      apply(builder, "aten::_set_item", {term_.shared(), key(builder, index), item});
    } else {
      Sugar::set_item(builder, index, value);
    }
  }

  Iteration iterate(Builder& builder) const override {
    if (term_.is(TypeKind::tuple)) {
      return {.unrolled = sugars_of(builder.items(term_))};
    }
    if (term_.is(TypeKind::dict)) {
      return PlainValue(apply(builder, "aten::keys", {term_})).iterate(builder);
    }
    if (!term_.is(TypeKind::list) && !term_.is(TypeKind::string) && !term_.is(TypeKind::tensor)) {
      return Sugar::iterate(builder);
    }
    const auto item = [whole = term_.shared()](Builder& inside, const Term& index) {
      return PlainValue(whole).item(inside, *sugar_of(index), {});
    };
    return {.length = apply(builder, "aten::len", {term_}), .item = item};
  }

  Term contains(Builder& builder, const Term& item) const override {
    // Comparing with a literal's items one by one saves making it, and folds.
    constexpr size_t few = 8;
    const std::optional<Terms>& known = builder.facts(term_).items;
    const bool is_short = term_.is(TypeKind::list) && term_.is_fresh && known->size() <= few &&
                          item.type == term_.type.part(0) && !item.is(TypeKind::tensor);
    if (term_.is(TypeKind::tuple) || is_short) {
      const Terms items = is_short ? *known : builder.items(term_);
      return SequenceSugar("a tuple", sugars_of(items)).contains(builder, item);
    }
    if (term_.is(TypeKind::tensor)) {
      return truth(builder,
                   apply(builder, "aten::any", {apply(builder, "aten::eq", {term_, item})}));
    }
    return apply(builder, "aten::__contains__", {term_, item});
  }

 private:
  Term key(Builder& builder, const Sugar& index) const {
    const Type type = term_.is(TypeKind::dict) ? term_.type.part(0) : TypeKind::integer;
    return convert(builder, index.value(builder), type, text("an index of ", term_.type));
  }

  SugarPtr tuple_item(Builder& builder, const Sugar& index) const {
    const std::optional<int64_t> fixed =
        index.term() != nullptr ? builder.known_integer(*index.term()) : std::nullopt;
    if (fixed) {
      const size_t size = term_.type.parts().size();
      return sugar_of(builder.slot(term_, position_of(builder, *fixed, size, "a tuple")));
    }
    return SequenceSugar("a tuple", static_items(builder)).item(builder, index, {});
  }
};

}  // namespace

SugarPtr sugar_of(Term term) {
  if (term.is(TypeKind::object) || term.is(TypeKind::interface)) {
    return object_sugar(std::move(term));
  }
  return std::make_shared<PlainValue>(std::move(term));
}

}  // namespace keyrail::script
