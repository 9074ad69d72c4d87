// Matrix products, and convolution as the product of its weights and its written-out windows.
#include <keyrail/window.hpp>

#include <algorithm>

#include "operators/families.hpp"
#include "operators/geometry.hpp"
#include "operators/map.hpp"

namespace keyrail::opencl {
namespace {

// The most elements of windows that are written out at once, unless one window has more.
constexpr int64_t max_unfolded = int64_t{1} << 22;

Matrices matrices_of(const Tensor& batch) {
  return {batch.storage_offset(), batch.stride(0), batch.stride(1), batch.stride(2)};
}

// All three have three dimensions, and the dtype of the kernel's Number.
void multiply(const Queue& queue, const Tensor& out, const Tensor& left, const Tensor& right) {
  const int64_t tiles = out.size(0) * pieces(out.size(1), TILE) * pieces(out.size(2), TILE);
  queue.launch("matmul", out.dtype(), tiles,
               {out.size(1), out.size(2), left.size(2), out, matrices_of(out), left,
                matrices_of(left), right, matrices_of(right)});
}

void bmm(Queue& queue, const Tensor& out, const Tensor& left, const Tensor& right) {
  const DType number = number_dtype(out.dtype());
  if (out.dtype() == number) {
    return multiply(queue, out, left, right);
  }
  const Tensor wide = queue.empty(out.sizes(), number);
  multiply(queue, wide, packed(queue, left, number), packed(queue, right, number));
  copy(queue, out, wide);
}

// ---- Convolution ----

// The arguments of `unfold`: a walk over [images, places..., channels, taps...].
struct Unfolding {
  Walk walk;
  Volume volume;
};

Unfolding unfolding_of(const Tensor& out, const Tensor& input, const Window& window,
                       bool transposed) {
  constexpr size_t places = 1;
  constexpr size_t channels = 4;
  constexpr size_t taps = 5;
  Dims sizes = {input.size(0), 1, 1, 1, input.size(1), 1, 1, 1};
  std::array<Dims, WALK_OPERANDS> strides;
  strides.fill(Dims::filled(sizes.length(), 0));
  strides[0][0] = input.stride(0);
  strides[0][channels] = input.stride(1);
  Loop::Offsets starts = {input.storage_offset()};
  Volume volume{{1, 1, 1}, {}, {1, 1, 1}};

  for (size_t a = 0; a < window.rank(); ++a) {
    const WindowAxis& axis = window[a];
    sizes[places + a] = out.sizes()[2 + a];
    sizes[taps + a] = axis.kernel;
    strides[1 + a][places + a] = transposed ? 1 : axis.stride;
    strides[1 + a][taps + a] = transposed ? -axis.dilation : axis.dilation;
    starts[1 + a] = transposed ? axis.padding : -axis.padding;
    volume.sizes[a] = input.sizes()[2 + a];
    volume.strides[a] = input.strides()[2 + a];
    volume.spreads[a] = transposed ? axis.stride : 1;
  }
  const Loop loop(sizes, {strides[0], strides[1], strides[2], strides[3]}, Loop::Order::logical);
  // With no channels there is no walk, and nothing to unfold.
  return {loop.numel() == 0 ? Walk{} : walks_of(loop, starts).front(), volume};
}

// As [groups, outputs, inputs * taps]. A transposed convolution's weight has its inputs first.
Tensor filters_of(const Queue& queue, Tensor weight, bool transposed, int64_t groups) {
  const DType number = number_dtype(weight.dtype());
  const int64_t taps = product(weight.sizes().subspan(2));
  const int64_t outputs = transposed ? weight.size(1) : weight.size(0) / groups;
  const int64_t inputs = transposed ? weight.size(0) / groups : weight.size(1);
  weight = packed(queue, weight, number);
  if (transposed) {
    const Tensor turned = weight.restrided({groups, outputs, inputs, taps},
                                           {inputs * outputs * taps, taps, outputs * taps, 1}, 0);
    weight = packed(queue, turned, number);
  }
  return Tensor::over(weight.storage(), number, {groups, outputs, inputs * taps});
}

// Writes sums that lie as [images, places..., channels] to `out`.
void finish(const Queue& queue, const Tensor& out, const Tensor& sums, const Tensor& bias) {
  const Tensor target = moved_last(out, 1);
  const Tensor source = Tensor::over(sums.storage(), sums.dtype(), target.sizes());
  if (bias) {
    map(queue, MAP_ADD, sums.dtype(), target, source, bias, 1);
  } else {
    copy(queue, target, source);
  }
}

void convolution(Queue& queue, const Tensor& out, const Tensor& input, const Tensor& weight,
                 const Tensor& bias, IntList stride, IntList padding, IntList dilation,
                 bool transposed, IntList /*output_padding*/, int64_t groups) {
  if (out.numel() == 0) {
    return;
  }
  const Window window = Window::of_convolution(weight.sizes(), stride, padding, dilation);
  const auto [walk, volume] = unfolding_of(out, input, window, transposed);
  const Tensor filters = filters_of(queue, weight, transposed, groups);
  const int64_t outputs = filters.size(1);
  const int64_t depth = filters.size(2);
  const int64_t channels = out.size(1);
  const int64_t places = out.numel() / channels;

  const int64_t width = groups * depth;
  const int64_t step = std::clamp<int64_t>(max_unfolded / std::max<int64_t>(width, 1), 1, places);
  const Tensor windows = queue.empty({step, width}, filters.dtype());
  const Tensor sums = queue.empty({places, channels}, filters.dtype());
  for (int64_t first = 0; first < places; first += step) {
    const int64_t count = std::min(step, places - first);
    queue.launch("unfold", input.dtype(), count * width,
                 {walk, first * width, windows, input, input.dtype(), volume});
    multiply(queue,
             sums.restrided({groups, outputs, count}, {outputs, 1, channels}, first * channels),
             filters, windows.restrided({groups, depth, count}, {depth, 1, width}, 0));
  }
  finish(queue, out, sums, bias);
}

}  // namespace

void add_products(const Operators& operators) {
  operators.add("aten::bmm(Tensor self, Tensor mat2) -> Tensor", bmm);
  operators.add(
      "aten::convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, "
      "SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, "
      "SymInt groups) -> Tensor",
      convolution);
}

}  // namespace keyrail::opencl
