// Convolution: by the vendor's library, or by the tiled kernel.
#include "engines/copy.hpp"
#include "engines/map.hpp"
#include "engines/tiling.hpp"
#include "operators/families.hpp"
#include "platform/libraries.hpp"

namespace keyrail::gpu {
namespace {

struct Problem {
  Tensor input;
  Tensor weight;
  Tensor bias;
  Window window;
  bool transposed;
  int64_t groups;
};

// ---- By the library ----

Tensor in_format(Queue& queue, const Tensor& tensor, bool channels_last) {
  if (!channels_last) {
    return as_contiguous(queue, tensor);
  }
  return moved(as_contiguous(queue, moved(tensor, 1, 3)), 3, 1);
}

// The library's float32 kernels leave most of the device idle on these, and the tiled one does not.
bool is_small(const Tensor& out, const Problem& problem) {
  constexpr double small_work = 0x1p28;
  const int64_t channels = out.size(1);
  return out.dtype() == DType::float32 && !problem.transposed &&
         tiled_work(problem.groups, channels / problem.groups, out.numel() / channels,
                    problem.weight.numel() / channels) <= small_work;
}

bool convolve_by_library(Queue& queue, const Tensor& out, const Problem& problem) {
  const bool channels_last = !out.is_contiguous();
  if (!libraries::convolve(queue, {out, in_format(queue, problem.input, channels_last),
                                   in_format(queue, problem.weight, channels_last), problem.window,
                                   problem.transposed, channels_last})) {
    return false;
  }
  if (const Tensor& bias = problem.bias) {
    Dims sizes = Dims::filled(out.dim() - 1, 1);
    sizes[0] = bias.numel();
    Map(out)
        .operand(out, out.dtype())
        .elements(array_of(bias), sizes, Dims::filled(sizes.length(), bias.stride(0)))
        .function(Function::add, constant_of(1, out.dtype()))
        .run(queue, arithmetic_kernels(array_of(out).dtype));
  }
  return true;
}

// ---- By tiles ----

// As [groups, outputs, inputs, taps...]. A transposed convolution's weight has the inputs first.
Tensor weight_by_outputs(const Problem& problem) {
  const Tensor& weight = problem.weight;
  if (!problem.transposed) {
    return weight;
  }
  Dims sizes = weight.sizes();
  Dims strides = weight.strides();
  const int64_t inputs = weight.size(0) / problem.groups;
  sizes[0] = inputs;
  sizes.insert(0, problem.groups);
  strides.insert(0, inputs * weight.stride(0));
  return moved(weight.restrided(sizes, strides, weight.storage_offset()), 2, 1);
}

bool is_plain(const Problem& problem, const Tensor& input) {
  int64_t reach = input.size(1) * input.stride(1);
  bool fits = true;
  for (size_t a = 0; a < problem.window.rank(); ++a) {
    const int64_t size = input.sizes()[2 + a];
    reach += size * input.strides()[2 + a];
    fits = fits && size + 2 * problem.window[a].padding <= INT32_MAX;
  }
  return !problem.transposed && problem.window.rank() <= 2 && fits && reach <= INT32_MAX;
}

// Fills in the axes and the walks. Missing axes come first, as ones of a single position.
void describe_windows(Queue& queue, ConvolutionArgs& args, const Tensor& out, const Tensor& input,
                      const Problem& problem) {
  Dims sizes = {out.size(0), 1, 1, 1};
  Dims out_strides = {out.stride(0), 0, 0, 0};
  std::array<int64_t, ConvolutionArgs::rank> steps{};
  const auto missing = static_cast<int64_t>(ConvolutionArgs::rank - problem.window.rank());
  for (int64_t a = 0; a < ConvolutionArgs::rank; ++a) {
    if (a < missing) {
      args.axes[a] = {Divider::by(1), 1, 0, 0, 0, 1};
      continue;
    }
    const WindowAxis& axis = problem.window[a - missing];
    const int64_t d = 2 + a - missing;
    const int64_t sign = problem.transposed ? -1 : 1;
    args.axes[a] = {.taps = Divider::by(axis.kernel),
                    .size = input.size(d),
                    .stride = input.stride(d),
                    .offset = -sign * axis.padding,
                    .dilation = sign * axis.dilation,
                    .spread = problem.transposed ? axis.stride : 1};
    steps[a] = problem.transposed ? 1 : axis.stride;
    sizes[1 + a] = out.size(d);
    out_strides[1 + a] = out.stride(d);
  }
  args.starts = queue.walk(Loop(
      sizes,
      {{input.stride(0), 0, 0, 0}, {0, steps[0], 0, 0}, {0, 0, steps[1], 0}, {0, 0, 0, steps[2]}},
      Loop::Order::logical));
  args.results = queue.walk(Loop(sizes, {out_strides}, Loop::Order::logical));
}

void convolve_by_tiles(Queue& queue, const Tensor& out, const Problem& problem) {
  const DType dtype = tiled_dtype(out.dtype());
  const bool is_narrow = dtype != out.dtype();
  const Tensor input = is_narrow ? as_contiguous(queue, problem.input, dtype) : problem.input;
  const Tensor weight = as_contiguous(queue, weight_by_outputs(problem), dtype);
  const Tensor bias = as_contiguous(queue, problem.bias, dtype);
  const Tensor target = is_narrow ? queue.empty(out.sizes(), dtype) : out;
  const int64_t channels = out.size(1);
  const int64_t depth = weight.numel() / channels;
  if (depth > INT32_MAX) {
    fail(ErrorKind::unsupported, "the weight ", problem.weight, " has more than ", INT32_MAX,
         " elements for each output channel");
  }

  ConvolutionArgs args{};
  args.tiling = tiling_of(queue, dtype, problem.groups, channels / problem.groups,
                          out.numel() / channels, depth);
  args.out = target.bytes();
  args.in = input.bytes();
  args.weight = weight.bytes();
  args.bias = array_of(bias).data;
  args.in_group_stride = input.size(1) / problem.groups * input.stride(1);
  args.in_channel_stride = input.stride(1);
  args.out_channel_stride = target.stride(1);
  describe_windows(queue, args, target, input, problem);
  run_tiled(queue, convolution_kernels(array_of(target).dtype, is_plain(problem, input)), args);
  if (is_narrow) {
    copy_into(queue, out, target);
  }
}

void convolution(Queue& queue, const Tensor& out, const Tensor& input, const Tensor& weight,
                 const Tensor& bias, IntList stride, IntList padding, IntList dilation,
                 bool transposed, IntList /*output_padding*/, int64_t groups) {
  if (out.numel() == 0) {
    return;
  }
  const Problem problem{
      input,      weight, bias, Window::of_convolution(weight.sizes(), stride, padding, dilation),
      transposed, groups};
  if (is_small(out, problem) || !convolve_by_library(queue, out, problem)) {
    convolve_by_tiles(queue, out, problem);
  }
}

}  // namespace

void add_convolution_kernels(const Kernels& kernels) {
  kernels.add(
      "aten::convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] "
      "padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups) -> "
      "Tensor",
      convolution, {.dtypes = floating_dtypes});
}

}  // namespace keyrail::gpu
