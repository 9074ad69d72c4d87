#include "dispatch/layouts.hpp"

#include <algorithm>
#include <forward_list>

#include "dispatch/arguments.hpp"
#include "dispatch/dispatcher.hpp"

namespace keyrail::core {
namespace {

OwnedTensor unpack(const kr_tensor& packed) {
  const Backend& backend = backend_of(packed.device);
  if (backend.table.unpack == nullptr || packed.storage == nullptr) {
    raise(KR_ERROR_UNSUPPORTED, "device \"", backend.name, "\" cannot unpack layout ",
          packed.layout);
  }
  kr_tensor* raw = nullptr;
  run_plugin(backend.plugin, [&] {
    return backend.table.unpack(backend.table.state, current_stream(packed.device), &packed, &raw);
  });
  OwnedTensor strided(raw);
  if (!strided || strided->storage == nullptr || strided->layout != KR_LAYOUT_STRIDED ||
      strided->dtype != packed.dtype ||
      !std::equal(packed.sizes, packed.sizes + packed.ndim, raw->sizes, raw->sizes + raw->ndim)) {
    raise(KR_ERROR_RUNTIME, "device \"", backend.name, "\" unpacked layout ", packed.layout,
          " into another shape, dtype or layout");
  }
  return strided;
}

// A tensor that is written to or viewed must itself become strided, for its aliases to stay right.
// But a weight stays packed, and may be shared by threads: its view is of a copy that none can
// write.
OwnedTensor make_strided(kr_tensor& packed, uint32_t argument_flags) {
  OwnedTensor copy = unpack(packed);
  const bool is_weight =
      (packed.storage->flags & (KR_STORAGE_CONSTANT | KR_STORAGE_READ_ONLY)) != 0;
  if ((argument_flags & (is_weight ? KR_ARGUMENT_WRITTEN : KR_ARGUMENT_ALIASED)) == 0) {
    copy->storage->flags |= KR_STORAGE_READ_ONLY;
    return copy;
  }
  assign_tensor(packed, *copy);
  retain_tensor(&packed);
  return OwnedTensor(&packed);
}

kr_status call_unpacked(void* /*state*/, const kr_call* raw, const kr_value* given,
                        kr_value* results) {
  const kr_operator& op = *raw->op;
  ArgumentArray args{};
  std::vector<OwnedTensor> strided;
  std::forward_list<std::vector<kr_tensor*>> lists;
  for (size_t i = 0; i < op.argument_count; ++i) {
    const auto replace = [&](kr_tensor*& tensor) {
      if (tensor != nullptr && tensor->layout != KR_LAYOUT_STRIDED) {
        tensor = strided.emplace_back(make_strided(*tensor, op.arguments[i]->flags)).get();
      }
    };
    kr_value& value = args[i] = given[i];
    if (value.kind == KR_KIND_TENSOR) {
      replace(value.as.tensor);
    } else if (value.kind == KR_KIND_TENSOR_LIST) {
      auto& list = lists.emplace_front(value.as.tensors, value.as.tensors + value.size);
      std::for_each(list.begin(), list.end(), replace);
      value.as.tensors = list.data();
    }
  }
  return call(&op, args.data(), op.argument_count, results);
}

}  // namespace

const kr_closure unpack_arguments{call_unpacked, nullptr};

}  // namespace keyrail::core
