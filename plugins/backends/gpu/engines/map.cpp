#include "engines/map.hpp"

namespace keyrail::gpu {
namespace {

// Below this, a second launch for the last few elements costs more than vectors save.
constexpr int64_t min_count_for_remainder = int64_t{1} << 20;

void skip(Array& array, int64_t elements) {
  if (array.data != nullptr) {
    array.data = static_cast<std::byte*>(array.data) + elements * kr_dtype_size(array.dtype);
  }
}

// The first `count` positions of a loop of one dimension.
Loop shortened(const Loop& loop, int64_t count) {
  const Loop::Offsets steps = loop.strides(0);
  return Loop({count}, {{steps[0]}, {steps[1]}, {steps[2]}, {steps[3]}});
}

// A warp that takes a few vectors from each of several rows uses all of each cache sector that it
// reads, both from an input that is packed along the rows and from one that is packed across them.
constexpr int64_t tile_vectors = 4;
constexpr int64_t tile_rows = 64;

// The dimension along which an input is packed in place of dimension 0, if tiles fit it; else 0.
size_t dimension_to_tile(const Loop& loop, int width) {
  if (loop.size(0) % (tile_vectors * width) != 0 || loop.rank() + 2 > Walk::max_inline_rank) {
    return 0;
  }
  for (size_t d = 1; d < loop.rank(); ++d) {
    for (size_t i = 1; i < Loop::max_operands; ++i) {
      if (loop.strides(0)[i] > 1 && loop.strides(d)[i] == 1 && loop.size(d) % tile_rows == 0) {
        return d;
      }
    }
  }
  return 0;
}

Loop in_tiles(const Loop& loop, size_t across, int width) {
  Dims sizes;
  std::array<Dims, Loop::max_operands> strides;
  const auto wrap_in = [&](size_t d, int64_t size, int64_t step) {
    sizes.insert(0, size);
    for (size_t i = 0; i < strides.size(); ++i) {
      strides[i].insert(0, loop.strides(d)[i] * step);
    }
  };
  const int64_t tile_columns = tile_vectors * width;
  wrap_in(0, tile_columns, 1);
  wrap_in(across, tile_rows, 1);
  for (size_t d = 0; d < loop.rank(); ++d) {
    const int64_t step = d == 0 ? tile_columns : d == across ? tile_rows : 1;
    wrap_in(d, loop.size(d) / step, step);
  }
  return Loop(sizes, {strides[0], strides[1], strides[2], strides[3]}, Loop::Order::logical);
}

}  // namespace

Map& Map::elements(const Array& array, IntList sizes, IntList strides) {
  args_.inputs[count_].array = array;
  strides_[count_++] = broadcast_strides(sizes, strides, sizes_);
  return *this;
}

Map& Map::number(Constant constant) {
  args_.inputs[count_].number = constant;
  return elements({}, {}, {});
}

Map& Map::operand(const Operand& operand, DType dtype) {
  if (!operand.is_tensor()) {
    return number(constant_of(operand.number(), dtype));
  }
  const Tensor& tensor = operand.tensor();
  return elements(array_of(tensor), tensor.sizes(), tensor.strides());
}

Map& Map::function(Function function, Constant first, Constant second) {
  args_.function = function;
  args_.parameters[0] = first;
  args_.parameters[1] = second;
  return *this;
}

void Map::run(Queue& queue, const Variants<MapArgs>& kernels) {
  const std::array<IntList, 4> strides = {out_strides_, strides_[0], strides_[1], strides_[2]};
  const Loop loop(sizes_, std::span(strides).first(count_ + 1));
  args_.faults = queue.faults();

  if (kernels.vectors && runs_in_vectors(loop, 0, args_.out, kernels.width)) {
    for (size_t i = 0; i < count_; ++i) {
      MapInput& input = args_.inputs[i];
      input.step = loop.strides(0)[i + 1];
      input.is_packed = runs_in_vectors(loop, i + 1, input.array, kernels.width);
    }
    if (const size_t across = dimension_to_tile(loop, kernels.width); across != 0) {
      return launch(queue, kernels.vectors, in_tiles(loop, across, kernels.width), kernels.width);
    }
    if (loop.size(0) % kernels.width == 0) {
      return launch(queue, kernels.vectors, loop, kernels.width);
    }
    if (loop.rank() == 1 && loop.numel() >= min_count_for_remainder) {
      return run_with_remainder(queue, kernels, loop);
    }
  }
  launch(queue, kernels.singles, loop, 1);
}

void Map::launch(Queue& queue, Kernel<MapArgs> kernel, const Loop& loop, int width) {
  args_.walk = queue.walk(loop, width);
  queue.launch(kernel, args_, pieces(args_.walk.count, block_threads * MapArgs::steps));
}

void Map::run_with_remainder(Queue& queue, const Variants<MapArgs>& kernels, const Loop& loop) {
  const int64_t remainder = loop.numel() % kernels.width;
  const int64_t bulk = loop.numel() - remainder;
  launch(queue, kernels.vectors, shortened(loop, bulk), kernels.width);
  skip(args_.out, bulk);
  for (size_t i = 0; i < count_; ++i) {
    skip(args_.inputs[i].array, bulk * loop.strides(0)[i + 1]);
  }
  launch(queue, kernels.singles, shortened(loop, remainder), 1);
}

Array as_bits(Array array) {
  constexpr std::array<kr_dtype, 4> by_size = {KR_UINT8, KR_INT16, KR_INT32, KR_INT64};
  array.dtype = by_size[std::countr_zero(kr_dtype_size(array.dtype))];
  return array;
}

Constant bits_of(Scalar number, DType dtype) {
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    const T element = number.to<T>();
    Constant constant{};
    std::memcpy(&constant.integer, &element, sizeof(T));
    return constant;
  });
}

Operand rounded(const Operand& operand, DType dtype) {
  if (operand.is_tensor() || !is_half(dtype)) {
    return operand;
  }
  const Scalar number = operand.number();
  return dtype == DType::float16 ? float{number.to<Float16>()} : float{number.to<BFloat16>()};
}

}  // namespace keyrail::gpu
