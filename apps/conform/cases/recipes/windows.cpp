// Operators on images: convolution, pooling, resampling and padding.
#include "cases/recipes/recipes.hpp"

#include <algorithm>
#include <array>

namespace keyrail::conform {
namespace {

struct Image {
  int64_t batch;
  int64_t channels;
  Dims extents;

  Dims sizes() const { return joined({batch, channels}, extents); }
};

Image image_for(Draft& draft, int64_t dims) {
  Random& random = draft.random;
  const auto square = [&](std::array<int64_t, 3> sides) {
    return Dims::filled(dims, sides[dims - 1]);
  };
  const Dims extents = random.several(dims, 4, dims == 3 ? 5 : 9);
  switch (draft.variation.size) {
    case Size::scalar:
      return {1, 1, Dims::filled(dims, 1)};
    case Size::empty:
      return {0, 2, extents};
    case Size::thin:
      return {1, random.pick({1, 3}), random.several(dims, 1, 4)};
    case Size::vectors:
      return {1, 16, square({16, 8, 4})};
    case Size::odd:
      return {random.between(1, 2), random.pick({3, 5}), square({67, 13, 5})};
    case Size::long_line:
      return {1, 96, square({9, 4, 3})};
    case Size::large:
      return {2, 8, square({1001, 33, 10})};
    case Size::timed:
      return {1, 64, square({3136, 56, 14})};
    default:
      return {random.between(1, 3), random.between(2, 4), extents};
  }
}

// Sets a window that fits the extents, and returns its size.
Dims set_window(Draft& draft, IntList extents) {
  Random& random = draft.random;
  Dims kernel;
  Dims stride;
  Dims padding;
  Dims dilation;
  Dims output_padding;
  const int64_t widest = extents.size() < 3 && random.one_in(4) ? 5 : 3;
  for (const int64_t extent : extents) {
    const bool is_timed = draft.is_timed();
    kernel.push_back(is_timed ? 3 : random.between(1, std::min(extent, widest)));
    stride.push_back(is_timed ? 1 : random.pick({1, 1, 2, 3}));
    padding.push_back(is_timed ? 1 : random.between(0, kernel.back() / 2));
    dilation.push_back(!is_timed && kernel.back() * 2 <= extent && random.one_in(3) ? 2 : 1);
    output_padding.push_back(random.below(stride.back()));
  }
  draft.set("kernel_size", IntList(kernel));
  draft.set("stride", IntList(stride));
  draft.set("dilation", IntList(dilation));
  draft.set("output_padding", IntList(output_padding));
  draft.set("padding", draft.type_of("padding") == "str" ? Value(random.pick({"same", "valid"}))
                                                         : Value(IntList(padding)));
  return kernel;
}

int64_t dims_of(Draft& draft) {
  const bool is_usual = draft.is_timed() || draft.variation.layout == Layout::channels_last;
  return draft.spatial_dims(is_usual ? 2 : draft.random.pick({1, 2, 2, 2, 3}));
}

void convolution(Draft& draft) {
  Random& random = draft.random;
  Image image = image_for(draft, dims_of(draft));
  const Dims kernel = set_window(draft, image.extents);
  const bool is_plain = draft.is_timed();
  const bool is_transposed =
      draft.has("transposed") ? !is_plain && random.one_in(4) : draft.has("output_padding");
  const int64_t groups = is_plain ? 1 : random.pick<int64_t>({1, 1, 2, image.channels});
  const int64_t inputs = std::max<int64_t>(image.channels / groups, 1);
  const int64_t widest = draft.variation.size == Size::large ? 70 : 6;
  int64_t outputs = groups > 2 ? random.between(1, 2) : random.between(1, widest);
  if (draft.variation.size == Size::vectors || is_plain) {
    outputs = inputs;
  }
  image.channels = inputs * groups;

  draft.lead(image.sizes());
  const Dims channels =
      is_transposed ? Dims{image.channels, outputs} : Dims{outputs * groups, inputs};
  draft.set("weight", draft.weights(joined(channels, kernel)));
  draft.maybe_set("bias", draft.weights({outputs * groups}));
  draft.set("groups", groups);
  draft.set("transposed", is_transposed);
  if (!is_transposed) {
    draft.set("output_padding", IntList(Dims::filled(kernel.length(), 0)));
  }
}

void time_first_convolution(Draft& draft) {
  const Image image = image_for(draft, 1);
  draft.lead({image.extents[0], image.batch, image.channels});
  draft.set("weight", draft.weights({draft.random.between(1, 3), image.channels, 5}));
  draft.set("bias", draft.weights({5}));
}

// At times without a batch.
Image lead_with_image(Draft& draft, bool needs_batch = false) {
  const Image image = image_for(draft, dims_of(draft));
  const Dims sizes = image.sizes();
  const bool is_single = !needs_batch && image.batch == 1 && draft.random.one_in(4);
  draft.lead(IntList(IntList(sizes).subspan(is_single ? 1 : 0)));
  return image;
}

void pool(Draft& draft) {
  set_window(draft, lead_with_image(draft).extents);
  if (family_of(draft.op).find("pool") != std::string_view::npos && draft.random.one_in(4)) {
    draft.set("stride", IntList{});
  }
  draft.set("divisor_override", draft.random.one_in(4) ? Value(7) : Value());
}

void fractional_pool(Draft& draft) {
  const Image image = lead_with_image(draft, true);
  const int64_t dims = image.extents.length();
  draft.set("kernel_size", IntList(Dims::filled(dims, 2)));
  draft.set("output_size", IntList(Dims::filled(dims, 2)));
  draft.set("random_samples", draft.uniform({image.batch, image.channels, dims}, 0.05, 0.95));
}

void unpool(Draft& draft) {
  const Image image = lead_with_image(draft, true);
  const int64_t dims = image.extents.length();
  Dims larger = image.extents;
  larger.back() *= 2;
  const Tensor places = draft.distinct_indices(
      {image.batch * image.channels, product(image.extents)}, 1, product(larger));
  draft.set("indices", Tensor::over(places.storage(), DType::int64, image.sizes()));
  draft.set("output_size", IntList(larger));
  draft.set("stride", IntList(Dims::filled(dims, 2)));
  draft.set("padding", IntList(Dims::filled(dims, 0)));
}

void unfold(Draft& draft) {
  const Image image = image_for(draft, 2);
  const Dims kernel = set_window(draft, image.extents);
  const Tensor self = draft.lead(image.sizes());
  if (draft.has("output_size")) {
    const auto window = [&](const char* name) { return *draft.args[position_of(draft.op, name)]; };
    draft.set("self", Operator("aten::im2col")
                          .call(self, IntList(kernel), window("dilation"), window("padding"),
                                window("stride")));
    draft.set("output_size", IntList(image.extents));
  }
}

void resample(Draft& draft) {
  Dims sizes =
      lead_with_image(draft, family_of(draft.op).find("pool") == std::string::npos).extents;
  for (int64_t& size : sizes) {
    size = draft.random.pick<int64_t>({1, size / 2 + 1, size, size + 3, size * 2});
  }
  draft.set("output_size", IntList(sizes));
  for (const char* scale : {"scales", "scales_d", "scales_h", "scales_w", "scale_factors"}) {
    draft.set(scale, {});
  }
  if (draft.has("scale_factors") && draft.random.flip()) {
    draft.set("output_size", {});
    draft.set("scale_factors", FloatList(std::vector(sizes.size(), draft.random.pick({1.5, 2.0}))));
  }
}

void sample_grid(Draft& draft) {
  const int64_t dims = draft.spatial_dims(2);
  const Image image = image_for(draft, dims);
  draft.lead(image.sizes());
  const Dims points = joined({image.batch}, draft.random.several(dims, 1, 6));
  draft.set("grid", draft.uniform(joined(points, {dims}), -1.2, 1.2));
  draft.set("interpolation_mode", draft.random.below(3));
  draft.set("padding_mode", draft.random.below(3));
}

void affine_grid(Draft& draft) {
  const Image image = image_for(draft, 2);
  draft.lead({image.batch, 2, 3});
  draft.set("size", IntList(image.sizes()));
}

void pad(Draft& draft) {
  const int64_t least = family_of(draft.op) == "constant_pad_nd" ? -1 : 0;
  const int64_t dims = lead_with_image(draft).extents.length();
  draft.set("pad padding", IntList(draft.random.several(2 * dims, least, 3)));
  draft.set("mode", draft.random.pick({"constant", "reflect", "replicate", "circular"}));
}

void shuffle(Draft& draft) {
  const Image image = image_for(draft, 2);
  draft.lead({image.batch, image.channels * 4, image.extents[0] * 2, image.extents[1] * 2});
  draft.set("upscale_factor downscale_factor groups", 2);
}

constexpr RecipeEntry entries[] = {
    {"convolution _convolution _convolution_mode convNd conv_transposeNd", convolution},
    {"max_poolNd max_poolNd_with_indices avg_poolNd", pool},
    {"fractional_max_poolNd", fractional_pool},
    {"max_unpoolNd", unpool},
    {"conv_tbc", time_first_convolution},
    {"im2col col2im", unfold},
    {"adaptive_avg_poolNd _adaptive_avg_poolNd adaptive_max_poolNd upsample_nearestNd "
     "_upsample_nearest_exactNd upsample_linearNd upsample_bilinearNd upsample_trilinearNd "
     "upsample_bicubicNd _upsample_bilinearNd_aa _upsample_bicubicNd_aa _upsample_lanczosNd_aa",
     resample},
    {"grid_sampler grid_sampler_Nd", sample_grid},
    {"affine_grid_generator", affine_grid},
    {"pad constant_pad_nd reflection_padNd replication_padNd _pad_circular", pad},
    {"pixel_shuffle pixel_unshuffle channel_shuffle native_channel_shuffle", shuffle},
};

}  // namespace

std::span<const RecipeEntry> window_recipes() { return entries; }

}  // namespace keyrail::conform
