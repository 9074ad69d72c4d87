#include "declarations.hpp"
#include "nn/images.hpp"
#include "nn/normalizing.hpp"
#include "rules/derived_forms.hpp"
#include "rules/promotion.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

// The result, and in training the batch's mean and inverse standard deviation.
using WithStatistics = std::tuple<Tensor, Tensor, Tensor>;

DType check_batch_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                       const Tensor& running_mean, const Tensor& running_var, bool training) {
  require_rank("input", input, 2, KR_MAX_DIMS);
  if (!training && !(running_mean && running_var)) {
    fail(ErrorKind::value, "running_mean and running_var are needed unless training is True");
  }
  if (training && running_var && input.numel() > 0 && input.numel() == input.size(1)) {
    fail(ErrorKind::value, "training needs more than one value for each channel, got ", input);
  }
  return check_parameters(input,
                          {{"weight", weight},
                           {"bias", bias},
                           {"running_mean", running_mean},
                           {"running_var", running_var}},
                          {input.size(1)});
}

// It has no channels to check anything against.
bool is_empty_vector(const Tensor& input) { return input.sizes() == IntList{0}; }

Results adapt_batch_norm(Call& call) {
  const Tensor& input = call.arg<Tensor>(0);
  return is_empty_vector(input) ? Results(clone(input)) : in_float32(call);
}

void batch_norm_shape(Shapes& out, const Tensor& input, const Tensor& weight, const Tensor& bias,
                      const Tensor& running_mean, const Tensor& running_var, bool training,
                      double /*momentum*/, double /*eps*/, bool /*cudnn_enabled*/) {
  if (is_empty_vector(input) ||
      check_batch_norm(input, weight, bias, running_mean, running_var, training) != input.dtype()) {
    out.decline();
    return;
  }
  add_image(out, input.sizes(), input.dtype(), input);
}

Tensor affine(const Tensor& x, const Tensor& weight, const Tensor& bias, DType dtype) {
  return scale_and_shift(x, along_channels(weight, x), along_channels(bias, x)).to(dtype);
}

Tensor batch_norm_formula(const Tensor& input, const Tensor& weight, const Tensor& bias,
                          const Tensor& running_mean, const Tensor& running_var, bool training,
                          double momentum, double eps, bool /*cudnn_enabled*/) {
  if (training) {
    return std::get<0>(
        native_batch_norm(input, weight, bias, running_mean, running_var, true, momentum, eps));
  }
  const Tensor centered = widened(input) - along_channels(running_mean, input);
  const Tensor rstd = rsqrt(along_channels(running_var, input) + eps);
  return affine(centered * rstd, weight, bias, input.dtype());
}

void update(const Tensor& running, const Tensor& observed, double momentum) {
  if (running) {
    copy_(running, widened(running) * (1 - momentum) + flatten(observed) * momentum);
  }
}

WithStatistics with_statistics(const Tensor& input, const Tensor& weight, const Tensor& bias,
                               const Tensor& running_mean, const Tensor& running_var, bool training,
                               double momentum, double eps) {
  const DType dtype = check_batch_norm(input, weight, bias, running_mean, running_var, training);
  if (!training) {
    return {batch_norm(input, weight, bias, running_mean, running_var, false, momentum, eps, false),
            Tensor::empty({0}, dtype, input.device()), Tensor::empty({0}, dtype, input.device())};
  }

  Dims all_but_channels = {0};
  for (int64_t d = 2; d < input.dim(); ++d) {
    all_but_channels.push_back(d);
  }
  const Standardized batch = standardize(input, all_but_channels, eps);
  Tensor result = affine(batch.values, weight, bias, input.dtype());
  if (input.numel() > 0) {
    const int64_t count = input.numel() / input.size(1);
    update(running_mean, batch.mean, momentum);
    update(running_var, batch.variance * count / (count - 1), momentum);
  }
  return {result, flatten(batch.mean).to(dtype), flatten(batch.rstd).to(dtype)};
}

WithStatistics without_running(const Tensor& input, const Tensor& weight, const Tensor& bias,
                               bool training, double momentum, double eps) {
  return with_statistics(input, weight, bias, {}, {}, training, momentum, eps);
}

WithStatistics without_training(const Tensor& input, const Tensor& weight, const Tensor& bias,
                                const Tensor& running_mean, const Tensor& running_var,
                                double momentum, double eps) {
  return with_statistics(input, weight, bias, running_mean, running_var, false, momentum, eps);
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> without_mutation(
    const Tensor& input, const Tensor& weight, const Tensor& bias, const Tensor& running_mean,
    const Tensor& running_var, bool training, double momentum, double eps) {
  const Tensor new_mean = clone(running_mean);
  const Tensor new_var = clone(running_var);
  return std::tuple_cat(
      with_statistics(input, weight, bias, new_mean, new_var, training, momentum, eps),
      std::tuple(new_mean, new_var));
}

// The fourth result is cuDNN's workspace.
template <bool training>
std::tuple<Tensor, Tensor, Tensor, Tensor> with_reserve(const Tensor& input, const Tensor& weight,
                                                        const Tensor& bias,
                                                        const Tensor& running_mean,
                                                        const Tensor& running_var, double momentum,
                                                        double eps) {
  return std::tuple_cat(
      with_statistics(input, weight, bias, running_mean, running_var, training, momentum, eps),
      std::tuple(new_empty(input, {0}, DType::uint8)));
}

// Each sample is a batch of its own, and the running statistics follow their average.
Tensor by_instance(const Tensor& input, const Tensor& weight, const Tensor& bias,
                   const Tensor& running_mean, const Tensor& running_var, bool use_input_stats,
                   double momentum, double eps, bool /*cudnn_enabled*/) {
  if (!use_input_stats) {
    return batch_norm(input, weight, bias, running_mean, running_var, false, momentum, eps, false);
  }
  check_batch_norm(input, weight, bias, running_mean, running_var, true);
  if (input.numel() == 0) {
    return clone(input);
  }
  const int64_t count = product(input.sizes().subspan(2));
  const Standardized each = standardize(reshape(input, {input.size(0), -1, count}), {2}, eps);
  if (running_mean || running_var) {
    update(running_mean, mean(each.mean, {0}), momentum);
    update(running_var, mean(each.variance, {0}) * count / (count - 1), momentum);
  }
  return affine(reshape(each.values, input.sizes()), weight, bias, input.dtype());
}

}  // namespace

void declare_batch_norm(Declarations& ops) {
  ops.composite(
         "batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? "
         "running_var, bool training, float momentum, float eps, bool cudnn_enabled) -> Tensor",
         batch_norm_formula)
      .shape(batch_norm_shape)
      .adapter(adapt_batch_norm);
  ops.composite(
         "native_batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, "
         "Tensor? "
         "running_var, bool training, float momentum, float eps) -> (Tensor, Tensor, Tensor)",
         with_statistics)
      .with_out("out", {"out", "save_mean", "save_invstd"});
  ops.composite(
      "_native_batch_norm_legit(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) "
      "running_mean, Tensor(b!) running_var, bool training, float momentum, float eps) -> (Tensor, "
      "Tensor, Tensor)",
      with_statistics);
  ops.composite(
         "_native_batch_norm_legit.out(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) "
         "running_mean, Tensor(b!) running_var, bool training, float momentum, float eps, *, "
         "Tensor(d!) out, Tensor(e!) save_mean, Tensor(f!) save_invstd) -> (Tensor(d!), "
         "Tensor(e!), Tensor(f!))",
         out_form("aten::_native_batch_norm_legit"))
      .without_function();
  ops.composite(
         "_native_batch_norm_legit.no_stats(Tensor input, Tensor? weight, Tensor? bias, bool "
         "training, float momentum, float eps) -> (Tensor, Tensor, Tensor)",
         without_running)
      .with_out("no_stats_out", {"out", "save_mean", "save_invstd"});
  ops.composite(
         "_native_batch_norm_legit_no_training(Tensor input, Tensor? weight, Tensor? bias, Tensor "
         "running_mean, Tensor running_var, float momentum, float eps) -> (Tensor, Tensor, Tensor)",
         without_training)
      .with_out("out", {"out0", "out1", "out2"});
  ops.composite(
      "_native_batch_norm_legit_functional(Tensor input, Tensor? weight, Tensor? bias, Tensor "
      "running_mean, Tensor running_var, bool training, float momentum, float eps) -> (Tensor, "
      "Tensor, Tensor, Tensor running_mean_out, Tensor running_var_out)",
      without_mutation);
  ops.composite(
      "_batch_norm_with_update(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) "
      "running_mean, Tensor(b!) running_var, float momentum, float eps) -> (Tensor, Tensor, "
      "Tensor, Tensor)",
      with_reserve<true>);
  ops.composite(
         "_batch_norm_with_update.out(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) "
         "running_mean, Tensor(b!) running_var, float momentum, float eps, *, Tensor(d!) out, "
         "Tensor(e!) save_mean, Tensor(f!) save_invstd, Tensor(g!) reserve) -> (Tensor(d!), "
         "Tensor(e!), Tensor(f!), Tensor(g!))",
         out_form("aten::_batch_norm_with_update"))
      .without_function();
  ops.composite(
      "_batch_norm_no_update(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, "
      "Tensor? running_var, float momentum, float eps) -> (Tensor, Tensor, Tensor, Tensor)",
      with_reserve<false>);
  ops.composite(
      "instance_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? "
      "running_var, bool use_input_stats, float momentum, float eps, bool cudnn_enabled) -> Tensor",
      by_instance);
}

}  // namespace keyrail::aten
