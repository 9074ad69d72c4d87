#include "dispatch/choice.hpp"

#include <algorithm>

#include "tensor/storage.hpp"
#include "tensor/tensor.hpp"

namespace keyrail::core {
namespace {

// NULL when the call involves no tensor at all.
const kr_tensor* leading_tensor(const Context& frame) {
  const Operator& op = frame.called();
  const kr_tensor* found = nullptr;
  for (const auto values : {frame.arguments().subspan(op.leading),
                            std::span<const kr_value>(frame.results, op.result_count)}) {
    for (const kr_value& value : values) {
      if (value.kind == KR_KIND_TENSOR) {
        return value.as.tensor;
      }
      for_each_tensor(value, [&](const kr_tensor& item) { found = found ? found : &item; });
      if (found != nullptr) {
        return found;
      }
    }
  }
  return nullptr;
}

std::string_view dtype_name(kr_dtype dtype) {
  constexpr std::array<std::string_view, KR_BFLOAT16 + 1> names = {
      "uint8", "int8",      "int16",      "int32", "int64", "float16", "float32", "float64",
      "",      "complex64", "complex128", "bool",  "",      "",        "",        "bfloat16"};
  return names.at(dtype);
}

[[noreturn]] void refuse_mixed_devices(const Frame& frame) {
  const Operator& op = frame.called();
  std::vector<std::string> places;
  for (size_t i = 0; i < op.argument_count; ++i) {
    const auto note = [&](kr_device device) {
      const std::string place = join(op.arguments[i]->name, " on ", name_of(device));
      if (std::find(places.begin(), places.end(), place) == places.end()) {
        places.push_back(place);
      }
    };
    for_each_tensor(frame.args[i], [&](const kr_tensor& tensor) { note(tensor.device); });
    if (frame.args[i].kind == KR_KIND_DEVICE) {
      note(frame.args[i].as.device);
    }
  }
  raise(KR_ERROR_VALUE, "expected all tensors on one device, got ", places);
}

bool understands(const Kernel& kernel, const Context& frame) {
  const size_t shown = std::min(kernel.argument_count, frame.op->argument_count);
  return kernel.vocabulary.covers(frame.arguments().first(shown)) &&
         kernel.vocabulary.covers({frame.results, frame.op->result_count});
}

bool suits(const kr_tensor& destination, const kr_tensor_desc& desc, uint32_t flags) {
  if (destination.storage == nullptr || (destination.storage->flags & KR_STORAGE_READ_ONLY) != 0 ||
      destination.layout != KR_LAYOUT_STRIDED || destination.dtype != desc.dtype ||
      !same_device(destination.device, desc.device) ||
      !std::equal(desc.sizes, desc.sizes + desc.ndim, destination.sizes,
                  destination.sizes + destination.ndim)) {
    return false;
  }
  const bool any_strides = (flags & KR_RESULT_ANY_STRIDES) != 0;
  if (!any_strides && desc.strides == nullptr) {
    return (destination.flags & KR_TENSOR_CONTIGUOUS) != 0;
  }
  for (uint32_t d = 0; d < desc.ndim; ++d) {
    const int64_t stride = destination.strides[d];
    if (desc.sizes[d] > 1 && (any_strides ? stride == 0 : stride != desc.strides[d])) {
      return false;
    }
  }
  return true;
}

}  // namespace

void note_written_arguments(Frame& frame) {
  const Operator& op = frame.called();
  for (uint32_t rest = op.written; rest != 0; rest &= rest - 1) {
    for_each_tensor(frame.args[__builtin_ctz(rest)], [](const kr_tensor& tensor) {
      if (tensor.storage != nullptr) {
        note_write(*tensor.storage);
      }
    });
  }
  for (size_t i = 0; i < op.result_count; ++i) {
    if (op.result_sources[i] >= 0) {
      const kr_value argument = copy_value(frame.args[op.result_sources[i]]);
      release_value(&frame.results[i]);
      frame.results[i] = argument;
    }
  }
}

bool takes_call(const Kernel& kernel, const Context& frame) {
  const Operator& op = frame.called();
  const kr_tensor* leading = leading_tensor(frame);
  if (leading != nullptr && (kernel.def.dtypes & KR_DTYPE_BIT(leading->dtype)) == 0) {
    return false;
  }
  for (size_t i = kernel.argument_count; i < op.argument_count; ++i) {
    if (!op.parsed.arguments[i].is_default(frame.args[i])) {
      return false;
    }
  }
  return understands(kernel, frame);
}

const char* why_passed_over(const Kernel& kernel, const Context& frame) {
  if (takes_call(kernel, frame)) {
    return "the kernel's prepare declines these arguments";
  }
  if (!understands(kernel, frame)) {
    return "the call has a dtype or a kind of value that is newer than the kernel";
  }
  return (leading_dtype(frame) & ~kernel.def.dtypes) != 0
             ? "the kernel does not take this dtype"
             : "the call sets an argument that is newer than the kernel";
}

kr_dtype_set leading_dtype(const Context& frame) {
  const kr_tensor* leading = leading_tensor(frame);
  return leading != nullptr ? KR_DTYPE_BIT(leading->dtype) : 0;
}

bool prepare(const Kernel& kernel, Frame& frame) {
  kr_prepared prepared{};
  frame.argument_count = kernel.argument_count;
  const Nested unseen(keys_before_choice | KR_KEY_DISPATCH_MODE);
  const kr_status status = enter_plugin(kernel.plugin, [&] {
    return kernel.def.prepare(kernel.def.run.state, &frame, frame.args, frame.results, &prepared);
  });
  frame.argument_count = frame.op->argument_count;
  check(status);
  if (status == KR_OK) {
    frame.prepared = prepared.data;
    frame.release_prepared = prepared.release;
  }
  return status == KR_OK;
}

const Kernel* fallback_for(kr_device device) {
  const Steps* current = steps.load(std::memory_order_acquire);
  return current != nullptr && !backend_of(device).is_host ? current->fallback : nullptr;
}

kr_dtype_set dtypes_for_fallback(const Operator& op, kr_device device) {
  kr_dtype_set dtypes = 0;
  if ((backend_of(device).table.flags & KR_BACKEND_NO_DATA) == 0) {
    const kr_device host = host_device();
    for (const Kernel* kernel : op.routes.load(std::memory_order_acquire)->of(host)) {
      dtypes |= kernel->def.dtypes;
    }
  }
  return dtypes;
}

const kr_closure* last_resort(Frame& frame) {
  const Operator& op = frame.called();
  if (op.decomposition.function != nullptr) {
    return &op.decomposition;
  }
  if (frame.mixed_devices) {
    refuse_mixed_devices(frame);
  }
  const Kernel* fallback = fallback_for(frame.device);
  frame.kernel = fallback != nullptr && understands(*fallback, frame) ? fallback : nullptr;
  if (frame.kernel != nullptr && needs_unpacking(*frame.kernel, frame)) {
    return &unpack_arguments;
  }
  // A wrapper may yet serve an operator that has no kernel.
  if (frame.kernel == nullptr && (frame.keys & KR_KEY_WRAPPER) == 0) {
    const kr_tensor* leading = leading_tensor(frame);
    raise(KR_ERROR_UNSUPPORTED, "no kernel on device \"", name_of(frame.device), "\" takes ",
          leading != nullptr ? join("these arguments of ", dtype_name(leading->dtype))
                             : "these arguments");
  }
  return nullptr;
}

const kr_closure& adapter_of(const Operator& op) {
  if (op.adapter.function == nullptr) {
    raise(KR_ERROR_RUNTIME, "the shape rule declined, but the operator has no adapter");
  }
  return op.adapter;
}

void check_results(const Context& frame, const std::string& plugin, kr_status status) {
  check(status);
  const kr_operator& op = *frame.op;
  bool served = status == KR_OK;
  for (size_t i = 0; i < op.result_count; ++i) {
    const kr_value& result = frame.results[i];
    served &= (op.results[i]->kinds & kind_bit(result.kind)) != 0 &&
              (result.kind != KR_KIND_TENSOR || result.as.tensor != nullptr);
  }
  if (served) {
    return;
  }
  std::vector<std::string> kinds;
  for (const kr_value& result : std::span(frame.results, frame.op->result_count)) {
    kinds.emplace_back(kind_name(result.kind));
  }
  const std::string what = status == KR_DECLINED
                               ? "declined a call that it had to serve"
                               : join("returned ", kinds, ", which does not fit the schema");
  fail(KR_ERROR_TYPE, join("\"", plugin, "\" ", what, "\n  schema: ", frame.op->schema).c_str());
  blame(plugin, "");
  throw Failure();
}

void declare_result(const kr_call* call, kr_value* slot, const kr_tensor_desc& desc,
                    uint32_t flags) {
  const Context& frame = Context::of(call);
  const auto i = static_cast<size_t>(slot - frame.results);
  if (i >= frame.op->result_count) [[unlikely]] {
    raise(KR_ERROR_VALUE, "a shape rule declared a result outside its call's slots");
  }
  if (!frame.allocates || frame.called().result_sources[i] >= 0) {
    return;
  }
  if (slot->kind != KR_KIND_NONE) {
    if (slot->kind == KR_KIND_TENSOR && suits(*slot->as.tensor, desc, flags)) {
      note_write(*slot->as.tensor->storage);
      return;
    }
    release_value(slot);
  }
  *slot = tensor_value(empty_tensor(desc));
}

kr_route find_route(const Operator& op, kr_device device, kr_dtype_set dtypes) {
  const auto route = [](kr_route_kind kind, const char* plugin) {
    return kr_route{sizeof(kr_route), kind, plugin};
  };
  const Kernel* fallback = fallback_for(device);
  for (const Kernel* kernel : op.routes.load(std::memory_order_acquire)->of(device)) {
    if ((kernel->def.dtypes & dtypes) != 0) {
      return route(kernel->device.empty() ? KR_ROUTE_ANY_DEVICE : KR_ROUTE_NATIVE,
                   kernel->plugin.c_str());
    }
  }
  if (op.decomposition.function != nullptr) {
    return route(KR_ROUTE_DECOMPOSED, op.plugin);
  }
  if (fallback != nullptr && (dtypes_for_fallback(op, device) & dtypes) != 0) {
    return route(KR_ROUTE_FALLBACK, fallback->plugin.c_str());
  }
  return route(KR_ROUTE_NONE, "");
}

}  // namespace keyrail::core
