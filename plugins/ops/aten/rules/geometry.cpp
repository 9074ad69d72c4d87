#include "rules/geometry.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

// Here an order lists the dimensions from the one that varies fastest.

Dims row_major_order(int64_t rank) {
  Dims order;
  for (int64_t d = rank - 1; d >= 0; --d) {
    order.push_back(d);
  }
  return order;
}

Dims channels_last_order(int64_t rank) {
  Dims order = row_major_order(rank);
  order.erase(rank - 2);
  order.insert(0, 1);
  return order;
}

Dims strides_in_order(IntList sizes, IntList order) {
  Dims strides(sizes);
  int64_t stride = 1;
  for (const int64_t d : order) {
    strides[d] = stride;
    if (__builtin_mul_overflow(stride, std::max<int64_t>(sizes[d], 1), &stride)) {
      fail(ErrorKind::value, "the sizes ", sizes, " overflow a 64-bit count");
    }
  }
  return strides;
}

// 0 where the tensor is broadcast.
int64_t broadcast_stride(const Tensor& tensor, IntList sizes, int64_t dim) {
  const int64_t own = dim - (sizes.length() - tensor.dim());
  return own >= 0 && tensor.sizes()[own] == sizes[dim] ? tensor.strides()[own] : 0;
}

enum class Pace { faster, slower, unknown };

Pace compare_pace(int64_t dim, int64_t other, IntList sizes, TensorList tensors) {
  for (const Tensor& tensor : tensors) {
    const int64_t stride = broadcast_stride(tensor, sizes, dim);
    const int64_t other_stride = broadcast_stride(tensor, sizes, other);
    if (stride == 0 || other_stride == 0) {
      continue;
    }
    if (stride != other_stride) {
      return stride < other_stride ? Pace::faster : Pace::slower;
    }
    if (sizes[dim] < sizes[other]) {
      return Pace::faster;
    }
  }
  return Pace::unknown;
}

}  // namespace

Dims broadcast_sizes(IntList left, IntList right) {
  const bool left_is_longer = left.size() >= right.size();
  const IntList shorter = left_is_longer ? right : left;
  Dims sizes(left_is_longer ? left : right);
  const size_t skipped = sizes.size() - shorter.size();
  for (size_t d = 0; d < shorter.size(); ++d) {
    int64_t& size = sizes[skipped + d];
    if (size == 1) {
      size = shorter[d];
    } else if (shorter[d] != 1 && shorter[d] != size) {
      fail(ErrorKind::value, "the sizes ", left, " and ", right, " do not broadcast: in dimension ",
           skipped + d, " they must match, or one must be 1");
    }
  }
  return sizes;
}

bool broadcasts_to(IntList sizes, IntList target) {
  return sizes.size() <= target.size() &&
         std::equal(sizes.rbegin(), sizes.rend(), target.rbegin(),
                    [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; });
}

int64_t existing_dim(const Tensor& tensor, int64_t dim) {
  if (tensor.dim() == 0) {
    fail(ErrorKind::index, "a 0-d tensor has no dimension ", dim);
  }
  return wrap_dim(dim, tensor.dim());
}

uint64_t dim_mask(IntList dims, int64_t rank) {
  uint64_t mask = 0;
  for (const int64_t given : dims) {
    const int64_t dim = wrap_dim(given, rank);
    if (has_dim(mask, dim)) {
      fail(ErrorKind::value, "dimension ", dim, " appears more than once in ", dims);
    }
    mask |= uint64_t{1} << dim;
  }
  return mask;
}

Dims contiguous_strides(IntList sizes) {
  return strides_in_order(sizes, row_major_order(sizes.length()));
}

Dims strides_in_format(IntList sizes, MemoryFormat format) {
  if (format == MemoryFormat::contiguous) {
    return contiguous_strides(sizes);
  }
  if (format != MemoryFormat::channels_last && format != MemoryFormat::channels_last_3d) {
    fail(ErrorKind::value, "expected the memory format contiguous (0), channels_last (2) or ",
         "channels_last_3d (3), got ", static_cast<int64_t>(format));
  }
  const int64_t rank = format == MemoryFormat::channels_last ? 4 : 5;
  if (sizes.length() != rank) {
    fail(ErrorKind::value, "this channels-last format needs ", rank, " dimensions, got ", sizes);
  }
  return strides_in_order(sizes, channels_last_order(rank));
}

Dims strides_following(IntList sizes, TensorList tensors) {
  // An insertion sort, since the comparison may leave a pair undecided.
  Dims order = row_major_order(sizes.length());
  for (int64_t next = 1; next < order.length(); ++next) {
    int64_t place = next;
    for (int64_t earlier = next - 1; earlier >= 0; --earlier) {
      const Pace pace = compare_pace(order[place], order[earlier], sizes, tensors);
      if (pace == Pace::slower) {
        break;
      }
      if (pace == Pace::faster) {
        std::swap(order[place], order[earlier]);
        place = earlier;
      }
    }
  }
  return strides_in_order(sizes, order);
}

Dims strides_like(const Tensor& tensor, MemoryFormat format) {
  if (format != MemoryFormat::preserve) {
    return strides_in_format(tensor.sizes(), format);
  }
  return is_dense(tensor) ? Dims(tensor.strides()) : strides_following(tensor.sizes(), {tensor});
}

bool has_strides(const Tensor& tensor, IntList strides) {
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    if (tensor.sizes()[d] > 1 && tensor.strides()[d] != strides[d]) {
      return tensor.numel() == 0;
    }
  }
  return true;
}

bool is_dense(const Tensor& tensor) {
  if (tensor.is_contiguous()) {
    return true;
  }
  Dims order = row_major_order(tensor.dim());
  std::sort(order.begin(), order.end(),
            [&](int64_t a, int64_t b) { return tensor.strides()[a] < tensor.strides()[b]; });
  return has_strides(tensor, strides_in_order(tensor.sizes(), order));
}

MemoryFormat suggested_format(const Tensor& tensor) {
  if (tensor.is_contiguous() || (tensor.dim() != 4 && tensor.dim() != 5)) {
    return MemoryFormat::contiguous;
  }
  int64_t least = 1;
  for (const int64_t d : channels_last_order(tensor.dim())) {
    if (tensor.stride(d) < least) {
      return MemoryFormat::contiguous;
    }
    least = tensor.stride(d) * tensor.size(d);
  }
  return tensor.dim() == 4 ? MemoryFormat::channels_last : MemoryFormat::channels_last_3d;
}

}  // namespace keyrail::aten
