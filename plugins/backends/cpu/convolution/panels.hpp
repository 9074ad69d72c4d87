// Note [Filter panels]
// A weight is packed as panels. Each holds a few vectors' worth of one group's filters side by
// side, with a row for each (tap row, tap column, input channel). The last panels of a group are
// narrower: one has the whole vectors that remain, and one the rest, padded with zeros to a vector.
// Every algorithm reads this one copy, whatever the size of the image.
#pragma once

#include <algorithm>

#include "convolution/layer.hpp"

namespace keyrail::cpu {

struct Panel {
  /// In the packed weight.
  int64_t offset;
  int64_t first_input;
  int64_t first_filter;
  int64_t filters;
  /// The floats in a row: `filters`, rounded up to whole vectors.
  int64_t width;
};

class Panels {
 public:
  Panels(const Layer& layer, int64_t lanes, int64_t full_width)
      : groups_(layer.is_depthwise() ? 1 : layer.groups),
        inputs_(layer.inputs_per_group()),
        filters_(layer.out.sizes.channel / groups_),
        depth_(layer.depth()),
        lanes_(lanes),
        full_width_(full_width),
        whole_filters_(filters_ / lanes * lanes),
        padded_filters_(divide_up(filters_, lanes) * lanes),
        per_group_(divide_up(whole_filters_, full_width) + (whole_filters_ < filters_ ? 1 : 0)) {}

  int64_t count() const { return groups_ * per_group_; }
  int64_t packed_size() const { return groups_ * padded_filters_ * depth_; }
  /// What tells apart the ways in which one weight may be packed.
  int64_t groups() const { return groups_; }

  Panel operator[](int64_t index) const {
    const int64_t group = groups_ == 1 ? 0 : index / per_group_;
    const int64_t first = std::min((index - group * per_group_) * full_width_, whole_filters_);
    const int64_t whole = std::min(full_width_, whole_filters_ - first);
    return {.offset = (group * padded_filters_ + first) * depth_,
            .first_input = group * inputs_,
            .first_filter = group * filters_ + first,
            .filters = whole > 0 ? whole : filters_ - first,
            .width = whole > 0 ? whole : lanes_};
  }

 private:
  int64_t groups_;
  int64_t inputs_;
  int64_t filters_;
  int64_t depth_;
  int64_t lanes_;
  int64_t full_width_;
  int64_t whole_filters_;
  int64_t padded_filters_;
  int64_t per_group_;
};

}  // namespace keyrail::cpu
