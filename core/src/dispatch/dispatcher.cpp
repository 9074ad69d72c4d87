#include "dispatch/dispatcher.hpp"

#include <bit>

#include "dispatch/arguments.hpp"
#include "dispatch/choice.hpp"
#include "dispatch/interposers.hpp"

namespace keyrail::core {
namespace {

// The whole path, for any call.
[[gnu::noinline]] kr_status call_in_full(const Operator& op, const kr_value* args, size_t count,
                                         kr_value* results) noexcept {
  if ((args == nullptr && count > 0) || (results == nullptr && op.result_count > 0)) {
    return fail(KR_ERROR_VALUE, "a call's arguments or result slots are NULL");
  }
  const kr_status status = shielded([&] {
    ArgumentArray with_defaults;
    if (count != op.argument_count) {
      fill_defaults(op, {args, count}, with_defaults);
      args = with_defaults.data();
    }
    Frame frame(op, args, results);
    survey(frame);
    if ((frame.keys | this_thread.keys) != 0 || !frame.fits_schema) {
      interpose(frame);
      return;
    }
    place(frame);
    if (const kr_closure* formula = choose(frame)) {
      run_formula(frame, *formula, keys_before_choice);
    } else {
      run_kernel(frame, *frame.kernel);
    }
  });
  return status == KR_OK ? KR_OK : abandon(op, results);
}

// The device of a call whose arguments are plain values that fit the schema, and tensors on that
// one device whose keys, if any, are off. For any other call, a device with no backend.
inline kr_device plain_device(const Operator& op, const kr_value* args) {
  kr_key_set keys = 0;
  // These two are equal if there are tensors, and all on one device.
  uint32_t any_bits = 0;
  uint32_t common_bits = UINT32_MAX;
  for (size_t i = 0; i < op.argument_count; ++i) {
    const kr_kind kind = args[i].kind;
    if (kind > KR_KIND_LIST || ((op.plain_kinds[i] >> kind) & 1U) == 0) [[unlikely]] {
      return {};
    }
    if (kind == KR_KIND_TENSOR) {
      const kr_tensor* tensor = args[i].as.tensor;
      if (tensor == nullptr) [[unlikely]] {
        return {};
      }
      keys |= tensor->keys;
      any_bits |= std::bit_cast<uint32_t>(tensor->device);
      common_bits &= std::bit_cast<uint32_t>(tensor->device);
    }
  }
  if (keys != 0) [[unlikely]] {
    keys &= ~((this_thread.excluded | this_thread.suspended) & keys_before_choice);
  }
  return std::bit_cast<kr_device>(keys == 0 && any_bits == common_bits ? any_bits : 0);
}

inline bool takes_dtype(const Kernel& kernel, const kr_value& leading) {
  return leading.kind == KR_KIND_TENSOR &&
         ((kernel.def.dtypes >> leading.as.tensor->dtype) & 1U) != 0;
}

// Ends a shortcut whose kernel did anything but give the one tensor that was expected.
[[gnu::noinline]] kr_status conclude(const Context& context, const Kernel& kernel,
                                     kr_status status) noexcept {
  const kr_status served = shielded([&] { check_served(context, kernel.plugin, status); });
  return served == KR_OK ? KR_OK : abandon(*context.op, context.results);
}

[[gnu::always_inline]] inline kr_status call_kernel(const Operator& op, const kr_value* args,
                                                    kr_value* results, kr_device device,
                                                    const Kernel& kernel) noexcept {
  Context context(op, args, results);
  context.device = device;
  context.stream = current_stream(device);
  context.allocates = true;
  if (op.shape_rule.function != nullptr) {
    const kr_status status = context.invoke(op.owner, op.shape_rule);
    if (status != KR_OK) [[unlikely]] {
      return status == KR_DECLINED ? call_in_full(op, args, op.argument_count, results)
                                   : abandon(op, results);
    }
  }
  const kr_status status = context.invoke(kernel.plugin, kernel.def.run);
  return gave_one_tensor(context, status) ? KR_OK : conclude(context, kernel, status);
}

}  // namespace

// Note [The shortcut]
// Most calls need nothing but the shape rule, the first kernel and the thread's modes, if any. This
// function sends those straight there, and every other call to `call_in_full`.
kr_status call(const kr_operator* raw, const kr_value* args, size_t count,
               kr_value* results) noexcept {
  if (raw == nullptr) [[unlikely]] {
    return fail(KR_ERROR_VALUE, "a call's operator is NULL");
  }
  const auto& op = static_cast<const Operator&>(*raw);
  if (count != op.argument_count || args == nullptr || results == nullptr) [[unlikely]] {
    return call_in_full(op, args, count, results);
  }
  const kr_device device = plain_device(op, args);
  const kr_key_set active = active_keys(0);
  if ((active & KR_KEY_FUNCTION_MODE) != 0 && device.backend != 0) {
    return call_under_function_mode(op, args, results, device);
  }
  const Kernel* kernel = op.routes.load(std::memory_order_acquire)->shortcut(device);
  if (kernel != nullptr && takes_dtype(*kernel, args[op.leading])) {
    if (active == 0) [[likely]] {
      return call_kernel(op, args, results, device, *kernel);
    }
    if (active == KR_KEY_DISPATCH_MODE && op.gives_one_tensor && results->kind == KR_KIND_NONE) {
      return call_under_dispatch_mode(op, args, results, device, *kernel);
    }
  }
  return call_in_full(op, args, count, results);
}

kr_status abandon(const kr_operator& op, kr_value* results) noexcept {
  blame("", op.name);
  for (kr_value& slot : std::span(results, op.result_count)) {
    release_value(&slot);
  }
  return KR_FAILED;
}

}  // namespace keyrail::core
