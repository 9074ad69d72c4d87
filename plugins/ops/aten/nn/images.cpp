#include "nn/images.hpp"

#include "rules/geometry.hpp"

#include <algorithm>

namespace keyrail::aten {

void add_image(Shapes& out, IntList sizes, DType dtype, const Tensor& input) {
  if (suggested_format(input) == MemoryFormat::channels_last) {
    out.add(sizes, strides_in_format(sizes, MemoryFormat::channels_last), dtype);
  } else {
    out.add(sizes, dtype);
  }
}

void check_image(const Tensor& input, int64_t count) {
  for (const int64_t size : input.sizes().last(count)) {
    if (size < 1 || size > INT32_MAX) {
      fail(ErrorKind::value, "the input's channels and spatial sizes must be from 1 to ", INT32_MAX,
           ", got ", input);
    }
  }
}

Results call_on(const Call& call, const Tensor& input) {
  std::array<kr_value, KR_MAX_ARGUMENTS> args{};
  std::copy(call.args().begin(), call.args().end(), args.begin());
  args[0] = box(input);
  return call.op().call_boxed(std::span(args).first(call.args().size()));
}

}  // namespace keyrail::aten
