// Built up in steps: a tensor over its root mean square is an RMS norm, that of a centred tensor is
// a layer norm, and a product or a sum after either is its weight or its bias.
#include "arithmetic.hpp"
#include "each_pass.hpp"

namespace keyrail::model {
namespace {

constexpr const char* layer_norm = "aten::native_layer_norm";
constexpr const char* rms_norm = "aten::rms_norm";

// For a reduction with `dim` second, and `keepdim` there: how many last dimensions it covers.
std::optional<size_t> last_dims_reduced(const Editor& editor, const TracedCall& call,
                                        size_t keepdim) {
  const TensorId x = tensor_at(call, 0);
  const int64_t rank = editor.sizes(x).length();
  const std::vector<int64_t> dims = ints_at(call, 1);
  const bool are_last = std::ranges::all_of(
      dims, [&](int64_t d) { return wrap_dim(d, rank) >= rank - std::ssize(dims); });
  if (!are_last || dims.empty() || rank == 0 || number_at(call, keepdim) != 1 ||
      editor.dtype(x) != editor.dtype(result_of(call))) {
    return std::nullopt;
  }
  return dims.size();
}

/// A statistic of the last `count` dimensions of a tensor.
struct Statistic {
  bool operator==(const Statistic&) const = default;

  TensorId of;
  size_t count;
};

std::optional<Statistic> as_mean(const Editor& editor, TensorId id) {
  const TracedCall* call = editor.producer(id, "aten::mean.dim");
  const auto count = call != nullptr ? last_dims_reduced(editor, *call, 2) : std::nullopt;
  return count ? std::optional(Statistic{tensor_at(*call, 0), *count}) : std::nullopt;
}

std::optional<Statistic> as_variance(const Editor& editor, TensorId id) {
  const TracedCall* call = editor.producer(id);
  if (call == nullptr || !is_any(*call, {"aten::var.correction", "aten::var.dim"}) ||
      number_at(*call, 2) != 0) {
    return std::nullopt;
  }
  const std::optional<size_t> count = last_dims_reduced(editor, *call, 3);
  return count ? std::optional(Statistic{tensor_at(*call, 0), *count}) : std::nullopt;
}

// For `x - mean(x)`, that mean.
std::optional<Statistic> as_centred(const Editor& editor, TensorId id) {
  const TracedCall* call = editor.producer(id, "aten::sub.Tensor");
  if (call == nullptr || number_at(*call, 2) != 1) {
    return std::nullopt;
  }
  const std::optional<Statistic> mean = as_mean(editor, tensor_at(*call, 1));
  return mean && mean->of == tensor_at(*call, 0) ? mean : std::nullopt;
}

// `x * factor`, where the factor to the power `exponent` must be 1 / sqrt(variance + eps).
TensorId normalized(Editor& editor, TensorId x, TensorId factor, double exponent) {
  for (int steps = 0; steps < 2; ++steps) {
    if (const std::optional<Applied> power = as_power(editor.producer(factor))) {
      factor = power->tensor;
      exponent *= power->number;
    }
  }
  const std::optional<Applied> sum = as_shifted(editor.producer(factor));
  const DType dtype = editor.dtype(x);
  if (exponent != -0.5 || !sum || !is_wide_float(dtype) || editor.shape(x).numel() == 0) {
    return no_tensor;
  }
  const std::optional<Statistic> centre = as_centred(editor, x);
  const std::optional<Statistic> mean = as_mean(editor, sum->tensor);
  const std::optional<Applied> square = mean ? as_power(editor.producer(mean->of)) : std::nullopt;
  const bool is_mean_square = square && square->number == 2 && square->tensor == x;
  const bool is_variance = centre && (is_mean_square ? mean->count == centre->count
                                                     : as_variance(editor, sum->tensor) == centre);
  if (is_variance && editor.has_kernel(layer_norm, dtype)) {
    const IntList shape = editor.sizes(x).last(centre->count);
    return editor.emit(layer_norm, {centre->of, shape, no_tensor, no_tensor, sum->number});
  }
  if (is_mean_square && editor.has_kernel(rms_norm, dtype)) {
    const IntList shape = editor.sizes(x).last(mean->count);
    return editor.emit(rms_norm, {x, shape, no_tensor, sum->number});
  }
  return no_tensor;
}

// The norm that made `id`, with `parameter` at that position, if it has none there or after.
TensorId with_parameter(Editor& editor, TensorId id, const char* op, size_t position,
                        TensorId parameter) {
  const TracedCall* norm = editor.sole_producer(id, op);
  if (norm == nullptr || result_of(*norm) != id || !is_none_at(*norm, position) ||
      (is(*norm, layer_norm) && !is_none_at(*norm, 3)) ||
      editor.sizes(parameter) != ints_at(*norm, 1) || editor.dtype(parameter) != editor.dtype(id)) {
    return no_tensor;
  }
  return editor.emit_changed(*norm, {{position, parameter}});
}

Replacement recognize(Editor& editor, const TracedCall& call) {
  if (is(call, "aten::div.Tensor")) {
    const bool has_tensors = tensor_at(call, 0) != no_tensor && tensor_at(call, 1) != no_tensor;
    return has_tensors ? normalized(editor, tensor_at(call, 0), tensor_at(call, 1), -1) : no_tensor;
  }
  if (is(call, "aten::mul.Tensor")) {
    return either_way(call, [&](TensorId x, TensorId factor) {
      TensorId found = normalized(editor, x, factor, 1);
      for (const char* op : {layer_norm, rms_norm}) {
        found = found != no_tensor ? found : with_parameter(editor, x, op, 2, factor);
      }
      return found;
    });
  }
  if (is_plain_sum(call)) {
    return either_way(call, [&](TensorId x, TensorId bias) {
      return with_parameter(editor, x, layer_norm, 3, bias);
    });
  }
  return {};
}

}  // namespace

void recognize_norms(Trace& trace) { rewrite(trace, recognize); }

}  // namespace keyrail::model
