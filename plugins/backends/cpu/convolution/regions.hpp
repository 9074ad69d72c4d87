// Note [Regions]
// The direct kernels never read padding. The result is cut into rectangles whose windows all have
// the same taps inside the image: the middle, and the edges and corners around it. Pixels are
// numbered region by region, through all the images, and a tile is any few pixels of one region.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "convolution/layer.hpp"

namespace keyrail::cpu {

/// The most pixels whose sums are kept in registers together.
inline constexpr int64_t tile_pixels = 6;

/// One of the nested loops over a window.
struct TapLoop {
  int64_t count = 1;
  int64_t input_step = 0;
  /// In rows of a panel. The innermost loop's is 1.
  int64_t row_step = 1;
};

struct Region {
  /// Neighbouring windows along one axis that have the same taps inside the image.
  struct Span {
    int64_t first;
    int64_t count;
    int64_t first_tap;
    int64_t taps;
  };

  Span down;
  Span across;
  int64_t first_pixel;
  int64_t pixels;
  /// In a panel, of the first tap that is inside.
  int64_t first_row;
  /// Outermost first.
  std::array<TapLoop, 3> loops;
  /// A long sum rounds less in pieces. This is the most steps of the innermost loop in one, or 0
  /// for a window that is summed whole.
  int64_t piece = 0;

  int64_t depth() const { return loops[0].count * loops[1].count * loops[2].count; }
};

std::vector<Region> regions_of(const Layer& layer);

/// The offsets of a pixel of the result, and of the first tap of its window that is inside.
struct Pixel {
  int64_t input;
  int64_t out;
};

/// Tiles of one size from one region.
struct Strip {
  const Region* region;
  const Pixel* pixels;
  int32_t tiles;
  int32_t pixels_per_tile;
};

/// A range of pixels, cut into tiles.
class PixelBlock {
 public:
  static constexpr int64_t capacity = 40 * tile_pixels;

  PixelBlock(const Layer& layer, std::span<const Region> regions, int64_t begin, int64_t end);
  PixelBlock(const PixelBlock&) = delete;
  PixelBlock& operator=(const PixelBlock&) = delete;

  std::span<const Strip> strips() const { return {strips_.data(), strip_count_}; }
  /// The rows of a panel that all its tiles read, counted each time.
  int64_t steps() const { return steps_; }

 private:
  void add_strips(const Region& region, const Pixel* pixels, int32_t count);

  std::array<Pixel, capacity> pixels_;
  std::array<Strip, capacity> strips_;
  size_t strip_count_ = 0;
  int64_t steps_ = 0;
};

}  // namespace keyrail::cpu
