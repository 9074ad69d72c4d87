// Reductions, running sums and sorts. Each packs its input into rows, and takes as many passes over
// them as their length needs. No work-item waits for another, so the order of a sum is fixed.
#include <algorithm>

#include "operators/families.hpp"
#include "operators/geometry.hpp"
#include "operators/map.hpp"

namespace keyrail::opencl {
namespace {

// Packed matrices. `places`, where they are wanted, are the columns that the values came from.
struct Rows {
  Tensor values;
  Tensor places = {};

  int64_t count() const { return values.size(0); }
  int64_t length() const { return values.size(1); }
};

// Each row runs over `dims`, or over all of them if there are none.
Rows rows_of(const Queue& queue, const Tensor& x, IntList dims) {
  Tensor view = x;
  int64_t count = 1;
  int64_t length = 1;
  int64_t kept = 0;
  for (int64_t d = 0; d < x.dim(); ++d) {
    if (dims.empty() || std::ranges::count(dims, d) + std::ranges::count(dims, d - x.dim()) > 0) {
      view = moved_last(view, kept);
      length *= x.size(d);
    } else {
      count *= x.size(d);
      ++kept;
    }
  }
  return {Tensor::over(packed(queue, view, x.dtype()).storage(), x.dtype(), {count, length})};
}

// Copies a packed matrix to a tensor of as many elements.
void unpack(const Queue& queue, const Tensor& out, const Tensor& matrix) {
  copy(queue, out, Tensor::over(matrix.storage(), matrix.dtype(), out.sizes()));
}

Rows empty_rows(const Queue& queue, const Rows& like, int64_t length, bool with_places) {
  return {queue.empty({like.count(), length}, number_dtype(like.values.dtype())),
          with_places ? queue.empty({like.count(), length}, DType::int64) : Tensor()};
}

// ---- Reductions ----

Rows fold_stretches(const Queue& queue, const Rows& in, Fold how, bool with_places) {
  const int64_t stretches = std::max<int64_t>(pieces(in.length(), STRETCH), 1);
  Rows out = empty_rows(queue, in, stretches, with_places);
  queue.launch("fold", in.values.dtype(), out.values.numel(),
               {how, out.values, out.places, stretches, in.values, in.values.dtype(), in.places,
                in.length()});
  return out;
}

Rows fold(const Queue& queue, const Tensor& x, IntList dims, Fold how, bool with_places = false) {
  Rows rows = rows_of(queue, x, dims);
  do {
    rows = fold_stretches(queue, rows, how, with_places);
  } while (rows.length() > 1);
  return rows;
}

void sum(Queue& queue, const Tensor& out, const Tensor& x, std::optional<IntList> dims,
         bool /*keepdim*/, std::optional<DType> /*dtype*/) {
  unpack(queue, out, fold(queue, x, dims.value_or(IntList()), FOLD_SUM).values);
}

void prod(Queue& queue, const Tensor& out, const Tensor& x, int64_t dim, bool /*keepdim*/,
          std::optional<DType> /*dtype*/) {
  unpack(queue, out, fold(queue, x, {dim}, FOLD_PRODUCT).values);
}

template <Fold how>
void extreme(Queue& queue, const Tensor& out, const Tensor& x, IntList dims, bool /*keepdim*/) {
  unpack(queue, out, fold(queue, x, dims, how).values);
}

template <Fold how>
void place_of_extreme(Queue& queue, const Tensor& out, const Tensor& x, std::optional<int64_t> dim,
                      bool /*keepdim*/) {
  unpack(queue, out, fold(queue, x, dim ? Dims{*dim} : Dims(), how, true).places);
}

// ---- Running sums ----

Tensor scan(const Queue& queue, const Rows& in) {
  const int64_t stretches = pieces(in.length(), STRETCH);
  const Tensor totals =
      stretches > 1 ? scan(queue, fold_stretches(queue, in, FOLD_SUM, false)) : Tensor();
  Tensor out = empty_rows(queue, in, in.length(), false).values;
  queue.launch("scan", in.values.dtype(), in.count() * stretches,
               {out, totals, stretches, in.values, in.values.dtype(), in.length()});
  return out;
}

void cumsum(Queue& queue, const Tensor& out, const Tensor& x, int64_t dim,
            std::optional<DType> /*dtype*/) {
  unpack(queue, moved_last(out, dim), scan(queue, rows_of(queue, x, {dim})));
}

// The size of its result depends on the data, so this alone waits for the device.
Tensor nonzero(Queue& queue, const Tensor& x) {
  if (x.numel() == 0) {
    return queue.empty({0, x.dim()}, DType::int64);
  }
  const Tensor counts = scan(queue, rows_of(queue, packed(queue, x, DType::boolean), {}));
  const Tensor total = Tensor::empty({}, DType::int64);
  total.storage().copy_from(counts.storage(), total.nbytes(), counts.nbytes() - total.nbytes());
  queue.device().synchronize();

  Tensor out = queue.empty({*total.data<int64_t>(), x.dim()}, DType::int64);
  for (int64_t d = 0; d < x.dim(); ++d) {
    queue.launch("coordinates", DType::int64, x.numel(),
                 {out, counts, x.dim(), d, x.size(d), product(x.sizes().subspan(d + 1))});
  }
  return out;
}

// ---- Sorting ----

void sort(Queue& queue, const Tensor& values, const Tensor& places, const Tensor& x,
          std::optional<bool> /*stable*/, int64_t dim, bool descending) {
  Rows rows = rows_of(queue, x, {dim});
  for (int64_t run = 1; run == 1 || run < rows.length(); run *= 2) {
    const Rows in = std::exchange(rows, empty_rows(queue, rows, rows.length(), true));
    queue.launch("merge", x.dtype(), x.numel(),
                 {rows.values, rows.places, in.values, in.values.dtype(), in.places, in.length(),
                  run, descending});
  }
  unpack(queue, moved_last(values, dim), rows.values);
  unpack(queue, moved_last(places, dim), rows.places);
}

}  // namespace

void add_reductions(const Operators& operators) {
  operators.add(
      "aten::sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, "
      "ScalarType? dtype=None) -> Tensor",
      sum);
  operators.add(
      "aten::prod.dim_int(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) "
      "-> Tensor",
      prod);
  operators.add("aten::amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor",
                extreme<FOLD_MAX>);
  operators.add("aten::amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor",
                extreme<FOLD_MIN>);
  operators.add("aten::argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor",
                place_of_extreme<FOLD_MAX>);
  operators.add("aten::argmin(Tensor self, int? dim=None, bool keepdim=False) -> Tensor",
                place_of_extreme<FOLD_MIN>);
  operators.add("aten::cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor", cumsum);
  operators.add("aten::nonzero(Tensor self) -> Tensor", nonzero);
  operators.add(
      "aten::sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False) "
      "-> (Tensor values, Tensor indices)",
      sort);
}

}  // namespace keyrail::opencl
