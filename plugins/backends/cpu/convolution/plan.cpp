#include "convolution/plan.hpp"

#include "dense/scratch.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// The floats that stay in the nearest cache, and in the second beside a panel.
constexpr int64_t near_floats = 4 << 10;
constexpr int64_t cached_floats = 48 << 10;
// Multiplications of vectors that take as long as one of the steps that grain_for counts.
constexpr int64_t multiplications_per_step = 2;
// With fewer multiplications than this, a layer may be part of a loop that must not allocate.
constexpr double large_layer = 1 << 22;

int64_t winograd_tiles(const Layer& layer) {
  const ImageDims& sizes = layer.out.sizes;
  return sizes.image * divide_up(sizes.y, WinogradBlock::side) *
         divide_up(sizes.x, WinogradBlock::side);
}

// A block's tiles share the cost of transforming the filters, but must stay in the cache.
int64_t tiles_per_block(const Layer& layer) {
  const int64_t most = layer.input.sizes.channel <= 64 ? 24 : 54;
  const int64_t tiles = winograd_tiles(layer);
  return divide_up(tiles, divide_up(tiles, most));
}

// Every panel passes over a block's input, and every block over all the weights. Blocks are small
// where that costs little, and must fill a few tiles in any case.
int64_t pixels_per_block(const Layer& layer, const Panels& panels) {
  const int64_t floats_per_pixel = layer.input.sizes.channel *
                                   std::min(layer.down.stride, layer.down.kernel) *
                                   std::min(layer.across.stride, layer.across.kernel);
  const bool are_weights_cached = panels.packed_size() <= cached_floats;
  const int64_t room = are_weights_cached ? near_floats : cached_floats;
  const int64_t least = are_weights_cached ? 54 : 96;
  const int64_t most = std::clamp(room / floats_per_pixel, least, PixelBlock::capacity);
  const int64_t pixels = layer.out.pixels();
  return divide_up(divide_up(pixels, divide_up(pixels, most)), tile_pixels) * tile_pixels;
}

// Calls `visit(block, first_panel, end_panel)` for a range of pieces, numbered block by block.
template <class Visit>
void for_each_block(int64_t begin, int64_t end, int64_t panels, const Visit& visit) {
  for (int64_t block = begin / panels; block * panels < end; ++block) {
    visit(block, std::max<int64_t>(begin - block * panels, 0),
          std::min(end - block * panels, panels));
  }
}

}  // namespace

Algorithm quickest_algorithm(const Layer& layer) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.padding <= 2;
  };
  if (!is_plain(layer.down) || !is_plain(layer.across) || layer.groups != 1) {
    return Algorithm::direct;
  }
  // Times are for a pair of channels, counted in multiplications. Transforming a tile in or out
  // takes about 300 for each channel, and a filter about 100 for each block.
  const auto tiles = static_cast<double>(winograd_tiles(layer));
  const double transforms = 300.0 / layer.input.sizes.channel + 300.0 / layer.out.sizes.channel;
  const double winograd = std::max(tiles, 4.0) * WinogradBlock::points + tiles * transforms +
                          100 * tiles / tiles_per_block(layer);
  const double direct = 9.0 * layer.out.pixels();
  const double pairs = static_cast<double>(layer.input.sizes.channel) * layer.out.sizes.channel;
  return winograd < 0.7 * direct && direct * pairs >= large_layer ? Algorithm::winograd
                                                                  : Algorithm::direct;
}

bool wants_channels_last(const Layer& layer, Algorithm algorithm) {
  if (layer.input.has_adjacent_channels()) {
    return false;
  }
  // Planes that lie far apart evict one another from the cache, unless they are few.
  const bool is_scattered =
      layer.inputs_per_group() > 4 &&
      layer.inputs_per_group() * layer.input.strides.channel > 4 * near_floats;
  return is_scattered || layer.is_depthwise() || algorithm == Algorithm::winograd;
}

ConvolutionPlan::ConvolutionPlan(const Layer& layer, Algorithm algorithm)
    : routines_(convolution_routines()),
      layer_(layer),
      algorithm_(algorithm),
      panels_(layer, routines_.lanes, routines_.panel_width) {
  int64_t multiplications = 0;
  if (algorithm == Algorithm::winograd) {
    block_size_ = tiles_per_block(layer);
    blocks_ = divide_up(winograd_tiles(layer), block_size_);
    multiplications = block_size_ * WinogradBlock::points * layer.input.sizes.channel;
  } else {
    regions_ = regions_of(layer);
    block_size_ = pixels_per_block(layer, panels_);
    blocks_ = divide_up(layer.out.pixels(), block_size_);
    // Finishing a pixel takes about as long as this many.
    constexpr int64_t finishing = 8;
    multiplications = block_size_ * (layer.depth() + finishing);
  }
  const int64_t vectors = panels_[0].width / routines_.lanes;
  grain_ = grain_for(multiplications * vectors / multiplications_per_step);
}

void ConvolutionPlan::pack(const Call& call, float* packed, const float* weight) const {
  const int64_t grain = grain_for(layer_.depth() * routines_.panel_width);
  parallel_for(call, panels_.count(), grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      routines_.pack_panel(packed, weight, layer_, panels_[i]);
    }
  });
}

void ConvolutionPlan::run(const Call& call, const LayerData& data) const {
  if (algorithm_ == Algorithm::winograd) {
    run_winograd(call, data);
  } else {
    run_direct(call, data);
  }
}

void ConvolutionPlan::run_direct(const Call& call, const LayerData& data) const {
  const auto convolve = layer_.is_depthwise() ? routines_.convolve_depthwise : routines_.convolve;
  const auto convolve_pieces = [&](int64_t begin, int64_t end) {
    for_each_block(begin, end, panels_.count(), [&](int64_t index, int64_t first, int64_t last) {
      const PixelBlock block(layer_, regions_, index * block_size_,
                             std::min((index + 1) * block_size_, layer_.out.pixels()));
      for (int64_t i = first; i < last; ++i) {
        convolve(layer_, data, block, panels_[i]);
      }
    });
  };
  parallel_for(call, blocks_ * panels_.count(), grain_, convolve_pieces, many_pieces);
}

// Threads that share a block each transform its input, which is quicker than waiting for it.
void ConvolutionPlan::run_winograd(const Call& call, const LayerData& data) const {
  const int64_t tiles = winograd_tiles(layer_);
  const int64_t slices = divide_up(layer_.input.sizes.channel, WinogradBlock::slice);
  parallel_for(call, blocks_ * panels_.count(), grain_, [&](int64_t begin, int64_t end) {
    WinogradBlock block{.first_tile = 0, .tiles = block_size_};
    const int64_t width = routines_.panel_width;
    const Scratch<float> inputs(slices * WinogradBlock::points * block.input_point_stride());
    const Scratch<float> sums(WinogradBlock::points * block.sum_point_stride(width));
    const Scratch<float> filters(WinogradBlock::live_points *
                                 WinogradBlock::filter_point_stride(width));
    for_each_block(begin, end, panels_.count(), [&](int64_t index, int64_t first, int64_t last) {
      block = {.first_tile = index * block_size_,
               .tiles = std::min(block_size_, tiles - index * block_size_),
               .inputs = inputs.data(),
               .sums = sums.data(),
               .filters = filters.data()};
      routines_.transform_inputs(layer_, data.input, block);
      for (int64_t i = first; i < last; ++i) {
        routines_.convolve_transformed(layer_, data, block, panels_[i]);
      }
    });
  });
}

}  // namespace keyrail::cpu
