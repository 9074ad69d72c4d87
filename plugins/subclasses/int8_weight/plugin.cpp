// A wrapper for weight matrices. It is written in operators, so it serves every device.
#include <keyrail/aten.hpp>
#include <keyrail/plugin.hpp>
#include <keyrail/subclass.hpp>

#include <algorithm>

namespace keyrail::int8_weight {
namespace {

TensorType type;

// A weight is floats only this many elements at a time, which also keeps them in the cache.
constexpr int64_t block_elements = int64_t{1} << 17;

// Visits ranges of rows. A matrix with no rows has one, which is empty.
template <class Visit>
void for_each_block(const Tensor& matrix, Visit visit) {
  const int64_t step = std::max<int64_t>(block_elements / std::max<int64_t>(matrix.size(1), 1), 16);
  for (int64_t first = 0; first == 0 || first < matrix.size(0); first += step) {
    visit(first, std::min(step, matrix.size(0) - first));
  }
}

bool is_weight(const Tensor& x) { return x && TensorType::of(x).derives_from(type); }

// What a wrapper holds. Row `r` of the matrix is `values[r] * scale[r]`.
struct Weight {
  static Weight of(const Tensor& x) {
    return {metadata_of<Tensor>(x, "values"), metadata_of<Tensor>(x, "scale"), x.dtype(),
            metadata_of<bool>(x, "transposed")};
  }

  Tensor wrapper() const {
    const int64_t rows = values.size(0);
    const int64_t columns = values.size(1);
    return make_wrapper(type, is_transposed ? Dims{columns, rows} : Dims{rows, columns},
                        is_transposed ? Dims{1, columns} : Dims{columns, 1}, dtype, values.device(),
                        {{"values", values}, {"scale", scale}, {"transposed", is_transposed}});
  }

  Tensor expanded(const Tensor& some_values, const Tensor& their_scale) const {
    return mul_(some_values.to(scale.dtype()), their_scale).to(dtype);
  }

  Tensor rows(int64_t first, int64_t count) const {
    return expanded(narrow(values, 0, first, count), narrow(scale, 0, first, count));
  }

  /// int8, [rows, columns].
  Tensor values;
  /// [rows, 1], of at least 32 bits.
  Tensor scale;
  DType dtype;
  /// Whether the wrapper stands for the matrix's transpose.
  bool is_transposed;
};

Tensor quantized(const Tensor& matrix) {
  if (matrix.dim() != 2 || !is_floating(matrix.dtype())) {
    fail(ErrorKind::type, "expected a matrix of floats, got ", matrix);
  }
  const DType wide = matrix.dtype() == DType::float64 ? DType::float64 : DType::float32;
  const Weight weight{Tensor::empty(matrix.sizes(), DType::int8, matrix.device()),
                      ones({matrix.size(0), 1}, wide, matrix.device()), matrix.dtype(), false};
  if (matrix.numel() == 0) {
    return weight.wrapper();
  }
  for_each_block(matrix, [&](int64_t first, int64_t count) {
    const Tensor block = narrow(matrix, 0, first, count).to(wide);
    const Tensor scale = amax(abs(block), {1}, true) / 127;
    const Tensor steps = round_(block / where(scale == 0, 1, scale));
    copy_(narrow(weight.scale, 0, first, count), scale);
    copy_(narrow(weight.values, 0, first, count), clamp_(nan_to_num(steps), -127, 127));
  });
  const bool has_data = matrix.device().has_data();
  if (has_data && !all(isfinite(weight.scale)).item().to<bool>()) {
    fail(ErrorKind::value, matrix, " holds a NaN or an infinity, which int8 cannot");
  }
  return weight.wrapper();
}

Tensor wrap(const Tensor& matrix) {
  Tensor weight = quantized(matrix);
  weight.set_names(matrix.names());
  return weight;
}

Tensor dequantized(const Tensor& x) {
  const Weight weight = Weight::of(x);
  const Tensor matrix = weight.rows(0, weight.values.size(0));
  return weight.is_transposed ? t(matrix) : matrix;
}

// ---- The operators that it takes whole. Each gives nothing for a call that it cannot serve. ----

std::optional<Weight> weight_in(const Call& call, size_t i, bool is_transposed) {
  const Tensor& x = call.arg<Tensor>(i);
  if (!is_weight(x) || Weight::of(x).is_transposed != is_transposed) {
    return std::nullopt;
  }
  return Weight::of(x);
}

// Joins the columns that `product(rows of the weight, their part of the bias)` gives.
template <class Product>
Tensor product_by_blocks(const std::optional<Weight>& weight, const Tensor& bias, Product product) {
  if (!weight) {
    return {};
  }
  const bool splits_bias = bias && bias.dim() > 0 && bias.size(-1) != 1;
  if (splits_bias && bias.size(-1) != weight->values.size(0)) {
    return {};
  }
  std::vector<Tensor> columns;
  for_each_block(weight->values, [&](int64_t first, int64_t count) {
    columns.push_back(
        product(weight->rows(first, count), splits_bias ? narrow(bias, -1, first, count) : bias));
  });
  return columns.size() == 1 ? columns.front() : cat(columns, -1);
}

Tensor serve_linear(const Call& call) {
  return product_by_blocks(weight_in(call, 1, false), call.arg<Tensor>(2),
                           [&](const Tensor& rows, const Tensor& bias) {
                             return linear(call.arg<Tensor>(0), rows, bias);
                           });
}

Tensor serve_mm(const Call& call) {
  return product_by_blocks(weight_in(call, 1, true), {}, [&](const Tensor& rows, const Tensor&) {
    return mm(call.arg<Tensor>(0), t(rows));
  });
}

Tensor serve_addmm(const Call& call) {
  return product_by_blocks(
      weight_in(call, 2, true), call.arg<Tensor>(0), [&](const Tensor& rows, const Tensor& bias) {
        return addmm(bias, call.arg<Tensor>(1), t(rows), call.arg<Scalar>(3), call.arg<Scalar>(4));
      });
}

Tensor serve_embedding(const Call& call) {
  const std::optional<Weight> weight = weight_in(call, 0, false);
  const Tensor& indices = call.arg<Tensor>(1);
  return weight ? weight->expanded(embedding(weight->values, indices),
                                   embedding(weight->scale, indices))
                : Tensor();
}

Tensor serve_t(const Call& call) {
  Weight weight = Weight::of(call.arg<Tensor>(0));
  weight.is_transposed = !weight.is_transposed;
  return weight.wrapper();
}

Tensor serve_transpose(const Call& call) {
  const bool swaps = wrap_dim(call.arg<int64_t>(1), 2) != wrap_dim(call.arg<int64_t>(2), 2);
  return swaps ? serve_t(call) : Tensor();
}

Tensor serve_permute(const Call& call) {
  const IntList dims = call.arg<IntList>(1);
  const bool swaps = dims.size() == 2 && wrap_dim(dims[0], 2) == 1 && wrap_dim(dims[1], 2) == 0;
  return swaps ? serve_t(call) : Tensor();
}

constexpr std::pair<const char*, Tensor (*)(const Call&)> served[] = {
    {"aten::linear", serve_linear},
    {"aten::mm", serve_mm},
    {"aten::addmm", serve_addmm},
    {"aten::embedding", serve_embedding},
    {"aten::t", serve_t},
    {"aten::transpose.int", serve_transpose},
    {"aten::permute", serve_permute},
};

Results dispatch(Call& call) {
  for (const auto& [name, serve] : served) {
    if (Tensor result = call.op().name() == name ? serve(call) : Tensor()) {
      return result;
    }
  }
  return call_unwrapped(call, type, dequantized);
}

void start(const Plugin& plugin) {
  TypeOptions options{.name = "int8_weight", .dispatch = closure(dispatch)};
  for (const auto& [name, serve] : served) {
    options.operators.push_back(name);
  }
  type = plugin.add_type(options);
  plugin.add_operator("int8_weight::wrap(Tensor matrix) -> Tensor",
                      {.decomposition = closure(wrap)});
}

}  // namespace
}  // namespace keyrail::int8_weight

KEYRAIL_PLUGIN(plugin) { keyrail::int8_weight::start(plugin); }
