// Views of some of the elements.
#include "declarations.hpp"
#include "rules/geometry.hpp"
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

Tensor select_index(const Tensor& x, int64_t given_dim, int64_t index) {
  const int64_t dim = existing_dim(x, given_dim);
  const int64_t size = x.size(dim);
  if (index < -size || index >= size) {
    fail(ErrorKind::index, "index ", index, " is out of range for dimension ", dim, " of ", x);
  }
  ViewBuilder view(x);
  view.skip(dim, index < 0 ? index + size : index);
  view.erase(dim);
  return view.build();
}

Tensor slice(const Tensor& x, int64_t given_dim, std::optional<int64_t> start,
             std::optional<int64_t> end, int64_t step) {
  const int64_t dim = existing_dim(x, given_dim);
  if (step <= 0) {
    fail(ErrorKind::value, "the step must be positive, got ", step);
  }
  const int64_t size = x.size(dim);
  const auto bounded = [size](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
  };
  const int64_t first = bounded(start.value_or(0));
  const int64_t span = bounded(end.value_or(size)) - first;
  ViewBuilder view(x);
  view.skip(dim, first);
  view.sizes[dim] = span > 0 ? (span - 1) / step + 1 : 0;
  // A step past the end is never taken, and might overflow.
  view.strides[dim] *= std::min(step, std::max<int64_t>(size, 1));
  return view.build();
}

Tensor narrow(const Tensor& x, int64_t dim, int64_t start, int64_t length) {
  const int64_t size = x.size(existing_dim(x, dim));
  const int64_t first = start < 0 ? start + size : start;
  if (first < 0 || first > size || length < 0 || length > size - first) {
    fail(ErrorKind::index, "a length of ", length, " from ", start, " does not fit dimension ", dim,
         " of ", x);
  }
  return keyrail::slice(x, dim, first, first + length);
}

Tensor diagonal(const Tensor& x, int64_t offset, int64_t dim1, int64_t dim2) {
  const int64_t rows = wrap_dim(dim1, x.dim());
  const int64_t columns = wrap_dim(dim2, x.dim());
  if (rows == columns) {
    fail(ErrorKind::value, "a diagonal needs two dimensions of ", x, ", got ", dim1, " and ", dim2);
  }
  const int64_t first_row = -std::clamp<int64_t>(offset, -x.size(rows), 0);
  const int64_t first_column = std::clamp<int64_t>(offset, 0, x.size(columns));
  const int64_t length = std::min(x.size(rows) - first_row, x.size(columns) - first_column);
  ViewBuilder view(x);
  if (length > 0) {
    view.skip(rows, first_row);
    view.skip(columns, first_column);
  }
  view.erase(std::max(rows, columns));
  view.erase(std::min(rows, columns));
  view.append(length, x.stride(rows) + x.stride(columns));
  return view.build();
}

Tensor unfold(const Tensor& x, int64_t given_dim, int64_t size, int64_t step) {
  const int64_t dim = wrap_dim(given_dim, x.dim());
  if (size < 0 || size > x.size(dim) || step <= 0) {
    fail(ErrorKind::value, "windows of size ", size, " with step ", step, " do not fit dimension ",
         dim, " of ", x);
  }
  ViewBuilder view(x);
  if (x.dim() > 0) {
    view.sizes[dim] = (x.size(dim) - size) / step + 1;
    view.strides[dim] *= std::min(step, x.size(dim) + 1);
  }
  view.append(size, x.stride(dim));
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
    parts.push_back(keyrail::slice(x, dim, std::exchange(start, index), index));
  }
  parts.push_back(keyrail::slice(x, dim, start));
  return parts;
}

std::vector<Tensor> unbind(const Tensor& x, int64_t dim) {
  std::vector<Tensor> parts(x.size(existing_dim(x, dim)));
  for (int64_t i = 0; i < std::ssize(parts); ++i) {
    parts[i] = select_index(x, dim, i);
  }
  return parts;
}

}  // namespace

void declare_slicing(Declarations& ops) {
  ops.any_device("select.int(Tensor(a) self, int dim, SymInt index) -> Tensor(a)", select_index)
      .with_copy();
  ops.any_device(
         "slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt "
         "step=1) -> Tensor(a)",
         slice)
      .with_copy();
  ops.composite("narrow(Tensor(a) self, int dim, SymInt start, SymInt length) -> Tensor(a)", narrow)
      .with_copy();
  ops.any_device("diagonal(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> Tensor(a)",
                 diagonal)
      .with_copy();
  ops.any_device("unfold(Tensor(a) self, int dimension, int size, int step) -> Tensor(a)", unfold)
      .with_copy();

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
  ops.any_device("unbind.int(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]", unbind).with_copy();
}

}  // namespace keyrail::aten
