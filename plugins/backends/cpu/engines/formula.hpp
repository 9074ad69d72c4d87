// A pointwise operator as a row function for each dtype, and the kernel that runs one.
#pragma once

#include <keyrail/kernels.hpp>

#include "engines/elements.hpp"
#include "engines/row.hpp"
#include "engines/tile.hpp"

namespace keyrail::cpu {

inline constexpr kr_dtype_set bool_dtype = dtype_set({DType::boolean});
inline constexpr kr_dtype_set double_dtype = dtype_set({DType::float64});
/// Those that have no vector routines.
inline constexpr kr_dtype_set plain_dtypes = bool_dtype | integer_dtypes | double_dtype;
/// Those that are computed in float32.
inline constexpr kr_dtype_set single_dtypes =
    dtype_set({DType::float32, DType::float16, DType::bfloat16});

constexpr bool contains(kr_dtype_set dtypes, DType dtype) {
  return (dtypes & dtype_set({dtype})) != 0;
}

/// The time that one element takes, as `grain_for` counts it.
enum class Cost : int64_t { arithmetic = 1, plain_loop = 4, transcendental = 6, library_call = 64 };

namespace detail {

template <class T, size_t length>
[[gnu::noinline]] const T* spread(const Row& row, size_t input, std::span<T, length> spare) {
  const auto* const elements = static_cast<const T*>(row.inputs[input]);
  if (row.steps[input] == 1) {
    return elements;
  }
  std::fill_n(spare.begin(), std::min<int64_t>(length, row.count), *elements);
  return spare.data();
}

// A function that gives bool makes a bool result, and any other a result of T. Repeated inputs are
// spread over a stretch, so that the compiler can vectorise the one loop for every case.
template <class Function, class T, size_t... i>
void plain_row(const Row& row) {
  using Given = decltype(Function{}((void(i), T{})...));
  using Out = std::conditional_t<std::same_as<Given, bool>, bool, T>;
  constexpr int64_t stretch = 512 / sizeof(T);

  Stored<T> spares[sizeof...(i)][stretch];
  const Stored<T>* const inputs[] = {spread(row, i, std::span(spares[i]))...};
  for (int64_t begin = 0; begin < row.count; begin += stretch) {
    const Stored<T>* const in[] = {inputs[i] + begin * row.steps[i]...};
    auto* const out = static_cast<Stored<Out>*>(row.out) + begin;
    const int64_t count = std::min(stretch, row.count - begin);
    for (int64_t n = 0; n < count; ++n) {
      out[n] = static_cast<Out>(Function{}(static_cast<T>(in[i][n])...));
    }
  }
}

}  // namespace detail

class Formula {
 public:
  /// Gives float32, and with it the 16-bit floats, a vector routine.
  Formula& vector(RowFunction routine, Cost cost = Cost::arithmetic) {
    return set(DType::float32, routine, cost);
  }

  /// Gives `dtypes` a plain loop over a generic lambda of one to three elements.
  template <kr_dtype_set dtypes, class Function>
  Formula& plain(Function /*function*/, Cost cost = Cost::plain_loop) {
    set_plain<dtypes, Function, bool, uint8_t, int8_t, int16_t, int32_t, int64_t, float, double>(
        cost);
    return *this;
  }

  /// Gives one dtype a row function written for it.
  Formula& set(DType dtype, RowFunction function, Cost cost);

  /// Rounds numbers to the 16-bit dtype of the tensors, as PyTorch does where an operator's result
  /// jumps: `half(0.1) == 0.1` is true.
  Formula& rounding_numbers() {
    rounds_numbers_ = true;
    return *this;
  }

  /// The dtypes that it can compute.
  kr_dtype_set dtypes() const { return dtypes_; }

  /// `operands` are numbers and tensors. It computes in `dtype`, which is that of the numbers.
  void apply(const Call& call, const Tensor& out, DType dtype, List<kr_value> operands) const;
  /// The same, in the dtype of the first tensor.
  void apply(const Call& call, const Tensor& out, List<kr_value> operands) const;

 private:
  struct Entry {
    RowFunction function = nullptr;
    Cost cost = Cost::arithmetic;
  };

  template <kr_dtype_set dtypes, class Function, class... T>
  void set_plain(Cost cost) {
    (set_plain_for<contains(dtypes, dtype_of<T>), Function, T>(cost), ...);
  }

  template <bool wanted, class Function, class T>
  void set_plain_for(Cost cost) {
    if constexpr (!wanted) {
      return;
    } else if constexpr (std::is_invocable_v<Function, T>) {
      set(dtype_of<T>, detail::plain_row<Function, T, 0>, cost);
    } else if constexpr (std::is_invocable_v<Function, T, T>) {
      set(dtype_of<T>, detail::plain_row<Function, T, 0, 1>, cost);
    } else {
      set(dtype_of<T>, detail::plain_row<Function, T, 0, 1, 2>, cost);
    }
  }

  void apply_strided(const Call& call, const Tensor& out, DType dtype,
                     List<kr_value> operands) const;

  std::array<Entry, KR_BFLOAT16 + 1> entries_{};
  kr_dtype_set dtypes_ = 0;
  bool rounds_numbers_ = false;
};

/// Registers `formula` as the kernel of an operator whose arguments are just its operands.
void add_formula(const Kernels& kernels, const char* schema, const Formula& formula);

}  // namespace keyrail::cpu
