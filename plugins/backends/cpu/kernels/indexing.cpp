// Reading and writing at indices. Every index is checked before anything is written.
#include <keyrail/indexing.hpp>
#include <keyrail/loop.hpp>

#include "copy.hpp"
#include "engines/lookup.hpp"
#include "families.hpp"

namespace keyrail::cpu {
namespace {

void gather(Call& call, const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
            bool /*sparse_grad*/) {
  if (index.numel() > 0) {
    check_indices(index, self, wrap_dim(dim, self.dim()));
    take(call, out, self, lookup_along(self, dim, index));
  }
}

void put_along(Call& call, const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
               const Tensor& source, Put how) {
  if (index.numel() == 0) {
    return copy_into(call, out, self);
  }
  check_indices(index, self, wrap_dim(dim, self.dim()));
  copy_into(call, out, self);
  put(out, lookup_along(out, dim, index), source, source.strides(), how);
}

template <Put how>
void scatter(Call& call, const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
             const Tensor& source) {
  put_along(call, out, self, dim, index, source, how);
}

void scatter_reduce(Call& call, const Tensor& out, const Tensor& self, int64_t dim,
                    const Tensor& index, const Tensor& source, std::string_view reduce,
                    bool /*include_self*/) {
  const Put extreme = reduce == "amax" ? Put::greater : Put::lesser;
  put_along(call, out, self, dim, index, source, reduce == "prod" ? Put::multiply : extreme);
}

// The dimensions of `index` take the place of `dim`.
void select_slices(const Call& call, const Tensor& out, const Tensor& table, int64_t dim,
                   const Tensor& index) {
  check_indices(index, table, dim);
  Lookup lookup{out.sizes(), table.strides(), index, Dims::filled(table.dim() - 1, 0),
                table.stride(dim)};
  lookup.table_strides.erase(dim);
  for (int64_t d = 0; d < index.dim(); ++d) {
    lookup.table_strides.insert(dim + d, 0);
    lookup.index_strides.insert(dim + d, index.stride(d));
  }
  take(call, out, table, lookup);
}

void index_select(Call& call, const Tensor& out, const Tensor& self, int64_t dim,
                  const Tensor& index) {
  select_slices(call, out, self, wrap_dim(dim, self.dim()), index);
}

void embedding(Call& call, const Tensor& out, const Tensor& weight, const Tensor& indices,
               int64_t /*padding_idx*/, bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  select_slices(call, out, weight, 0, indices);
}

// Sums the index tensors into one of offsets.
Lookup lookup_of(const Call& call, const IndexSelection& selection) {
  Dims sizes = Dims::filled(selection.sizes.length(), 1);
  for (size_t d = selection.first; d < selection.first + selection.count; ++d) {
    sizes[d] = selection.sizes[d];
  }
  const Tensor offsets = Tensor::empty(sizes, DType::int64, call.device());
  fill(call, offsets, 0);

  int64_t* const sums = offsets.data<int64_t>();
  for (const IndexSelection::Indexed& item : selection.indexed) {
    const int64_t* const values = item.index.data<int64_t>();
    const Loop loop(sizes, {offsets.strides(), item.index_strides});
    const Loop::Offsets steps = loop.strides(0);
    loop.for_each_run(0, loop.numel(), [&](const Loop::Offsets& at, int64_t count) {
      for (int64_t i = 0; i < count; ++i) {
        sums[at[0] + i * steps[0]] += item.offset(values[at[1] + i * steps[1]]);
      }
    });
  }
  return {selection.sizes, selection.self_strides, offsets,
          broadcast_strides(offsets, selection.sizes), 1};
}

void index(Call& call, const Tensor& out, const Tensor& self, TensorList indices) {
  const IndexSelection selection(self, indices);
  take(call, out, self, lookup_of(call, selection));
}

void index_put(Call& call, const Tensor& out, const Tensor& /*self*/, TensorList indices,
               const Tensor& values, bool accumulate) {
  const IndexSelection selection(out, indices);
  put(out, lookup_of(call, selection), values, broadcast_strides(values, selection.sizes),
      accumulate ? Put::add : Put::replace);
}

Tensor nonzero(Call& call, const Tensor& self) {
  const Tensor flags = as_contiguous(call, self, DType::boolean);
  const std::span truths(reinterpret_cast<const uint8_t*>(flags.bytes()), flags.numel());
  int64_t count = 0;
  for (const uint8_t truth : truths) {
    count += truth != 0 ? 1 : 0;
  }

  Tensor out = Tensor::empty({count, self.dim()}, DType::int64, call.device());
  int64_t* next = out.data<int64_t>();
  const IntList sizes = self.sizes();
  Dims position = Dims::filled(self.dim(), 0);
  for (const uint8_t truth : truths) {
    if (truth != 0) {
      next = std::copy(position.begin(), position.end(), next);
    }
    for (size_t d = position.size(); d-- > 0 && ++position[d] == sizes[d];) {
      position[d] = 0;
    }
  }
  return out;
}

}  // namespace

void add_indexing_kernels(const Kernels& kernels) {
  kernels.add(
      "aten::gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor",
      gather, real_time());
  kernels.add("aten::scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> Tensor",
              scatter<Put::replace>, real_time());
  kernels.add("aten::scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor",
              scatter<Put::add>, real_time());
  kernels.add(
      "aten::scatter_reduce.two(Tensor self, int dim, Tensor index, Tensor src, str reduce, *, "
      "bool include_self=True) -> Tensor",
      scatter_reduce, real_time());
  kernels.add("aten::index_select(Tensor self, int dim, Tensor index) -> Tensor", index_select,
              real_time());
  kernels.add(
      "aten::embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool "
      "scale_grad_by_freq=False, bool sparse=False) -> Tensor",
      embedding, real_time());
  kernels.add("aten::index.Tensor(Tensor self, Tensor?[] indices) -> Tensor", index);
  kernels.add(
      "aten::index_put_(Tensor(a!) self, Tensor?[] indices, Tensor values, bool accumulate=False) "
      "-> Tensor(a!)",
      index_put);
  kernels.add("aten::nonzero(Tensor self) -> Tensor", nonzero);
}

}  // namespace keyrail::cpu
