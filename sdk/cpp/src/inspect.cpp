#include <keyrail/inspect.hpp>

#include "collector.hpp"

namespace keyrail {
namespace {

KernelInfo to_kernel(const kr_kernel_info* info) {
  return {.op = Operator(info->op),
          .plugin = info->plugin,
          .device = info->device,
          .dtypes = info->dtypes,
          .flags = info->flags,
          .argument_count = info->argument_count,
          .prepares = info->prepares != 0};
}

}  // namespace

const kr_inspect_api& inspect_api() {
  static const void* const table = api().extension(KR_INSPECT_EXTENSION);
  if (table == nullptr) {
    fail(ErrorKind::unavailable, "this Keyrail has no extension \"" KR_INSPECT_EXTENSION "\"");
  }
  return *static_cast<const kr_inspect_api*>(table);
}

std::vector<KernelInfo> kernels_of(Device device) {
  Collector<KernelInfo> found;
  return found.finish(
      inspect_api().list_kernels(device.raw(), Collector<KernelInfo>::visit<to_kernel>, &found));
}

std::vector<DType> dtypes_in(kr_dtype_set set) {
  std::vector<DType> dtypes(each_real_dtype.begin(), each_real_dtype.end());
  dtypes.push_back(DType::complex64);
  dtypes.push_back(DType::complex128);
  std::erase_if(dtypes, [set](DType dtype) { return (set & dtype_set({dtype})) == 0; });
  return dtypes;
}

}  // namespace keyrail
