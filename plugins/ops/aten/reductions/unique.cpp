// Distinct elements and slices. Results are always sorted, unless only neighbours are merged.
#include "declarations.hpp"
#include "rules/geometry.hpp"

namespace keyrail::aten {
namespace {

// The distinct ones, where each of the input's went, and how many went to each.
using Groups = std::tuple<Tensor, Tensor, Tensor>;

enum class Merging { all, neighbours };

struct Wanted {
  bool inverse;
  bool counts;
};

// Sorts are stable, so sorting by each column, from the last to the first, orders the rows.
Tensor order_of_rows(const Tensor& rows, Merging merging) {
  Tensor order = arange(rows.size(0), DType::int64, rows.device());
  for (int64_t column = rows.size(1) - 1; merging == Merging::all && column >= 0; --column) {
    order = index_select(order, 0, argsort(index_select(select(rows, 1, column), 0, order)));
  }
  return order;
}

Groups group_slices(const Tensor& x, int64_t dim, Merging merging, Wanted wanted) {
  const Tensor rows = flatten(unsqueeze(movedim(x, existing_dim(x, dim), 0), -1), 1);
  const int64_t count = rows.size(0);
  const Tensor order = order_of_rows(rows, merging);
  const Tensor ordered = index_select(rows, 0, order);
  const Tensor starts_group = any(ordered != roll(ordered, 1, 0), 1);
  fill_(slice(starts_group, 0, 0, 1), true);
  const Tensor starts = flatten(nonzero(starts_group));

  const Tensor none = new_empty(order, {0});
  return {index_select(x, dim, index_select(order, 0, starts)),
          wanted.inverse ? scatter(order, 0, order, cumsum(starts_group, 0) - 1) : none,
          wanted.counts ? diff(starts, 1, 0, {}, new_full(order, {1}, count)) : none};
}

Groups group_elements(const Tensor& x, Merging merging, Wanted wanted) {
  const auto [values, inverse, counts] = group_slices(flatten(x), 0, merging, wanted);
  return {values, wanted.inverse ? view(inverse, x.sizes()) : inverse, counts};
}

Groups distinct_elements(const Tensor& x, bool /*sorted*/, bool inverse, bool counts) {
  return group_elements(x, Merging::all, {inverse, counts});
}

std::tuple<Tensor, Tensor> distinct_uncounted(const Tensor& x, bool sorted, bool inverse) {
  const Groups groups = _unique2(x, sorted, inverse);
  return {std::get<0>(groups), std::get<1>(groups)};
}

Groups distinct_slices(const Tensor& x, int64_t dim, bool /*sorted*/, bool inverse, bool counts) {
  return group_slices(x, dim, Merging::all, {inverse, counts});
}

Groups runs_of_slices(const Tensor& x, int64_t dim, bool inverse, bool counts) {
  return group_slices(x, dim, Merging::neighbours, {inverse, counts});
}

Groups runs(const Tensor& x, bool inverse, bool counts, std::optional<int64_t> dim) {
  return dim ? runs_of_slices(x, *dim, inverse, counts)
             : group_elements(x, Merging::neighbours, {inverse, counts});
}

}  // namespace

void declare_unique(Declarations& ops) {
  ops.composite(
         "_unique2(Tensor self, bool sorted=True, bool return_inverse=False, bool "
         "return_counts=False) -> (Tensor, Tensor, Tensor)",
         distinct_elements)
      .data_dependent();
  ops.composite(
         "_unique(Tensor self, bool sorted=True, bool return_inverse=False) -> (Tensor, Tensor)",
         distinct_uncounted)
      .data_dependent();
  ops.composite(
         "unique_dim(Tensor self, int dim, bool sorted=True, bool return_inverse=False, bool "
         "return_counts=False) -> (Tensor, Tensor, Tensor)",
         distinct_slices)
      .data_dependent();
  ops.composite(
         "unique_consecutive(Tensor self, bool return_inverse=False, bool return_counts=False, "
         "int? dim=None) -> (Tensor, Tensor, Tensor)",
         runs)
      .data_dependent();
  ops.composite(
         "unique_dim_consecutive(Tensor self, int dim, bool return_inverse=False, bool "
         "return_counts=False) -> (Tensor, Tensor, Tensor)",
         runs_of_slices)
      .data_dependent();
}

}  // namespace keyrail::aten
