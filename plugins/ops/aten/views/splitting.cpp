// Lists of views that cut a dimension into parts.
#include "declarations.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"
#include "views/view_builder.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

// `start` and `length` are in range.
Tensor part_of(const Tensor& x, int64_t dim, int64_t start, int64_t length) {
  ViewBuilder view(x);
  view.skip(dim, start);
  view.sizes[dim] = length;
  return view.build();
}

std::vector<Tensor> split_into(const Tensor& x, IntList lengths, int64_t given_dim) {
  const int64_t dim = existing_dim(x, given_dim);
  std::vector<Tensor> parts;
  parts.reserve(lengths.size());
  int64_t start = 0;
  for (const int64_t length : lengths) {
    if (length < 0 || length > x.size(dim) - start) {
      break;
    }
    parts.push_back(part_of(x, dim, start, length));
    start += length;
  }
  if (parts.size() != lengths.size() || start != x.size(dim)) {
    fail(ErrorKind::value, "the lengths ", lengths, " must be counts that add up to dimension ",
         dim, " of ", x);
  }
  return parts;
}

std::vector<Tensor> split_every(const Tensor& x, int64_t length, int64_t dim) {
  const int64_t size = x.size(existing_dim(x, dim));
  if (length < 0 || (length == 0 && size != 0)) {
    fail(ErrorKind::value, "dimension ", dim, " of ", x, " cannot be split into lengths of ",
         length);
  }
  std::vector<int64_t> lengths(size == 0 ? 0 : (size - 1) / length, length);
  lengths.push_back(size - length * std::ssize(lengths));
  return split_into(x, lengths, dim);
}

std::vector<Tensor> chunk(const Tensor& x, int64_t chunks, int64_t dim) {
  const int64_t size = x.size(existing_dim(x, dim));
  if (chunks <= 0) {
    fail(ErrorKind::value, "the number of chunks must be positive, got ", chunks);
  }
  return size == 0 ? split_with_sizes(x, std::vector<int64_t>(chunks, 0), dim)
                   : split(x, (size - 1) / chunks + 1, dim);
}

std::vector<Tensor> split_evenly(const Tensor& x, int64_t sections, int64_t dim) {
  const int64_t size = x.size(existing_dim(x, dim));
  if (sections <= 0) {
    fail(ErrorKind::value, "the number of sections must be positive, got ", sections);
  }
  std::vector<int64_t> lengths(sections, size / sections);
  std::fill_n(lengths.begin(), size % sections, size / sections + 1);
  return split_with_sizes(x, lengths, dim);
}

std::vector<Tensor> split_at(const Tensor& x, IntList indices, int64_t dim) {
  std::vector<Tensor> parts;
  int64_t start = 0;
  for (const int64_t index : indices) {
    parts.push_back(slice(x, dim, std::exchange(start, index), index));
  }
  parts.push_back(slice(x, dim, start));
  return parts;
}

std::vector<Tensor> split_by_tensor(const Tensor& x, const Tensor& places, int64_t dim) {
  require_rank("tensor_indices_or_sections", places, 0, 1);
  check_dtype(places.dtype(), dtype_set({DType::int64}));
  const std::vector<int64_t> numbers = places.to_vector<int64_t>();
  return places.dim() == 0 ? split_evenly(x, numbers[0], dim) : split_at(x, numbers, dim);
}

// Axis 0 is vertical, 1 horizontal and 2 the depth. A vector is horizontal.
int64_t dim_of_axis(const Tensor& x, int64_t axis) {
  require_rank("self", x, axis == 1 ? 1 : std::max<int64_t>(axis + 1, 2), KR_MAX_DIMS);
  return std::min(axis, x.dim() - 1);
}

template <int64_t axis>
std::vector<Tensor> split_equally(const Tensor& x, int64_t sections) {
  const int64_t dim = dim_of_axis(x, axis);
  if (sections <= 0 || x.size(dim) % sections != 0) {
    fail(ErrorKind::value, "dimension ", dim, " of ", x, " does not divide into ", sections,
         " equal sections");
  }
  return split_evenly(x, sections, dim);
}

template <int64_t axis>
std::vector<Tensor> split_axis_at(const Tensor& x, IntList indices) {
  return split_at(x, indices, dim_of_axis(x, axis));
}

}  // namespace

void declare_splitting(Declarations& ops) {
  ops.any_device(
         "split_with_sizes(Tensor(a -> *) self, SymInt[] split_sizes, int dim=0) -> Tensor(a)[]",
         split_into)
      .with_copy();
  ops.alias("split.sizes(Tensor(a -> *) self, SymInt[] split_size, int dim=0) -> Tensor(a)[]",
            "split_with_sizes");
  ops.any_device("split.Tensor(Tensor(a -> *) self, SymInt split_size, int dim=0) -> Tensor(a)[]",
                 split_every)
      .with_copy();
  ops.alias("unsafe_split.Tensor(Tensor self, SymInt split_size, int dim=0) -> Tensor[]",
            "split.Tensor");
  ops.composite("chunk(Tensor(a -> *) self, int chunks, int dim=0) -> Tensor(a)[]", chunk);
  ops.alias("unsafe_chunk(Tensor self, int chunks, int dim=0) -> Tensor[]", "chunk");
  ops.composite(
      "tensor_split.sections(Tensor(a -> *) self, SymInt sections, int dim=0) -> Tensor(a)[]",
      split_evenly);
  ops.composite(
      "tensor_split.indices(Tensor(a -> *) self, SymInt[] indices, int dim=0) -> Tensor(a)[]",
      split_at);
  ops.alias("unsafe_split_with_sizes(Tensor self, SymInt[] split_sizes, int dim=0) -> Tensor[]",
            "split_with_sizes");
  ops.composite(
         "tensor_split.tensor_indices_or_sections(Tensor(a -> *) self, Tensor "
         "tensor_indices_or_sections, int dim=0) -> Tensor(a)[]",
         split_by_tensor)
      .data_dependent()
      .without_function();
  ops.composite("vsplit.int(Tensor(a -> *) self, int sections) -> Tensor(a)[]", split_equally<0>);
  ops.composite("vsplit.array(Tensor(a -> *) self, int[] indices) -> Tensor(a)[]",
                split_axis_at<0>);
  ops.composite("hsplit.int(Tensor(a -> *) self, int sections) -> Tensor(a)[]", split_equally<1>);
  ops.composite("hsplit.array(Tensor(a -> *) self, int[] indices) -> Tensor(a)[]",
                split_axis_at<1>);
  ops.composite("dsplit.int(Tensor(a -> *) self, int sections) -> Tensor(a)[]", split_equally<2>);
  ops.composite("dsplit.array(Tensor(a -> *) self, int[] indices) -> Tensor(a)[]",
                split_axis_at<2>);
}

}  // namespace keyrail::aten
