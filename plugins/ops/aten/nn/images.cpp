#include "nn/images.hpp"

#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

#include <keyrail/aten.hpp>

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

Results with_batch(Call& call) {
  Results results = call_on(call, unsqueeze(call.arg<Tensor>(0), 0));
  for (size_t i = 0; i < results.size(); ++i) {
    results.set(i, squeeze(results.tensor(i), 0));
  }
  return results;
}

Tensor as_plane(const Tensor& self) {
  require_rank("self", self, 2, 3);
  return unsqueeze(self, -2);
}

Dims with_height(int64_t height, IntList width) {
  if (width.size() > 1) {
    fail(ErrorKind::value, "expected one number for the one spatial dimension, got ", width);
  }
  return width.empty() ? Dims() : Dims{height, width[0]};
}

}  // namespace keyrail::aten
