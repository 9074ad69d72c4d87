#include "engines/lookup.hpp"

#include <keyrail/loop.hpp>

#include "engines/elements.hpp"
#include "engines/tile.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// The loop's operands. The other one is the result of `take`, or the values of `put`.
enum : size_t { other, in_table, in_index };

// One stretch of the loop's innermost dimension.
struct Run {
  std::byte* other;
  std::byte* table;
  const int64_t* index;
  Loop::Offsets steps;
  int64_t scale;
  int64_t count;
};

using RunFunction = void (*)(const Run& run);

template <class T, class Body>
void for_each_pair(const Run run, const Body& body) {
  T* const others = reinterpret_cast<T*>(run.other);
  T* const table = reinterpret_cast<T*>(run.table);
  for (int64_t i = 0; i < run.count; ++i) {
    const int64_t named = i * run.steps[in_table] + run.scale * run.index[i * run.steps[in_index]];
    body(others[i * run.steps[other]], table[named]);
  }
}

template <class T>
void take_run(const Run& run) {
  if (run.steps[in_index] == 0 && run.steps[in_table] == 1 && run.steps[other] == 1) {
    std::memcpy(run.other, run.table + run.scale * *run.index * sizeof(T), run.count * sizeof(T));
  } else {
    for_each_pair<T>(run, [](T& out, T named) { out = named; });
  }
}

template <class T>
void replace_run(const Run& run) {
  for_each_pair<T>(run, [](T value, T& named) { named = value; });
}

template <class Join>
RunFunction joining_run(DType dtype, Join /*join*/) {
  return visit_dtype(dtype, []<class T>(std::type_identity<T>) -> RunFunction {
    using Computed = std::conditional_t<std::is_class_v<T>, float, T>;
    return [](const Run& run) {
      for_each_pair<Stored<T>>(run, [](Stored<T> value, Stored<T>& named) {
        named = static_cast<T>(Join{}(static_cast<Computed>(named), static_cast<Computed>(value)));
      });
    };
  });
}

RunFunction putting_run(DType dtype, Put how) {
  switch (how) {
    case Put::add:
      return joining_run(dtype, plus);
    case Put::multiply:
      return joining_run(dtype, times);
    case Put::greater:
      return joining_run(dtype, greater_of);
    case Put::lesser:
      return joining_run(dtype, lesser_of);
    default:
      RunFunction function = nullptr;
      visit_element_size(size_of(dtype), [&]<class T>(T /*zero*/) { function = replace_run<T>; });
      return function;
  }
}

void walk(const Loop& loop, int64_t begin, int64_t end, const Tensor& others, const Tensor& table,
          const Lookup& lookup, RunFunction function) {
  const auto size = static_cast<int64_t>(table.element_size());
  const int64_t* const index = lookup.index.data<int64_t>();
  loop.for_each_run(begin, end, [&](const Loop::Offsets& at, int64_t count) {
    function({others.bytes() + at[other] * size, table.bytes() + at[in_table] * size,
              index + at[in_index], loop.strides(0), lookup.scale, count});
  });
}

}  // namespace

void check_indices(const Tensor& index, const Tensor& table, int64_t dim) {
  const Loop loop(index.sizes(), {index.strides()});
  const int64_t* const values = index.data<int64_t>();
  const int64_t size = table.size(dim);
  const int64_t step = loop.strides(0)[0];
  loop.for_each_run(0, loop.numel(), [&](const Loop::Offsets& at, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t value = values[at[0] + i * step];
      if (value < 0 || value >= size) [[unlikely]] {
        fail(ErrorKind::index, "index ", value, " is out of range for dimension ", dim, " of size ",
             size);
      }
    }
  });
}

void take(const Call& call, const Tensor& out, const Tensor& table, const Lookup& lookup) {
  const Loop loop(lookup.sizes, {out.strides(), lookup.table_strides, lookup.index_strides});
  RunFunction function = nullptr;
  visit_element_size(table.element_size(), [&]<class T>(T /*zero*/) { function = take_run<T>; });
  const int64_t cost = loop.strides(0)[in_index] == 0 ? 1 : 8;
  parallel_for(call, loop.numel(), grain_for(cost), [&](int64_t begin, int64_t end) {
    walk(loop, begin, end, out, table, lookup, function);
  });
}

void put(const Tensor& table, const Lookup& lookup, const Tensor& values, IntList value_strides,
         Put how) {
  const Loop loop(lookup.sizes, {value_strides, lookup.table_strides, lookup.index_strides},
                  Loop::Order::logical);
  walk(loop, 0, loop.numel(), values, table, lookup, putting_run(table.dtype(), how));
}

Lookup lookup_along(const Tensor& table, int64_t dim, const Tensor& index) {
  Lookup lookup{index.sizes(), table.strides(), index, index.strides(), table.stride(dim)};
  lookup.table_strides[wrap_dim(dim, table.dim())] = 0;
  return lookup;
}

}  // namespace keyrail::cpu
