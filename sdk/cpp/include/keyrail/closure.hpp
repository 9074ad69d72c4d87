// Turns plain C++ functions into the ABI's one calling convention.
//
// A function takes the schema's arguments in order, as any types that `unbox` reads. It may take a
// `Call&` (a shape rule takes `Shapes&`) first; one that takes nothing else reads the arguments
// from that. It returns the results: a Tensor, a tuple, a vector, a number or Results.
//
//   Tensor hardswish(const Tensor& x);
//   void mm_shape(Shapes& out, const Tensor& a, const Tensor& b);
//
// The kernel of an operator with a shape rule returns nothing, and takes its results first:
//
//   void mm(const Tensor& out, const Tensor& a, const Tensor& b);
#pragma once

#include <keyrail/call.hpp>

#include <memory>
#include <utility>

namespace keyrail {

namespace detail {

[[noreturn]] void wrong_parameter_count(size_t taken, size_t offered);

// Feeds `context`, `leading` result slots and then the arguments to a function's parameters.
template <class... Params, size_t... i>
[[gnu::always_inline]] inline decltype(auto) apply_unboxed(std::index_sequence<i...> /*indices*/,
                                                           const Call& call, size_t leading,
                                                           auto function, auto&... context) {
  if (sizeof...(Params) != leading + call.args().size()) [[unlikely]] {
    wrong_parameter_count(sizeof...(Params), leading + call.args().size());
  }
  return function(context...,
                  unbox<Params>(i < leading ? call.slots()[i] : call.args()[i - leading])...);
}

template <class Function>
struct Signature;

template <class Returns, class... Params>
struct Signature<Returns (*)(Params...)> {
  using Result = Returns;
  using Context = Call;

  [[gnu::always_inline]] static Result invoke(Result (*function)(Params...), Call& call,
                                              size_t leading) {
    return apply_unboxed<Params...>(std::index_sequence_for<Params...>{}, call, leading, function);
  }
};

template <class Returns, std::derived_from<Call> First, class... Params>
struct Signature<Returns (*)(First&, Params...)> {
  using Result = Returns;
  using Context = std::remove_const_t<First>;

  [[gnu::always_inline]] static Result invoke(Result (*function)(First&, Params...), Context& call,
                                              size_t leading) {
    if constexpr (sizeof...(Params) == 0) {
      return function(call);
    } else {
      return apply_unboxed<Params...>(std::index_sequence_for<Params...>{}, call, leading, function,
                                      call);
    }
  }
};

template <class Result>
[[gnu::always_inline]] inline void deliver(const Call& call, Result result) {
  if constexpr (std::same_as<Result, Results>) {
    if (call.status() == KR_OK) {
      call.set_results(std::move(result));
    }
  } else {
    if (call.slots().size() != Returned<Result>::count) [[unlikely]] {
      wrong_result_count(*call.op().raw(), Returned<Result>::count);
    }
    Returned<Result>::put(call.slots().data(), std::move(result));
  }
}

// One instance serves every function of a signature: the function itself is the state. Clang
// flattens only one level, so this has no lambda for `guarded`, and its callees are always inlined.
template <class Function>
[[gnu::flatten]] kr_status run_function(void* state, const kr_call* raw, const kr_value* args,
                                        kr_value* slots) {
  using Traits = Signature<Function>;
  try {
    const auto function = reinterpret_cast<Function>(state);
    typename Traits::Context call(raw, args, slots);
    if constexpr (!std::is_void_v<typename Traits::Result>) {
      deliver(call, Traits::invoke(function, call, 0));
    } else if constexpr (std::same_as<typename Traits::Context, Shapes>) {
      Traits::invoke(function, call, 0);
    } else {
      Traits::invoke(function, call, call.slots().size());
    }
    return call.status();
  } catch (...) {
    return report_current_exception();
  }
}

template <class Object>
kr_status run_object(void* state, const kr_call* raw, const kr_value* args, kr_value* slots) {
  return guarded([&] {
    Call call(raw, args, slots);
    deliver(call, (*static_cast<Object*>(state))(call));
    return call.status();
  });
}

/// Holds `object` for the life of the process, as the core holds a plugin's code.
void keep_forever(std::shared_ptr<void> object);

}  // namespace detail

/// From a function, a lambda with no captures, or an object that is called as `Results(Call&)`.
/// Such an object is kept for the life of the process, and threads call it at once.
template <class Function>
kr_closure closure(Function function) {
  if constexpr (std::same_as<Function, kr_closure>) {
    return function;
  } else if constexpr (requires { +function; }) {
    return {detail::run_function<decltype(+function)>, reinterpret_cast<void*>(+function)};
  } else {
    auto object = std::make_shared<Function>(std::move(function));
    detail::keep_forever(object);
    return {detail::run_object<Function>, object.get()};
  }
}

/// A kernel's `prepare`, from a function that takes the results and then the arguments. It returns
/// a bool, a unique_ptr, or a pointer to something that it keeps; false or null declines. A
/// unique_ptr becomes the core's, which may destroy it on any thread.
template <auto function>
kr_status prepare_with(void* /*state*/, const kr_call* raw, const kr_value* args,
                       const kr_value* slots, kr_prepared* out) {
  return guarded([&]() -> kr_status {
    Call call(raw, args, const_cast<kr_value*>(slots));
    auto state =
        detail::Signature<decltype(+function)>::invoke(function, call, call.slots().size());
    using State = decltype(state);
    if (!state) {
      return KR_DECLINED;
    }
    if constexpr (std::is_pointer_v<State>) {
      out->data = const_cast<void*>(static_cast<const void*>(state));
    } else if constexpr (!std::same_as<State, bool>) {
      out->data = state.release();
      out->release = [](void* data) { delete static_cast<typename State::pointer>(data); };
    }
    return KR_OK;
  });
}

}  // namespace keyrail
