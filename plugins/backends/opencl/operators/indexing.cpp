// Reading and writing at indices, in two steps: the indices are checked and turned into offsets,
// and then the offsets are followed.
#include <keyrail/indexing.hpp>

#include "operators/families.hpp"
#include "operators/geometry.hpp"
#include "operators/map.hpp"

namespace keyrail::opencl {
namespace {

// At each position `p` in `sizes`, names the table's element at dot(p, strides) + offsets[p].
struct Lookup {
  Dims sizes;
  Dims strides;
  Tensor offsets;
  /// Two positions can name one element only if they differ in no dimension but these.
  size_t first;
  size_t count;
};

enum class Negative { is_an_error, counts_from_the_end };

Tensor offsets_of(const Queue& queue, IntList sizes, List<IndexSelection::Indexed> dims,
                  Negative negative) {
  Tensor offsets = queue.empty(sizes, DType::int64);
  map(queue, MAP_COPY, DType::int64, offsets, 0);
  for (const IndexSelection::Indexed& dim : dims) {
    const int64_t lowest = negative == Negative::is_an_error ? 0 : -dim.size;
    const Loop loop(sizes, {offsets.strides(), dim.index_strides});
    for (const Walk& walk : walks_of(loop, {0, dim.index.storage_offset()})) {
      queue.launch("add_offsets", DType::int64, walk.count,
                   {walk, offsets, dim.index, lowest, dim.dim, dim.size, dim.stride,
                    queue.fault_record(), queue.op_name()});
    }
  }
  return offsets;
}

Lookup lookup_by(const Queue& queue, const Tensor& table, TensorList indices, Negative negative) {
  const IndexSelection selection(table, indices);
  Dims sizes = Dims::filled(selection.sizes.length(), 1);
  for (size_t d = selection.first; d < selection.first + selection.count; ++d) {
    sizes[d] = selection.sizes[d];
  }
  return {selection.sizes, selection.self_strides,
          offsets_of(queue, sizes, selection.indexed, negative), selection.first, selection.count};
}

// `index` has a number for each position, as in `gather`.
Lookup lookup_along(const Queue& queue, const Tensor& table, int64_t dim, const Tensor& index) {
  dim = wrap_dim(dim, table.dim());
  Dims strides = table.strides();
  strides[dim] = 0;
  const IndexSelection::Indexed indexed{index, index.strides(), dim, table.size(dim),
                                        table.stride(dim)};
  return {index.sizes(), strides,
          offsets_of(queue, index.sizes(), {indexed}, Negative::is_an_error),
          static_cast<size_t>(dim), 1};
}

// Over `sizes`, which are those of the lookup or 1. `values` have a stride for each.
std::vector<Walk> walks_over(IntList sizes, const Lookup& lookup, IntList value_strides,
                             const Loop::Offsets& starts) {
  const Dims offset_strides = broadcast_strides(lookup.offsets, lookup.sizes);
  return walks_of(
      Loop(sizes, {value_strides, lookup.strides, offset_strides}, Loop::Order::logical), starts);
}

enum class Access { read, write, add };

// `values` have the lookup's dimensions, and at least its sizes.
void follow(const Queue& queue, const Lookup& lookup, const Tensor& table, const Tensor& values,
            Access access) {
  const Loop::Offsets starts = {values.storage_offset(), table.storage_offset()};
  if (access != Access::add) {
    for (const Walk& walk : walks_over(lookup.sizes, lookup, values.strides(), starts)) {
      queue.launch("look_up", DType::int64, walk.count,
                   {walk, values, table, lookup.offsets, bits_dtype(table.dtype()),
                    access == Access::write});
    }
    return;
  }

  Dims lane_sizes = lookup.sizes;
  Dims step_sizes = Dims::filled(lookup.sizes.length(), 1);
  for (size_t d = lookup.first; d < lookup.first + lookup.count; ++d) {
    std::swap(lane_sizes[d], step_sizes[d]);
  }
  for (const Walk& lanes : walks_over(lane_sizes, lookup, values.strides(), starts)) {
    for (const Walk& steps : walks_over(step_sizes, lookup, values.strides(), {})) {
      queue.launch("accumulate", table.dtype(), lanes.count,
                   {lanes, steps, values, table, lookup.offsets, table.dtype()});
    }
  }
}

void gather(Queue& queue, const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
            bool /*sparse_grad*/) {
  if (index.numel() > 0) {
    follow(queue, lookup_along(queue, self, dim, index), self, out, Access::read);
  }
}

template <Access access>
void scatter(Queue& queue, const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
             const Tensor& source) {
  copy(queue, out, self);
  if (index.numel() > 0) {
    follow(queue, lookup_along(queue, out, dim, index), out, source, access);
  }
}

void index_select(Queue& queue, const Tensor& out, const Tensor& self, int64_t dim,
                  const Tensor& index) {
  std::vector<Tensor> indices(wrap_dim(dim, self.dim()) + 1);
  indices.back() = index;
  follow(queue, lookup_by(queue, self, indices, Negative::is_an_error), self, out, Access::read);
}

void index(Queue& queue, const Tensor& out, const Tensor& self, TensorList indices) {
  follow(queue, lookup_by(queue, self, indices, Negative::counts_from_the_end), self, out,
         Access::read);
}

void index_put_(Queue& queue, const Tensor& out, const Tensor& /*self*/, TensorList indices,
                const Tensor& values, bool accumulate) {
  const Lookup lookup = lookup_by(queue, out, indices, Negative::counts_from_the_end);
  const Tensor spread = values.restrided(lookup.sizes, broadcast_strides(values, lookup.sizes),
                                         values.storage_offset());
  follow(queue, lookup, out, spread, accumulate ? Access::add : Access::write);
}

}  // namespace

void add_indexing(const Operators& operators) {
  operators.add(
      "aten::gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor",
      gather);
  operators.add("aten::scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> Tensor",
                scatter<Access::write>);
  operators.add("aten::scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor",
                scatter<Access::add>);
  operators.add("aten::index_select(Tensor self, int dim, Tensor index) -> Tensor", index_select);
  operators.add("aten::index.Tensor(Tensor self, Tensor?[] indices) -> Tensor", index);
  operators.add(
      "aten::index_put_(Tensor(a!) self, Tensor?[] indices, Tensor values, bool accumulate=False) "
      "-> Tensor(a!)",
      index_put_);
}

}  // namespace keyrail::opencl
