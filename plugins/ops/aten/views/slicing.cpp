// Views of some of the elements.
#include "declarations.hpp"
#include "rules/geometry.hpp"
#include "views/view_builder.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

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

Tensor narrow_from(const Tensor& x, int64_t dim, const Tensor& start, int64_t length) {
  if (start.dim() != 0 || !is_integer(start.dtype())) {
    fail(ErrorKind::type, "start must be a 0-d tensor of integers, got ", start);
  }
  return keyrail::narrow(x, dim, start.item().to<int64_t>(), length);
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
  ops.composite("narrow.Tensor(Tensor(a) self, int dim, Tensor start, SymInt length) -> Tensor(a)",
                narrow_from)
      .data_dependent();
  ops.any_device("diagonal(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> Tensor(a)",
                 diagonal)
      .with_copy();
  ops.alias("linalg_diagonal(Tensor(a) A, *, int offset=0, int dim1=-2, int dim2=-1) -> Tensor(a)",
            "diagonal");
  ops.any_device("unfold(Tensor(a) self, int dimension, int size, int step) -> Tensor(a)", unfold)
      .with_copy();

  ops.any_device("unbind.int(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]", unbind).with_copy();
}

}  // namespace keyrail::aten
