// Sums, products, means, norms and extremes over dimensions.
#include "engines/elements.hpp"
#include "engines/formula.hpp"
#include "engines/reduce.hpp"
#include "engines/tile.hpp"
#include "families.hpp"
#include "simd/routines.hpp"

namespace keyrail::cpu {
namespace {

template <class Join, class T>
void fold_line(void* out, const void* in, int64_t count) {
  constexpr int64_t longest_run = 32;
  const auto* const elements = static_cast<const T*>(in);
  // In one run, the roundings of like terms would add up.
  if (std::same_as<T, double> && count > longest_run) {
    std::array<T, 2> halves;
    fold_line<Join, T>(&halves[0], elements, count / 2);
    fold_line<Join, T>(&halves[1], elements + count / 2, count - count / 2);
    return fold_line<Join, T>(out, halves.data(), 2);
  }
  T folded = elements[0];
  for (int64_t i = 1; i < count; ++i) {
    folded = static_cast<T>(Join{}(folded, elements[i]));
  }
  *static_cast<T*>(out) = folded;
}

template <class Join, class T>
void fold_columns(void* out, const void* in, Extent extent, int64_t row_step) {
  auto* const folded = static_cast<T*>(out);
  std::memcpy(folded, in, extent.columns * sizeof(T));
  for (int64_t row = 1; row < extent.rows; ++row) {
    const T* const elements = static_cast<const T*>(in) + row * row_step;
    for (int64_t i = 0; i < extent.columns; ++i) {
      folded[i] = static_cast<T>(Join{}(folded[i], elements[i]));
    }
  }
}

template <class Join>
Reducer reducer_for(DType dtype, Join /*join*/, Reducer vector) {
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (computed_dtype(dtype_of<T>) == DType::float32) {
      return vector;
    } else if constexpr (std::same_as<T, bool>) {
      // On bools each of these folds is `any` or `all`: the greatest or the least byte.
      using OnBytes =
          std::conditional_t<Join{}(true, false) != 0, decltype(greater_of), decltype(lesser_of)>;
      using Plain = std::remove_const_t<OnBytes>;
      return Reducer{fold_line<Plain, uint8_t>, fold_columns<Plain, uint8_t>};
    } else {
      return Reducer{fold_line<Join, T>, fold_columns<Join, T>};
    }
  });
}

void sum(Call& call, const Tensor& out, const Tensor& x, std::optional<IntList> dims,
         bool /*keepdim*/, std::optional<DType> /*dtype*/) {
  reduce(call, out, x, dims.value_or(IntList()), {reducer_for(x.dtype(), plus, routines().sum), 0});
}

void mean(Call& call, const Tensor& out, const Tensor& x, std::optional<IntList> dims,
          bool /*keepdim*/, std::optional<DType> /*dtype*/) {
  reduce(call, out, x, dims.value_or(IntList()),
         {.reducer = reducer_for(x.dtype(), plus, routines().sum),
          .identity = std::numeric_limits<double>::quiet_NaN(),
          .finish = Finish::average});
}

void prod(Call& call, const Tensor& out, const Tensor& x, int64_t dim, bool /*keepdim*/,
          std::optional<DType> /*dtype*/) {
  reduce(call, out, x, {dim}, {reducer_for(x.dtype(), times, routines().product), 1});
}

bool is_euclidean(const Tensor& out, const Tensor& x, Scalar order, std::optional<IntList> /*dims*/,
                  bool /*keepdim*/, std::optional<DType> /*dtype*/) {
  return order.to<double>() == 2 && out.dtype() == x.dtype();
}

void euclidean_norm(Call& call, const Tensor& out, const Tensor& x, Scalar /*order*/,
                    std::optional<IntList> dims, bool /*keepdim*/, std::optional<DType> /*dtype*/) {
  reduce(call, out, x, dims.value_or(IntList()),
         {.reducer = routines().sum,
          .identity = 0,
          .finish = Finish::square_root,
          .first = routines().sum_of_squares});
}

// The shape rules of these two refuse to fold nothing, so no identity is ever stored.
void amax(Call& call, const Tensor& out, const Tensor& x, IntList dims, bool /*keepdim*/) {
  reduce(call, out, x, dims, {reducer_for(x.dtype(), greater_of, routines().max), {}});
}

void amin(Call& call, const Tensor& out, const Tensor& x, IntList dims, bool /*keepdim*/) {
  reduce(call, out, x, dims, {reducer_for(x.dtype(), lesser_of, routines().min), {}});
}

}  // namespace

void add_reduction_kernels(const Kernels& kernels) {
  kernels.add(
      "aten::sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? "
      "dtype=None) -> Tensor",
      sum, real_time());
  kernels.add(
      "aten::mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> "
      "Tensor",
      mean, real_time(floating_dtypes));
  kernels.add(
      "aten::prod.dim_int(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> "
      "Tensor",
      prod, real_time());
  kernels.add(
      "aten::linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False, "
      "*, ScalarType? dtype=None) -> Tensor",
      euclidean_norm, real_time(single_dtypes, prepare_with<is_euclidean>));
  kernels.add("aten::amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor", amax,
              real_time());
  kernels.add("aten::amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor", amin,
              real_time());
}

}  // namespace keyrail::cpu
