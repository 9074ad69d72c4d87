#include "engines/lookup.hpp"

#include "engines/copy.hpp"

namespace keyrail::gpu {
namespace {

enum : size_t { in_other, in_table, in_index };

LookupArgs args_of(const Queue& queue, const Tensor& other, const Tensor& table,
                   const Tensor& index, const IndexRule& rule) {
  return {array_of(other), array_of(table), index.data<int64_t>(), rule, queue.faults(), {}};
}

// An index that is out of range is an error even where it names nothing.
void check_alone(Queue& queue, const Lookup& lookup) {
  if (lookup.rule.kind != IndexKind::offset) {
    const Tensor offsets = queue.empty(lookup.index.sizes(), DType::int64);
    fill(queue, offsets, 0);
    add_offsets(queue, offsets, lookup.index, lookup.index.strides(), lookup.rule);
  }
}

bool allows_vectors(const Loop& loop, const LookupArgs& args, int width) {
  return loop.size(0) % width == 0 && loop.strides(0)[in_index] == 0 &&
         args.rule.stride % width == 0 && runs_in_vectors(loop, in_other, args.other, width) &&
         runs_in_vectors(loop, in_table, args.table, width);
}

}  // namespace

Lookup lookup_along(const Tensor& table, int64_t dim, const Tensor& index) {
  dim = wrap_dim(dim, table.dim());
  Lookup lookup{index.sizes(),
                table.strides(),
                index,
                index.strides(),
                {IndexKind::position, dim, table.size(dim), table.stride(dim)}};
  lookup.table_strides[dim] = 0;
  return lookup;
}

void take(Queue& queue, const Tensor& out, const Tensor& table, const Lookup& lookup) {
  const Loop loop(lookup.sizes, {out.strides(), lookup.table_strides, lookup.index_strides});
  if (loop.numel() == 0) {
    return check_alone(queue, lookup);
  }
  const Variants<LookupArgs> kernels = take_kernels(table.element_size());
  LookupArgs args = args_of(queue, out, table, lookup.index, lookup.rule);
  const bool by_vectors = allows_vectors(loop, args, kernels.width);
  args.walk = queue.walk(loop, by_vectors ? kernels.width : 1);
  queue.launch_for_each(by_vectors ? kernels.vectors : kernels.singles, args, args.walk.count);
}

void put(Queue& queue, const Tensor& table, const Lookup& lookup, const Tensor& values,
         IntList value_strides, Put how) {
  const Loop loop(lookup.sizes, {value_strides, lookup.table_strides, lookup.index_strides},
                  Loop::Order::logical);
  if (loop.numel() == 0) {
    return check_alone(queue, lookup);
  }
  LookupArgs args = args_of(queue, values, table, lookup.index, lookup.rule);
  args.walk = queue.walk(loop);
  queue.launch_for_each(how == Put::add ? put_adding_kernel() : put_kernel(table.element_size()),
                        args, args.walk.count);
}

void add_offsets(Queue& queue, const Tensor& offsets, const Tensor& index, IntList index_strides,
                 const IndexRule& rule) {
  LookupArgs args = args_of(queue, offsets, {}, index, rule);
  args.walk = queue.walk(
      Loop(offsets.sizes(), {offsets.strides(), Dims::filled(offsets.dim(), 0), index_strides}));
  queue.launch_for_each(offsets_kernel(), args, args.walk.count);
}

}  // namespace keyrail::gpu
