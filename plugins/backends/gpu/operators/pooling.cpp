// Maxima and averages over windows.
#include <keyrail/window.hpp>

#include "device/pool.hpp"
#include "engines/queue.hpp"
#include "operators/families.hpp"

namespace keyrail::gpu {
namespace {

PoolArgs args_of(Queue& queue, const Tensor& out, const Tensor& x, const Window& window) {
  const auto axis = [&](int a) -> PoolAxis {
    return {x.size(2 + a), x.stride(2 + a), window[a].kernel, window[a].padding,
            window[a].dilation};
  };
  PoolArgs args{};
  args.in = array_of(x);
  args.out = array_of(out);
  args.rows = axis(0);
  args.columns = axis(1);
  args.walk = queue.walk(Loop(out.sizes(), {out.strides(),
                                            {x.stride(0), x.stride(1), 0, 0},
                                            {0, 0, window[0].stride, 0},
                                            {0, 0, 0, window[1].stride}}));
  return args;
}

void max_pool_with_indices(Queue& queue, const Tensor& out, const Tensor& indices, const Tensor& x,
                           IntList kernel, IntList stride, IntList padding, IntList dilation,
                           bool /*ceil_mode*/) {
  PoolArgs args = args_of(queue, out, x, Window::of_pooling(kernel, stride, padding, dilation));
  args.indices = indices ? indices.data<int64_t>() : nullptr;
  queue.launch_for_each(max_pool_kernel(args.in.dtype), args, args.walk.count);
}

void max_pool(Queue& queue, const Tensor& out, const Tensor& x, IntList kernel, IntList stride,
              IntList padding, IntList dilation, bool ceil_mode) {
  max_pool_with_indices(queue, out, {}, x, kernel, stride, padding, dilation, ceil_mode);
}

void average_pool(Queue& queue, const Tensor& out, const Tensor& x, IntList kernel, IntList stride,
                  IntList padding, bool /*ceil_mode*/, bool counts_padding,
                  std::optional<int64_t> divisor) {
  PoolArgs args = args_of(queue, out, x, Window::of_pooling(kernel, stride, padding));
  args.divisor = divisor.value_or(0);
  args.counts_padding = counts_padding;
  queue.launch_for_each(average_pool_kernel(args.in.dtype), args, args.walk.count);
}

}  // namespace

void add_pooling_kernels(const Kernels& kernels) {
  kernels.add(
      "aten::max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] "
      "padding=0, int[2] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)",
      max_pool_with_indices);
  kernels.add(
      "aten::max_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, "
      "int[2] dilation=1, bool ceil_mode=False) -> Tensor",
      max_pool);
  kernels.add(
      "aten::avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, bool "
      "ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor",
      average_pool);
}

}  // namespace keyrail::gpu
