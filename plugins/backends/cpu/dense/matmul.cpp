// mm, bmm, addmm and linear, each described as one MatrixProduct.
#include "dense/kernels.hpp"
#include "dense/packed_weights.hpp"
#include "dense/product.hpp"
#include "dense/widening.hpp"

namespace keyrail::cpu {
namespace {

const Tensor none;

// result = activation(alpha * left * right + bias + addend)
struct Terms {
  // With a two-dimensional `right`, all but its last dimension are rows.
  const Tensor& left;
  const Tensor& right;
  bool is_right_transposed = false;
  // A row.
  const Tensor& bias = none;
  // Of the result's sizes. It may be the result.
  const Tensor& addend = none;
  Scalar alpha = 1;
  // For float32 alone.
  Activation activation = Activation::none;

  bool is_batched() const { return right.dim() == 3; }
};

template <class T>
Matrices<T> matrices_of(const Tensor& tensor) {
  return {tensor.data<std::remove_const_t<T>>(), tensor.stride(-2), tensor.stride(-1),
          tensor.dim() == 3 ? tensor.stride(0) : 0};
}

// The one stride that steps through all the leading dimensions, if there is one.
std::optional<int64_t> row_stride_of(const Tensor& tensor) {
  const IntList sizes = tensor.sizes();
  const IntList strides = tensor.strides();
  int64_t stride = 0;
  int64_t rows = 1;
  for (int64_t d = tensor.dim() - 2; d >= 0; --d) {
    if (rows == 1) {
      stride = strides[d];
    } else if (sizes[d] != 1 && strides[d] != stride * rows) {
      return std::nullopt;
    }
    rows *= sizes[d];
  }
  return stride;
}

bool has_plain_rows(const Tensor& tensor) {
  return !tensor || (row_stride_of(tensor) && (tensor.size(-1) == 1 || tensor.stride(-1) == 1));
}

// Whether a side that is read in the wrong order is better copied first. `uses` is how many times
// each of its elements is.
bool repays_copy(const Tensor& side, int64_t uses) {
  constexpr int64_t beyond_the_cache = int64_t{1} << 16;
  return uses >= 256 && side.size(-1) * side.size(-2) >= beyond_the_cache;
}

bool needs_left_copy(const Tensor& result, const Terms& terms) {
  const Tensor& left = terms.left;
  return (!terms.is_batched() && !row_stride_of(left)) ||
         (left.dim() >= 2 && left.stride(-1) != 1 && repays_copy(left, result.size(-1)));
}

bool shares_right(const Terms& terms) {
  return !terms.is_batched() || terms.right.size(0) == 1 || terms.right.stride(0) == 0;
}

// A constant has a copy already.
bool needs_right_copy(const Tensor& result, const Terms& terms) {
  return !terms.right.is_constant() && shares_right(terms) && result.numel() > 0 &&
         repays_copy(terms.right, result.numel() / result.size(-1));
}

// Whether to multiply the terms as they lie.
bool is_direct(const Tensor& result, const Terms& terms) {
  return !needs_left_copy(result, terms) && !needs_right_copy(result, terms) &&
         has_plain_rows(terms.bias) && has_plain_rows(terms.addend);
}

// All but its right side and its bias.
template <class T>
MatrixProduct<T> product_of(const Tensor& result, const Terms& terms) {
  const Tensor& left = terms.left;
  const int64_t columns = result.size(-1);
  const int64_t rows = terms.is_batched() ? result.size(1) : result.numel() / columns;
  const T alpha = terms.alpha.to<T>();
  return {.batches = terms.is_batched() ? result.size(0) : 1,
          .rows = rows,
          .columns = columns,
          // As in BLAS, a factor of 0 means that nothing is read, and so no NaN is met.
          .depth = alpha == 0 ? 0 : left.size(-1),
          .left = terms.is_batched()
                      ? matrices_of<const T>(left)
                      : Matrices<const T>{left.data<T>(), *row_stride_of(left), left.stride(-1)},
          .right = {},
          .out = {result.data<T>(), columns, 1, rows * columns},
          .addend = terms.addend
                        ? Matrices<const T>{terms.addend.data<T>(), *row_stride_of(terms.addend)}
                        : Matrices<const T>(),
          .alpha = alpha};
}

// The terms can be read as they lie, and are of the result's dtype but for a right side that is in
// `panels`.
template <class T>
void evaluate_direct(const Call& call, const Tensor& result, const Terms& terms,
                     const PackedWeight& panels = nullptr) {
  MatrixProduct<T> product = product_of<T>(result, terms);
  const T* const bias = terms.bias ? terms.bias.data<T>() : nullptr;
  if (!panels) {
    const auto stored = matrices_of<const T>(terms.right);
    product.right = terms.is_right_transposed ? stored.transposed() : stored;
  }
  if constexpr (!std::same_as<T, float>) {
    product.addend = bias != nullptr ? Matrices<const T>{bias} : product.addend;
    multiply(call, product);
  } else if (panels) {
    multiply_by_packed(call, product, panels->data(), {bias, terms.activation});
  } else {
    multiply(call, product, {bias, terms.activation});
  }
}

// Null unless one right side serves every batch, and is worth packing.
PackedWeight panels_for(const Call& call, const Terms& terms) {
  if (!shares_right(terms) || terms.alpha.to<float>() == 0) {
    return nullptr;
  }
  const bool is_passing = needs_right_copy(unbox<Tensor>(call.slots()[0]), terms);
  return (is_passing ? pack_panels : panels_of)(call, terms.right, terms.is_right_transposed);
}

// Copies the terms that are not direct, or not of the dtype of `result`.
void evaluate(const Call& call, const Tensor& result, const Terms& terms) {
  const DType dtype = result.dtype();
  const PackedWeight panels = dtype == DType::float32 ? panels_for(call, terms) : nullptr;
  const Terms direct{needs_left_copy(result, terms) ? as_contiguous(call, terms.left, dtype)
                                                    : widened(call, terms.left),
                     panels ? terms.right : widened(call, terms.right),
                     terms.is_right_transposed,
                     as_contiguous(call, terms.bias, dtype),
                     as_contiguous(call, terms.addend, dtype),
                     terms.alpha,
                     terms.activation};
  if (dtype == DType::float32) {
    evaluate_direct<float>(call, result, direct, panels);
  } else if (dtype == DType::float64) {
    evaluate_direct<double>(call, result, direct);
  } else {
    evaluate_direct<int64_t>(call, result, direct);
  }
}

// ---- The operators, as terms ----

Terms matmul_terms(const Call& call) { return {call.arg<Tensor>(0), call.arg<Tensor>(1)}; }

Terms linear_terms(const Call& call) {
  return {call.arg<Tensor>(0), call.arg<Tensor>(1), true, call.arg<Tensor>(2)};
}

Terms fused_linear_terms(const Call& call) {
  return {call.arg<Tensor>(0), call.arg<Tensor>(1), true, call.arg<Tensor>(2), call.arg<Tensor>(3)};
}

Activation no_activation(const Call& /*call*/) { return Activation::none; }

Activation fused_activation(const Call& call) {
  return fused::activation_named(call.arg<std::string_view>(4));
}

// addmm's `self` is a term as it is if it is a row or a whole matrix, and is not scaled.
enum class Self { ignored, bias, addend, other };

Self role_of_self(const Call& call) {
  const Tensor& self = call.arg<Tensor>(0);
  const Tensor& out = unbox<Tensor>(call.slots()[0]);
  const auto beta = call.arg<Scalar>(3);
  const double factor = is_integer(out.dtype()) ? beta.to<int64_t>() : beta.to<double>();
  if (factor != 1) {
    return factor == 0 ? Self::ignored : Self::other;
  }
  if (self.numel() == out.size(1) && self.size(-1) == out.size(1)) {
    return Self::bias;
  }
  return self.sizes() == out.sizes() ? Self::addend : Self::other;
}

Terms addmm_terms(const Call& call) {
  const Self role = role_of_self(call);
  const Tensor& self = call.arg<Tensor>(0);
  return {.left = call.arg<Tensor>(1),
          .right = call.arg<Tensor>(2),
          .bias = role == Self::bias ? self : none,
          .addend = role == Self::addend ? self : none,
          .alpha = call.arg<Scalar>(4)};
}

// ---- Kernels ----

struct Operation {
  Terms (*terms)(const Call& call);
  Activation (*activation)(const Call& call) = no_activation;
};

constexpr Operation matmul{matmul_terms};
constexpr Operation linear{linear_terms};
constexpr Operation fused_linear{fused_linear_terms, fused_activation};
constexpr Operation addmm{addmm_terms};

struct Prepared {
  PackedWeight panels;
  Activation activation;
};

// Takes the float32 calls that need no copy of a term.
template <const Operation& operation>
std::unique_ptr<Prepared> prepare_direct(Call& call) {
  const Terms terms = operation.terms(call);
  if (!is_direct(unbox<Tensor>(call.slots()[0]), terms) ||
      (&operation == &addmm && role_of_self(call) == Self::other)) {
    return nullptr;
  }
  return std::make_unique<Prepared>(Prepared{panels_for(call, terms), operation.activation(call)});
}

template <const Operation& operation>
void run_direct(Call& call) {
  if (const Tensor& out = unbox<Tensor>(call.slots()[0]); out.numel() > 0) {
    const auto& prepared = call.prepared<Prepared>();
    Terms terms = operation.terms(call);
    terms.activation = prepared.activation;
    evaluate_direct<float>(call, out, terms, prepared.panels);
  }
}

template <const Operation& operation>
void run_any(Call& call) {
  compute_wide(call, unbox<Tensor>(call.slots()[0]), [&](const Tensor& result) {
    Terms terms = operation.terms(call);
    terms.activation = operation.activation(call);
    if (&operation != &addmm || role_of_self(call) != Self::other) {
      return evaluate(call, result, terms);
    }
    static const Operator scale("aten::mul_.Tensor");
    const auto beta = call.arg<Scalar>(3);
    copy_into(call, result, call.arg<Tensor>(0));
    scale.call(result, is_integer(result.dtype()) ? Scalar(beta.to<int64_t>()) : beta);
    evaluate(call, result, {terms.left, terms.right, false, none, result, terms.alpha});
  });
}

template <const Operation& operation>
void add(const Kernels& kernels, const char* schema, kr_dtype_set dtypes) {
  kernels.add(schema, run_direct<operation>,
              real_time(dtype_set({DType::float32}), prepare_with<prepare_direct<operation>>));
  kernels.add(schema, run_any<operation>, {.dtypes = dtypes});
}

}  // namespace

void add_matmul_kernels(const Kernels& kernels) {
  constexpr kr_dtype_set numbers = floating_dtypes | integer_dtypes;
  add<matmul>(kernels, "aten::mm(Tensor self, Tensor mat2) -> Tensor", numbers);
  add<matmul>(kernels, "aten::bmm(Tensor self, Tensor mat2) -> Tensor", numbers);
  add<linear>(kernels, "aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor",
              numbers);
  add<addmm>(kernels,
             "aten::addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) "
             "-> Tensor",
             numbers);
  // float64 is left to the decomposition.
  add<fused_linear>(kernels,
                    "fused::linear(Tensor input, Tensor weight, Tensor? bias, Tensor? residual, "
                    "str activation) -> Tensor",
                    dtype_set({DType::float16, DType::bfloat16, DType::float32}));
}

}  // namespace keyrail::cpu
