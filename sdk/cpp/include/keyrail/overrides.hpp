// The override protocol: whether a call would be overridden, the default handler, and how a
// function that is no operator takes part.
#pragma once

#include <keyrail/subclass.hpp>

namespace keyrail {

namespace detail {

template <class T>
kr_key_set keys_of(const T& value) {
  if constexpr (std::same_as<T, Tensor>) {
    return value.raw() != nullptr ? value.raw()->keys : 0;
  } else if constexpr (std::same_as<T, kr_value>) {
    return value.kind == KR_KIND_TENSOR ? keys_of(Tensor::borrow(value.as.tensor)) : 0;
  } else if constexpr (std::same_as<T, Value> || std::same_as<T, Operand>) {
    return keys_of(value.raw());
  } else {
    return 0;
  }
}

}  // namespace detail

/// Whether a call on these would meet a function mode or an override now. Values may be of any
/// type, but only tensors count: a list of them does not.
template <class... Values>
bool has_override_variadic(const Values&... values) {
  return subclass_api().keys_meet_override((kr_key_set{0} | ... | detail::keys_of(values))) != 0;
}

template <class T>
bool has_override_unary(const T& value) {
  return has_override_variadic(value);
}

/// The same, for the items of a sequence.
template <class Sequence = TensorList>
bool has_override(const Sequence& values) {
  kr_key_set keys = 0;
  for (const auto& value : values) {
    keys |= detail::keys_of(value);
  }
  return subclass_api().keys_meet_override(keys) != 0;
}

/// How handlers see a function of your own. Define each once: it lives as long as the process.
///
///   Tensor twice(const Tensor& x) {
///     static const Operator self = define_function("my::twice(Tensor x) -> Tensor", twice);
///     return has_override_unary(x) ? handle_override(self, x) : x + x;
///   }
template <class Function>
Operator define_function(const std::string& schema, Function body) {
  const kr_operator* op = nullptr;
  check(subclass_api().define_function(schema.c_str(), closure(std::move(body)), &op));
  return Operator(op);
}

/// Hands a call to the function modes and the overrides. Fails if there are none.
template <class Result = Tensor, class... Args>
Result handle_override(Operator function, const Args&... args) {
  using Returned = detail::Returned<Result>;
  if (function.results().size() != Returned::count) {
    detail::wrong_result_count(*function.raw(), Returned::count);
  }
  const std::array<kr_value, sizeof...(Args)> boxed{box(args)...};
  std::array<kr_value, Returned::count> slots{};
  check(subclass_api().handle_override(function.raw(), boxed.data(), boxed.size(), slots.data()));
  return Returned::take(slots.data());
}

/// Every operator of every plugin that can be loaded.
std::vector<Operator> overridable_functions();

/// The default handler, as a type's `override`. It declines unless its type derives from every type
/// present. Otherwise it runs the operator with overrides off, and wraps the results.
inline kr_closure default_override() { return {subclass_api().default_override, nullptr}; }
/// The same, for the handler of `type` to end in.
Results default_override(Call& call, TensorType type);

/// The default handler's first half: the first argument of the type that derives from all present,
/// if that type has the handler of `type`. Otherwise empty.
Tensor leading_argument(const Call& call, TensorType type);
/// Its second half: gives the results the type and metadata of `like`. An empty one makes them
/// plain.
Results wrap_results(Results results, const Tensor& like);

}  // namespace keyrail
