// Copies in which a region is replaced, cleared or added.
#include "declarations.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

// A copy of x in which the view that `region_of` takes holds `source`.
template <class Region>
Tensor with_region(const Tensor& x, const Tensor& source, Region region_of) {
  Tensor result = clone(x);
  const Tensor region = region_of(result);
  if (region.sizes() != source.sizes()) {
    fail(ErrorKind::value, "expected a source with sizes ", region.sizes(), ", got ", source);
  }
  copy_(region, source);
  return result;
}

Tensor slice_scatter(const Tensor& x, const Tensor& source, int64_t dim,
                     std::optional<int64_t> start, std::optional<int64_t> end, int64_t step) {
  return with_region(x, source,
                     [&](const Tensor& all) { return slice(all, dim, start, end, step); });
}

Tensor select_scatter(const Tensor& x, const Tensor& source, int64_t dim, int64_t index) {
  return with_region(x, source, [&](const Tensor& all) { return select(all, dim, index); });
}

Tensor diagonal_scatter(const Tensor& x, const Tensor& source, int64_t offset, int64_t dim1,
                        int64_t dim2) {
  return with_region(x, source,
                     [&](const Tensor& all) { return diagonal(all, offset, dim1, dim2); });
}

// The region is measured in x's storage, so all of that is copied. A wrapper has only its elements.
Tensor strided_scatter(const Tensor& x, const Tensor& source, IntList sizes, IntList strides,
                       std::optional<int64_t> offset) {
  require_sizes("src", source, sizes);
  const bool is_expanded = std::count(x.strides().begin(), x.strides().end(), 0) > 0;
  const Tensor own = is_expanded || !x.storage() ? clone(x) : x;
  const int64_t capacity =
      own.storage() ? static_cast<int64_t>(own.storage().nbytes() / x.element_size()) : own.numel();
  const Tensor all = clone(as_strided(own, {capacity}, {1}, 0));
  copy_(as_strided(all, sizes, strides, offset.value_or(own.storage_offset())), source);
  return as_strided(all, own.sizes(), own.strides(), own.storage_offset());
}

// For each place in a matrix of x, which diagonal it is on.
Tensor diagonal_numbers(const Tensor& x) {
  if (x.dim() < 2) {
    fail(ErrorKind::value, "expected a matrix or a batch of them, got ", x);
  }
  const Tensor rows = arange(x.size(-2), DType::int64, x.device());
  return arange(x.size(-1), DType::int64, x.device()) - unsqueeze(rows, 1);
}

Tensor tril(const Tensor& x, int64_t last) { return masked_fill(x, diagonal_numbers(x) > last, 0); }
Tensor triu(const Tensor& x, int64_t first) {
  return masked_fill(x, diagonal_numbers(x) < first, 0);
}

// The amounts come in pairs, starting from the last dimension. A negative one crops.
Tensor pad_with(const Tensor& x, IntList amounts, Scalar value) {
  if (amounts.size() % 2 != 0 || amounts.length() / 2 > x.dim()) {
    fail(ErrorKind::value, "expected two amounts for each padded dimension of ", x, ", got ",
         amounts);
  }
  const auto before = [&](int64_t d) { return amounts[2 * (x.dim() - 1 - d)]; };
  const auto after = [&](int64_t d) { return amounts[2 * (x.dim() - 1 - d) + 1]; };
  const int64_t first_padded = x.dim() - amounts.length() / 2;

  Tensor kept = x;
  Dims sizes(x.sizes());
  for (int64_t d = first_padded; d < x.dim(); ++d) {
    if (before(d) < -x.size(d) || after(d) < -x.size(d) - std::min<int64_t>(before(d), 0) ||
        __builtin_add_overflow(sizes[d], before(d), &sizes[d]) ||
        __builtin_add_overflow(sizes[d], after(d), &sizes[d])) {
      fail(ErrorKind::value, "the padding ", amounts, " does not fit dimension ", d, " of ", x);
    }
    kept = slice(kept, d, -std::min<int64_t>(before(d), 0),
                 x.size(d) + std::min<int64_t>(after(d), 0));
  }

  Tensor result = fill_(empty(sizes, x.dtype(), x.device(), suggested_format(x)), value);
  Tensor inside = result;
  for (int64_t d = first_padded; d < x.dim(); ++d) {
    inside = narrow(inside, d, std::max<int64_t>(before(d), 0), kept.size(d));
  }
  copy_(inside, kept);
  return result;
}

}  // namespace

void declare_regions(Declarations& ops) {
  ops.composite(
         "slice_scatter(Tensor self, Tensor src, int dim=0, SymInt? start=None, SymInt? end=None, "
         "SymInt step=1) -> Tensor",
         slice_scatter)
      .with_out("out");
  ops.composite("select_scatter(Tensor self, Tensor src, int dim, SymInt index) -> Tensor",
                select_scatter)
      .with_out("out");
  ops.composite(
         "diagonal_scatter(Tensor self, Tensor src, int offset=0, int dim1=0, int dim2=1) -> "
         "Tensor",
         diagonal_scatter)
      .with_out("out");
  ops.composite(
         "as_strided_scatter(Tensor self, Tensor src, SymInt[] size, SymInt[] stride, SymInt? "
         "storage_offset=None) -> Tensor",
         strided_scatter)
      .with_out("out");
  ops.composite("tril(Tensor self, SymInt diagonal=0) -> Tensor", tril)
      .with_inplace()
      .with_out("out");
  ops.composite("triu(Tensor self, SymInt diagonal=0) -> Tensor", triu)
      .with_inplace()
      .with_out("out");
  ops.composite("constant_pad_nd(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor", pad_with)
      .with_out("out");
}

}  // namespace keyrail::aten
