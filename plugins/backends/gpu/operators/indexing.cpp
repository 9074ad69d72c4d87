// Reading and writing at indices.
#include <keyrail/indexing.hpp>

#include <numeric>

#include "engines/copy.hpp"
#include "engines/lookup.hpp"
#include "operators/families.hpp"

namespace keyrail::gpu {
namespace {

void gather(Queue& queue, const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
            bool /*sparse_grad*/) {
  if (index.numel() > 0) {
    take(queue, out, self, lookup_along(self, dim, index));
  }
}

template <Put how>
void scatter(Queue& queue, const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
             const Tensor& source) {
  copy_into(queue, out, self);
  if (index.numel() > 0) {
    put(queue, out, lookup_along(out, dim, index), source, source.strides(), how);
  }
}

// The dimensions of `index` take the place of `dim`.
void index_select(Queue& queue, const Tensor& out, const Tensor& table, int64_t dim,
                  const Tensor& index) {
  dim = wrap_dim(dim, table.dim());
  Lookup lookup{out.sizes(),
                table.strides(),
                index,
                Dims::filled(table.dim() - 1, 0),
                {IndexKind::position, dim, table.size(dim), table.stride(dim)}};
  lookup.table_strides.erase(dim);
  for (int64_t d = 0; d < index.dim(); ++d) {
    lookup.table_strides.insert(dim + d, 0);
    lookup.index_strides.insert(dim + d, index.stride(d));
  }
  take(queue, out, table, lookup);
}

void embedding(Queue& queue, const Tensor& out, const Tensor& weight, const Tensor& indices,
               int64_t /*padding_idx*/, bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  index_select(queue, out, weight, 0, indices);
}

IndexRule rule_of(const IndexSelection::Indexed& item) {
  return {IndexKind::signed_position, item.dim, item.size, item.stride};
}

// Several index tensors are first summed into one of offsets.
Lookup lookup_of(Queue& queue, const IndexSelection& selection) {
  if (const IndexSelection::Indexed& only = selection.indexed.front();
      selection.indexed.size() == 1) {
    return {selection.sizes, selection.self_strides, only.index, only.index_strides, rule_of(only)};
  }
  Dims sizes = Dims::filled(selection.sizes.length(), 1);
  for (size_t d = selection.first; d < selection.first + selection.count; ++d) {
    sizes[d] = selection.sizes[d];
  }
  const Tensor offsets = queue.empty(sizes, DType::int64);
  fill(queue, offsets, 0);
  // The stride of offsets is what they are all multiples of.
  IndexRule rule{IndexKind::offset, 0, 0, 0};
  for (const IndexSelection::Indexed& item : selection.indexed) {
    add_offsets(queue, offsets, item.index, item.index_strides, rule_of(item));
    rule.stride = std::gcd(rule.stride, item.stride);
  }
  return {selection.sizes, selection.self_strides, offsets,
          broadcast_strides(offsets, selection.sizes), rule};
}

void index(Queue& queue, const Tensor& out, const Tensor& self, TensorList indices) {
  take(queue, out, self, lookup_of(queue, IndexSelection(self, indices)));
}

void index_put(Queue& queue, const Tensor& out, const Tensor& /*self*/, TensorList indices,
               const Tensor& values, bool accumulate) {
  const IndexSelection selection(out, indices);
  put(queue, out, lookup_of(queue, selection), values, broadcast_strides(values, selection.sizes),
      accumulate ? Put::add : Put::replace);
}

}  // namespace

void add_indexing_kernels(const Kernels& kernels) {
  kernels.add(
      "aten::gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor",
      gather);
  kernels.add("aten::scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> Tensor",
              scatter<Put::replace>);
  kernels.add("aten::scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor",
              scatter<Put::add>);
  kernels.add("aten::index_select(Tensor self, int dim, Tensor index) -> Tensor", index_select);
  kernels.add(
      "aten::embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool "
      "scale_grad_by_freq=False, bool sparse=False) -> Tensor",
      embedding);
  kernels.add("aten::index.Tensor(Tensor self, Tensor?[] indices) -> Tensor", index);
  kernels.add(
      "aten::index_put_(Tensor(a!) self, Tensor?[] indices, Tensor values, bool accumulate=False) "
      "-> Tensor(a!)",
      index_put);
}

}  // namespace keyrail::gpu
