// Maxima and averages over windows.
#include <keyrail/window.hpp>

#include "operators/families.hpp"
#include "operators/geometry.hpp"
#include "operators/map.hpp"

namespace keyrail::opencl {
namespace {

// The maximum of a window that lies wholly in the padding.
Scalar lowest_of(DType dtype) {
  return visit_dtype(dtype, []<class T>(std::type_identity<T>) -> Scalar {
    if constexpr (std::integral<T>) {
      return std::numeric_limits<T>::min();
    } else {
      return -std::numeric_limits<double>::infinity();
    }
  });
}

// See kernels/pool.cl.
void pool(const Queue& queue, const Tensor& out, const Tensor& places, const Tensor& x,
          const Window& window, Scalar initial, int64_t divisor, bool counts_padding) {
  const auto axis = [&](int a) -> Axis {
    return {x.size(2 + a), x.stride(2 + a), window[a].kernel, window[a].padding,
            window[a].dilation};
  };
  const Loop loop(out.sizes(),
                  {out.strides(),
                   {x.stride(0), x.stride(1), 0, 0},
                   {0, 0, window[0].stride, 0},
                   {0, 0, 0, window[1].stride}},
                  Loop::Order::logical);
  const Loop::Offsets starts = {out.storage_offset(), x.storage_offset(), -window[0].padding,
                                -window[1].padding};
  for (const Walk& walk : walks_of(loop, starts)) {
    queue.launch("pool", x.dtype(), walk.count,
                 {walk, out, places, x, x.dtype(), axis(0), axis(1), Argument(initial, x.dtype()),
                  divisor, counts_padding});
  }
}

void max_pool(Queue& queue, const Tensor& out, const Tensor& indices, const Tensor& x,
              IntList kernel, IntList stride, IntList padding, IntList dilation,
              bool /*ceil_mode*/) {
  const Tensor places = queue.empty(out.sizes(), DType::int64);
  pool(queue, out, places, x, Window::of_pooling(kernel, stride, padding, dilation),
       lowest_of(x.dtype()), 0, false);
  copy(queue, indices, places);
}

void average_pool(Queue& queue, const Tensor& out, const Tensor& x, IntList kernel, IntList stride,
                  IntList padding, bool /*ceil_mode*/, bool counts_padding,
                  std::optional<int64_t> divisor) {
  pool(queue, out, {}, x, Window::of_pooling(kernel, stride, padding), 0, divisor.value_or(0),
       counts_padding);
}

}  // namespace

void add_pooling(const Operators& operators) {
  operators.add(
      "aten::max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], "
      "int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)",
      max_pool);
  operators.add(
      "aten::avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, "
      "bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor",
      average_pool);
}

}  // namespace keyrail::opencl
