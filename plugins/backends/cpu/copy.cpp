#include "copy.hpp"

#include <utility>

#include "engines/formula.hpp"
#include "simd/routines.hpp"

namespace keyrail::cpu {
namespace {

template <class To, class From>
To cast(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return Scalar(value).to<To>();
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
void cast_row(const Row& row) {
  auto* const out = static_cast<Stored<To>*>(row.out);
  const auto* const in = static_cast<const Stored<From>*>(row.inputs[0]);
  const int64_t count = row.count;
  if (row.steps[0] == 0) {
    std::fill_n(out, count, cast<To>(static_cast<From>(*in)));
  } else if constexpr (std::same_as<To, From>) {
    std::memmove(out, in, count * sizeof(To));
  } else {
    for (int64_t i = 0; i < count; ++i) {
      out[i] = cast<To>(static_cast<From>(in[i]));
    }
  }
}

template <class T>
using Computed = std::conditional_t<std::is_class_v<T>, float, T>;

RowFunction cast_function(DType to, DType from) {
  return visit_dtype(to, [&]<class To>(std::type_identity<To>) {
    return visit_dtype(from, []<class From>(std::type_identity<From>) -> RowFunction {
      return cast_row<Computed<To>, Computed<From>>;
    });
  });
}

template <RowFunction Routines::*routine>
void narrowing_row(const Row& row) {
  auto* const out = static_cast<uint16_t*>(row.out);
  const int64_t converted = row.steps[0] == 0 ? 1 : row.count;
  (routines().*routine)({out, converted, row.inputs, {1}});
  std::fill(out + converted, out + row.count, uint16_t{*out});
}

// Shown to the engine as integers, 16-bit floats are written directly and not through a stage.
void narrow_into(const Call& call, Strided target, const Strided& source) {
  const RowFunction function = std::exchange(target.dtype, DType::int16) == DType::float16
                                   ? narrowing_row<&Routines::to_float16>
                                   : narrowing_row<&Routines::to_bfloat16>;
  map(call, target, {source}, function, static_cast<int64_t>(Cost::arithmetic));
}

}  // namespace

void copy_into(const Call& call, const Strided& target, const Strided& source) {
  if (target.dtype == source.dtype) {
    move_elements(call, target, source);
  } else if (is_half(target.dtype) && source.dtype == DType::float32) {
    narrow_into(call, target, source);
  } else {
    map(call, target, {source}, cast_function(target.dtype, source.dtype),
        static_cast<int64_t>(Cost::plain_loop));
  }
}

void fill(const Call& call, const Tensor& target, Scalar value) {
  visit_dtype(target.dtype(), [&]<class T>(std::type_identity<T>) {
    T element = value.to<T>();
    move_elements(call, target, Strided(&element, target.dtype()));
  });
}

Tensor as_contiguous(const Call& call, const Tensor& tensor, DType dtype) {
  if (!tensor || (tensor.is_contiguous() && tensor.dtype() == dtype)) {
    return tensor;
  }
  Tensor copy = Tensor::empty(tensor.sizes(), dtype, tensor.device());
  copy_into(call, copy, tensor);
  return copy;
}

Tensor moved_last(const Tensor& tensor, int64_t dim) {
  const int64_t moved = wrap_dim(dim, tensor.dim());
  if (moved >= tensor.dim() - 1) {
    return tensor;
  }
  Dims sizes = tensor.sizes();
  Dims strides = tensor.strides();
  sizes.erase(moved);
  strides.erase(moved);
  sizes.push_back(tensor.size(moved));
  strides.push_back(tensor.stride(moved));
  return tensor.restrided(sizes, strides, tensor.storage_offset());
}

}  // namespace keyrail::cpu
