#include "convolution/regions.hpp"

#include <algorithm>

namespace keyrail::cpu {
namespace {

std::vector<Region::Span> spans_along(const WindowAxis& axis, int64_t windows, int64_t size) {
  std::vector<Region::Span> spans;
  for (int64_t first = 0; first < windows; first += spans.back().count) {
    const auto taps_before = [&](int64_t limit) {
      return std::clamp<int64_t>(divide_up(limit - axis.position(first), axis.dilation), 0,
                                 axis.kernel);
    };
    const auto first_to_reach = [&](int64_t tap, int64_t limit) {
      return tap < 0 ? windows : divide_up(limit - axis.position(0, tap), axis.stride);
    };
    const int64_t begin = taps_before(0);
    const int64_t end = taps_before(size);
    // The span ends where another tap enters the image, or one leaves it.
    const int64_t next =
        std::min({windows, first_to_reach(begin - 1, 0), first_to_reach(end - 1, size)});
    spans.push_back({first, next - first, begin, end - begin});
  }
  return spans;
}

// Joins loops whose steps continue one another, so that the innermost is as long as can be.
std::array<TapLoop, 3> loops_over(const Layer& layer, int64_t tap_rows, int64_t tap_columns) {
  const int64_t channels = layer.inputs_per_group();
  const ImageDims& strides = layer.input.strides;
  std::array<TapLoop, 3> loops = {TapLoop{}, TapLoop{}, TapLoop{channels, strides.channel}};
  if (tap_rows == 0 || tap_columns == 0) {
    loops[2].count = 0;
    return loops;
  }
  size_t last = 2;
  const auto nest = [&](int64_t count, int64_t dilation, int64_t stride, int64_t row_step) {
    if (count == 1) {
      return;
    }
    TapLoop& inner = loops[last];
    const TapLoop outer{count, dilation * stride, row_step};
    const bool rows_continue = outer.row_step == inner.count * inner.row_step;
    if (rows_continue && inner.count == 1) {
      inner = outer;
    } else if (rows_continue && outer.input_step == inner.count * inner.input_step) {
      inner.count *= count;
    } else {
      loops[--last] = outer;
    }
  };
  nest(tap_columns, layer.across.dilation, strides.x, channels);
  nest(tap_rows, layer.down.dilation, strides.y, layer.across.kernel * channels);
  return loops;
}

int64_t piece_of(const Region& region) {
  constexpr int64_t shortest = 32;
  constexpr int64_t longest = 96;
  const int64_t run = region.loops[2].count;
  return region.depth() <= longest || run < shortest ? 0 : divide_up(run, divide_up(run, longest));
}

// From the region's pixel number `first`.
void locate(const Layer& layer, const Region& region, int64_t first, std::span<Pixel> pixels) {
  const Region::Span& down = region.down;
  const Region::Span& across = region.across;
  const bool reads = region.depth() > 0;
  const int64_t input_step = reads ? layer.across.stride * layer.input.strides.x : 0;
  int64_t x = first == 0 ? 0 : first % across.count;
  int64_t y = first == 0 ? 0 : first / across.count % down.count;
  int64_t image = first == 0 ? 0 : first / across.count / down.count;
  for (auto next = pixels.begin(); next != pixels.end(); x = 0) {
    Pixel pixel{.input = 0, .out = layer.out.offset(image, down.first + y, across.first + x)};
    if (reads) {
      pixel.input = layer.input.offset(image, layer.down.position(down.first + y, down.first_tap),
                                       layer.across.position(across.first + x, across.first_tap));
    }
    const auto row_end = next + std::min(across.count - x, pixels.end() - next);
    for (; next != row_end; ++next) {
      *next = pixel;
      pixel = {pixel.input + input_step, pixel.out + layer.out.strides.x};
    }
    if (++y == down.count) {
      y = 0;
      ++image;
    }
  }
}

}  // namespace

std::vector<Region> regions_of(const Layer& layer) {
  const auto rows = spans_along(layer.down, layer.out.sizes.y, layer.input.sizes.y);
  const auto columns = spans_along(layer.across, layer.out.sizes.x, layer.input.sizes.x);
  std::vector<Region> regions;
  regions.reserve(rows.size() * columns.size());
  int64_t first_pixel = 0;
  for (const Region::Span& down : rows) {
    for (const Region::Span& across : columns) {
      const int64_t first_tap = down.taps * across.taps == 0
                                    ? 0
                                    : down.first_tap * layer.across.kernel + across.first_tap;
      regions.push_back({.down = down,
                         .across = across,
                         .first_pixel = first_pixel,
                         .pixels = layer.out.sizes.image * down.count * across.count,
                         .first_row = first_tap * layer.inputs_per_group(),
                         .loops = loops_over(layer, down.taps, across.taps)});
      regions.back().piece = piece_of(regions.back());
      first_pixel += regions.back().pixels;
    }
  }
  return regions;
}

PixelBlock::PixelBlock(const Layer& layer, std::span<const Region> regions, int64_t begin,
                       int64_t end) {
  auto region = std::partition_point(regions.begin(), regions.end(), [&](const Region& candidate) {
    return candidate.first_pixel + candidate.pixels <= begin;
  });
  for (int64_t next = begin; next < end; ++region) {
    const int64_t count = std::min(end, region->first_pixel + region->pixels) - next;
    const std::span<Pixel> pixels(&pixels_[next - begin], count);
    locate(layer, *region, next - region->first_pixel, pixels);
    add_strips(*region, pixels.data(), static_cast<int32_t>(count));
    next += count;
  }
}

// The tiles are as even as can be, since a small one keeps too few sums in flight.
void PixelBlock::add_strips(const Region& region, const Pixel* pixels, int32_t count) {
  const auto tiles = static_cast<int32_t>(divide_up(count, tile_pixels));
  const int32_t smaller = count / tiles;
  const int32_t larger_tiles = count % tiles;
  if (larger_tiles > 0) {
    strips_[strip_count_++] = {&region, pixels, larger_tiles, smaller + 1};
  }
  strips_[strip_count_++] = {&region, pixels + larger_tiles * (smaller + 1), tiles - larger_tiles,
                             smaller};
  steps_ += tiles * region.depth();
}

}  // namespace keyrail::cpu
