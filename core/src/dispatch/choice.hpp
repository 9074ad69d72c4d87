// What serves a call: a kernel, the decomposition or the fallback.
#pragma once

#include <algorithm>

#include "dispatch/frame.hpp"
#include "dispatch/layouts.hpp"
#include "dispatch/trace.hpp"
#include "registry/lookup.hpp"
#include "value.hpp"

namespace keyrail::core {

void note_written_arguments(Frame& frame);
/// By its dtypes, by the arguments that its schema lacks, and by what its plugin knows of.
bool takes_call(const Kernel& kernel, const Context& frame);
/// For a kernel that was.
const char* why_passed_over(const Kernel& kernel, const Context& frame);
/// Empty when the call involves no tensor at all.
kr_dtype_set leading_dtype(const Context& frame);
/// False if the kernel declines.
bool prepare(const Kernel& kernel, Frame& frame);
const Kernel* fallback_for(kr_device device);
/// Those that the host would take, if this device has elements to copy there.
kr_dtype_set dtypes_for_fallback(const Operator& op, kr_device device);
/// For a call that no kernel took: gives the decomposition, or sets the fallback as its kernel.
const kr_closure* last_resort(Frame& frame);
const kr_closure& adapter_of(const Operator& op);
void check_results(const Context& frame, const std::string& plugin, kr_status status);

void declare_result(const kr_call* call, kr_value* slot, const kr_tensor_desc& desc,
                    uint32_t flags);
kr_route find_route(const Operator& op, kr_device device, kr_dtype_set dtypes);

inline bool needs_unpacking(const Kernel& kernel, const Frame& frame) {
  return (frame.keys & KR_KEY_LAYOUT) != 0 && (kernel.def.flags & KR_KERNEL_TAKES_LAYOUTS) == 0;
}

/// Settles the device and the stream of a call whose arguments fit.
inline void place(Frame& frame) {
  if (frame.device.backend == 0) [[unlikely]] {
    frame.device = host_device();
  }
  frame.stream = current_stream(frame.device);
}

/// Runs the shape rule, if any. False if it declines.
inline bool apply_shape_rule(Frame& frame) {
  const Operator& op = frame.called();
  if (op.written != 0) {
    note_written_arguments(frame);
  }
  if (op.shape_rule.function == nullptr) {
    return true;
  }
  if (is_traced()) [[unlikely]] {
    trace_shape_rule(frame);
  }
  const kr_status status = frame.invoke(op.owner, op.shape_rule);
  check(status);
  return status == KR_OK;
}

/// Sets `frame.kernel`, or gives the adapter or decomposition to run in its place.
[[gnu::always_inline]] inline const kr_closure* choose(Frame& frame) {
  const Operator& op = frame.called();
  const Routes& routes = *op.routes.load(std::memory_order_acquire);
  const Kernels kernels = frame.mixed_devices ? routes.any_device : routes.of(frame.device);
  frame.allocates = !kernels.empty() || (!frame.mixed_devices && !op.decomposition.function);
  if (!apply_shape_rule(frame)) {
    // An adapter may move bytes itself, as a copy between devices does.
    return (frame.keys & KR_KEY_LAYOUT) != 0 ? &unpack_arguments : &adapter_of(op);
  }
  for (const Kernel* kernel : kernels) {
    if (takes_call(*kernel, frame)) {
      if (needs_unpacking(*kernel, frame)) {
        return &unpack_arguments;
      }
      if (kernel->def.prepare == nullptr || prepare(*kernel, frame)) {
        frame.kernel = kernel;
        return nullptr;
      }
    }
    if (is_traced()) [[unlikely]] {
      trace_passed_over(frame, *kernel);
    }
  }
  return last_resort(frame);
}

[[gnu::always_inline]] inline bool gave_one_tensor(const Context& frame, kr_status status) {
  return status == KR_OK && frame.called().gives_one_tensor &&
         frame.results->kind == KR_KIND_TENSOR && frame.results->as.tensor != nullptr;
}

/// Fails unless a callee that was to serve the call has, with results that fit the schema.
[[gnu::always_inline]] inline void check_served(const Context& frame, const std::string& plugin,
                                                kr_status status) {
  if (!gave_one_tensor(frame, status)) [[unlikely]] {
    check_results(frame, plugin, status);
  }
}

[[gnu::always_inline]] inline void run_kernel(Frame& frame, const Kernel& kernel) {
  if (is_traced()) [[unlikely]] {
    trace_kernel(frame, kernel);
  }
  frame.argument_count = std::min(kernel.argument_count, frame.op->argument_count);
  check_served(frame, kernel.plugin, frame.invoke(kernel.plugin, kernel.def.run));
}

/// Runs an adapter or a decomposition, whose calls skip the steps in `suspend`.
inline void run_formula(Frame& frame, const kr_closure& formula, kr_key_set suspend) {
  if (is_traced()) [[unlikely]] {
    trace_formula(frame, formula);
  }
  const Nested nested(suspend);
  const std::string& plugin = frame.called().owner;
  check_served(frame, plugin, frame.invoke(plugin, formula));
}

}  // namespace keyrail::core
