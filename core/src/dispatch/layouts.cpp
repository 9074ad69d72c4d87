#include "dispatch/layouts.hpp"

#include <algorithm>
#include <forward_list>
#include <utility>

#include "dispatch/arguments.hpp"
#include "dispatch/choice.hpp"

namespace keyrail::core {
namespace {

OwnedTensor unpack(const kr_tensor& packed) {
  const Backend& backend = backend_of(packed.device);
  if (backend.table.unpack == nullptr) {
    raise(KR_ERROR_UNSUPPORTED, "device \"", backend.name, "\" cannot unpack layout ",
          packed.layout);
  }
  kr_tensor* raw = nullptr;
  run_plugin(backend.plugin, [&] {
    return backend.table.unpack(backend.table.state, current_stream(packed.device), &packed, &raw);
  });
  OwnedTensor strided(raw);
  if (!strided || strided->layout != KR_LAYOUT_STRIDED || strided->dtype != packed.dtype ||
      !std::equal(packed.sizes, packed.sizes + packed.ndim, raw->sizes, raw->sizes + raw->ndim)) {
    raise(KR_ERROR_RUNTIME, "device \"", backend.name, "\" unpacked layout ", packed.layout,
          " into another shape, dtype or layout");
  }
  return strided;
}

}  // namespace

void run_unpacked(Frame& frame, const Kernel& kernel) {
  ArgumentArray args;
  std::vector<OwnedTensor> copies;
  std::forward_list<std::vector<kr_tensor*>> lists;
  for (size_t i = 0; i < frame.op->argument_count; ++i) {
    const auto make_strided = [&](kr_tensor*& tensor) {
      if (tensor == nullptr || tensor->layout == KR_LAYOUT_STRIDED) {
        return;
      }
      copies.push_back(unpack(*tensor));
      if ((frame.op->arguments[i]->flags & KR_ARGUMENT_ALIASED) != 0) {
        assign_tensor(*tensor, *copies.back());
      } else {
        tensor = copies.back().get();
      }
    };
    kr_value& value = args[i] = frame.args[i];
    if (value.kind == KR_TENSOR) {
      make_strided(value.as.tensor);
    } else if (value.kind == KR_TENSOR_LIST) {
      auto& list = lists.emplace_front(value.as.tensors, value.as.tensors + value.size);
      std::for_each(list.begin(), list.end(), make_strided);
      value.as.tensors = list.data();
    }
  }

  Frame strided(frame.called(), args.data(), frame.results);
  static_cast<kr_call&>(strided) = frame;
  run_kernel(strided, kernel);
}

}  // namespace keyrail::core
