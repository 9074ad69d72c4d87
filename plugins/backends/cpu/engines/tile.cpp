#include "engines/tile.hpp"

#include "simd/routines.hpp"

namespace keyrail::cpu {
namespace {

// Below this many elements, a loop or a call costs more to start than to run.
constexpr int64_t short_run = 8;

// From this many elements, fetching ahead makes the vector routine quicker than memmove.
constexpr int64_t long_run = 256;

void convert(RowFunction function, void* to, const void* from, int64_t count) {
  function({.out = to, .count = count, .inputs = {from}, .steps = {1}});
}

template <class T>
void move_run(T* to, int64_t to_step, const T* from, int64_t from_step, int64_t count) {
  if (to_step == 1 && from_step == 1 && sizeof(T) == sizeof(float) && count >= long_run) {
    convert(routines().copy, to, from, count);
  } else if (to_step == 1 && from_step == 1 && count >= short_run) {
    std::memmove(to, from, count * sizeof(T));
  } else if (to_step == 1 && from_step == 0 && *from == 0 && count >= short_run) {
    std::memset(to, 0, count * sizeof(T));
  } else if (to_step == 1 && from_step == 0) {
    const T value = *from;
    for (int64_t i = 0; i < count; ++i) {
      to[i] = value;
    }
  } else {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) {
      to[i * to_step] = from[i * from_step];
    }
  }
}

template <class T>
void move_runs(T* to, Steps to_steps, const T* from, Steps from_steps, Extent extent) {
  if (extent.columns < short_run && extent.columns < extent.rows) {
    std::swap(extent.rows, extent.columns);
    std::swap(to_steps.row, to_steps.column);
    std::swap(from_steps.row, from_steps.column);
  }
  for (int64_t row = 0; row < extent.rows; ++row) {
    move_run(to + row * to_steps.row, to_steps.column, from + row * from_steps.row,
             from_steps.column, extent.columns);
  }
}

void move_transposed(uint32_t* to, Steps to_steps, const uint32_t* from, Steps from_steps,
                     Extent extent) {
  const Extent done = routines().transpose(to, to_steps.row, from, from_steps.column, extent);
  move_runs(to + done.columns, to_steps, from + done.columns * from_steps.column, from_steps,
            {done.rows, extent.columns - done.columns});
  move_runs(to + done.rows * to_steps.row, to_steps, from + done.rows, from_steps,
            {extent.rows - done.rows, extent.columns});
}

}  // namespace

void move_tile(void* to, Steps to_steps, const void* from, Steps from_steps, Extent extent,
               size_t element_size) {
  if (element_size == sizeof(uint32_t) && to_steps.column == 1 && from_steps.row == 1 &&
      from_steps.column > 1) {
    return move_transposed(static_cast<uint32_t*>(to), to_steps, static_cast<const uint32_t*>(from),
                           from_steps, extent);
  }
  visit_element_size(element_size, [&]<class T>(T /*zero*/) {
    move_runs(static_cast<T*>(to), to_steps, static_cast<const T*>(from), from_steps, extent);
  });
}

void Stage::bind(DType dtype, Steps steps) {
  dtype_ = dtype;
  steps_ = steps;
  held_ = nullptr;
}

void Stage::gather(const std::byte* tile, Extent extent) {
  held_ = tile;
  held_extent_ = extent;
  const void* flat = tile;
  if (!steps_.is_flat(extent)) {
    std::byte* const gathered = is_half(dtype_) ? halves() : block_;
    move_tile(gathered, {extent.columns, 1}, tile, steps_, extent, size_of(dtype_));
    flat = gathered;
  }
  if (is_half(dtype_)) {
    const Routines& simd = routines();
    convert(dtype_ == DType::float16 ? simd.from_float16 : simd.from_bfloat16, block_, flat,
            extent.count());
  }
}

void Stage::scatter(std::byte* tile, Extent extent) {
  const bool is_flat = steps_.is_flat(extent);
  if (is_half(dtype_)) {
    const Routines& simd = routines();
    convert(dtype_ == DType::float16 ? simd.to_float16 : simd.to_bfloat16,
            is_flat ? tile : halves(), block_, extent.count());
  }
  if (!is_flat) {
    move_tile(tile, steps_, is_half(dtype_) ? halves() : block_, {extent.columns, 1}, extent,
              size_of(dtype_));
  }
}

}  // namespace keyrail::cpu
