// Softmax and the norms.
#include <algorithm>

#include "device/normalize.hpp"
#include "engines/copy.hpp"
#include "operators/families.hpp"

namespace keyrail::gpu {
namespace {

// With lines that lie side by side, and enough of them, a thread to each reads neighbouring
// elements. Otherwise a team is as small as holds its line in registers.
int team_size(const LineArgs& args, const runtime::Properties& device) {
  if (args.stride >= device.warp_size && args.lines >= int64_t{device.processors} * block_threads) {
    return 1;
  }
  return power_of_two(pieces(args.length, LineArgs::held), LineArgs::max_team);
}

// `args` has its lengths in elements, and is complete but for the input, the result and the team.
void run_lines(Queue& queue, const Tensor& out, const Tensor& x, const Variants<LineArgs>& kernels,
               LineArgs args) {
  const Tensor input = as_contiguous(queue, x);
  write_contiguous(queue, out, out.dtype(), [&](const Tensor& target) {
    args.in = array_of(input);
    args.out = array_of(target);
    const std::array arrays = {args.in, args.out, args.weight, args.bias};
    const bool by_vectors =
        kernels.vectors && args.stride == 1 && args.length % kernels.width == 0 &&
        std::all_of(arrays.begin(), arrays.end(),
                    [&](const Array& array) { return is_aligned(array, kernels.width); });
    args.length /= by_vectors ? kernels.width : 1;
    args.team = team_size(args, queue.properties());
    const int threads = std::max(args.team, block_threads / 2);
    queue.launch(by_vectors ? kernels.vectors : kernels.singles, args,
                 pieces(args.lines, threads / args.team), 1, threads);
  });
}

template <bool logarithm>
void softmax(Queue& queue, const Tensor& out, const Tensor& x, int64_t dim,
             bool /*half_to_float*/) {
  if (x.numel() == 0) {
    return;
  }
  LineArgs args{};
  args.length = x.size(dim);
  args.lines = x.numel() / args.length;
  args.stride = product(x.sizes().subspan(wrap_dim(dim, x.dim()) + 1));
  args.logarithm = logarithm;
  run_lines(queue, out, x, softmax_kernels(array_of(x).dtype), args);
}

// Without `means` it is the RMS norm.
void layer_norm(Queue& queue, const Tensor& out, const Tensor& means,
                const Tensor& inverse_deviations, const Tensor& x, IntList shape,
                const Tensor& weight, const Tensor& bias, double eps) {
  if (x.numel() == 0) {
    if (means) {
      fill(queue, means, 0);
      fill(queue, inverse_deviations, std::numeric_limits<double>::quiet_NaN());
    }
    return;
  }
  const Tensor scale = as_contiguous(queue, weight);
  const Tensor shift = as_contiguous(queue, bias);
  LineArgs args{};
  args.length = product(shape);
  args.lines = x.numel() / args.length;
  args.stride = 1;
  args.weight = array_of(scale);
  args.bias = array_of(shift);
  args.means = array_of(means);
  args.inverse_deviations = array_of(inverse_deviations);
  args.epsilon = constant_of(eps, x.dtype());
  run_lines(queue, out, x, norm_kernels(array_of(x).dtype), args);
}

void rms_norm(Queue& queue, const Tensor& out, const Tensor& x, IntList shape, const Tensor& weight,
              std::optional<double> eps) {
  const double least = x.dtype() == DType::float64 ? std::numeric_limits<double>::epsilon()
                                                   : std::numeric_limits<float>::epsilon();
  layer_norm(queue, out, {}, {}, x, shape, weight, {}, eps.value_or(least));
}

bool is_inference(Call& call) {
  constexpr size_t training = 5;
  return !call.arg<bool>(training);
}

bool allows_vectors(const Loop& loop, const BatchNormArgs& args, int width) {
  const std::array terms = {args.weight, args.bias, args.mean, args.variance};
  const auto runs = [&](const Array& term) { return runs_in_vectors(loop, 2, term, width); };
  return loop.size(0) % width == 0 && runs_in_vectors(loop, 0, args.out, width) &&
         runs_in_vectors(loop, 1, args.in, width) &&
         (args.one_channel || std::all_of(terms.begin(), terms.end(), runs));
}

void batch_norm(Queue& queue, const Tensor& out, const Tensor& x, const Tensor& weight,
                const Tensor& bias, const Tensor& mean, const Tensor& variance, bool /*training*/,
                double /*momentum*/, double eps, bool /*cudnn_enabled*/) {
  const std::array terms = {as_contiguous(queue, weight), as_contiguous(queue, bias),
                            as_contiguous(queue, mean), as_contiguous(queue, variance)};
  Dims channel_strides = Dims::filled(x.dim(), 0);
  channel_strides[1] = 1;
  const Loop loop(x.sizes(), {out.strides(), x.strides(), channel_strides});
  BatchNormArgs args{.in = array_of(x),
                     .out = array_of(out),
                     .weight = array_of(terms[0]),
                     .bias = array_of(terms[1]),
                     .mean = array_of(terms[2]),
                     .variance = array_of(terms[3]),
                     .epsilon = constant_of(eps, x.dtype()),
                     .one_channel = loop.strides(0)[2] == 0,
                     .walk = {}};
  const Variants<BatchNormArgs> kernels = batch_norm_kernels(args.in.dtype);
  const bool by_vectors = kernels.vectors && allows_vectors(loop, args, kernels.width);
  args.walk = queue.walk(loop, by_vectors ? kernels.width : 1);
  queue.launch_for_each(by_vectors ? kernels.vectors : kernels.singles, args, args.walk.count);
}

}  // namespace

void add_normalization_kernels(const Kernels& kernels) {
  const KernelOptions floats{.dtypes = floating_dtypes};
  kernels.add("aten::_softmax(Tensor self, int dim, bool half_to_float) -> Tensor", softmax<false>,
              floats);
  kernels.add("aten::_log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor",
              softmax<true>, floats);
  kernels.add(
      "aten::native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? "
      "bias, float eps) -> (Tensor, Tensor, Tensor)",
      layer_norm, floats);
  kernels.add(
      "aten::rms_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, float? "
      "eps=None) -> Tensor",
      rms_norm, floats);
  kernels.add(
      "aten::batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? "
      "running_var, bool training, float momentum, float eps, bool cudnn_enabled) -> Tensor",
      batch_norm, {.dtypes = floating_dtypes, .prepare = prepare_with<is_inference>});
}

}  // namespace keyrail::gpu
