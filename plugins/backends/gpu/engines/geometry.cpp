#include "engines/geometry.hpp"

#include <algorithm>

namespace keyrail::gpu {

Constant constant_of(Scalar number, DType dtype) {
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    Constant constant{};
    if constexpr (std::integral<T>) {
      constant.integer = number.to<T>();  // NOLINT(bugprone-signed-char-misuse)
    } else if constexpr (std::same_as<T, double>) {
      constant.real = number.to<double>();
    } else {
      constant.single = number.to<float>();
    }
    return constant;
  });
}

bool is_aligned(const Array& array, int width) {
  return array.data == nullptr ||
         (reinterpret_cast<uintptr_t>(array.data) & (kr_dtype_size(array.dtype) * width - 1)) == 0;
}

bool keeps_alignment(const Loop& loop, size_t operand, int width, size_t first) {
  for (size_t d = first; d < loop.rank(); ++d) {
    if (loop.strides(d)[operand] % width != 0) {
      return false;
    }
  }
  return true;
}

bool runs_in_vectors(const Loop& loop, size_t operand, const Array& array, int width) {
  return loop.strides(0)[operand] == 1 && is_aligned(array, width) &&
         keeps_alignment(loop, operand, width, 1);
}

Walk walk_of(const Loop& loop, int width, std::vector<Walk::Dimension>& table) {
  static_assert(Walk::max_operands == Loop::max_operands);
  Walk walk{};
  walk.count = loop.numel() / width;
  walk.rank = std::max(static_cast<int>(loop.rank()), 1);
  const bool is_inline = walk.count <= INT32_MAX && walk.rank <= Walk::max_inline_rank;

  for (int d = 0; d < walk.rank; ++d) {
    const int step = d == 0 ? width : 1;
    Walk::Dimension dimension{loop.size(d) / step, {}};
    for (int i = 0; i < Walk::max_operands; ++i) {
      dimension.strides[i] = loop.strides(d)[i] * step;
    }
    if (!is_inline) {
      table.push_back(dimension);
      continue;
    }
    std::copy_n(dimension.strides, Walk::max_operands, walk.strides[d]);
    if (d < walk.rank - 1) {
      walk.sizes[d] = Divider::by(dimension.size);
    }
  }
  return walk;
}

}  // namespace keyrail::gpu
