// Padding, resizing, sampling, patches and the pools that are formulas.
#include "examples.hpp"

namespace {

Tensor line(kr::List<float> values) { return Tensor::of<float>(values, {1, 1, values.length()}); }

}  // namespace

TEST_CASE("each mode of padding continues a line in its own way") {
  const Tensor x = line({1, 2, 3});
  CHECK(floats_of(pad(x, {2, 1}, "reflect")) == Floats{3, 2, 1, 2, 3, 2});
  CHECK(floats_of(pad(x, {2, 1}, "replicate")) == Floats{1, 1, 1, 2, 3, 3});
  CHECK(floats_of(pad(x, {2, 1}, "circular")) == Floats{2, 3, 1, 2, 3, 1});
  CHECK(floats_of(pad(x, {-2, 2}, "reflect")) == Floats{3, 2, 1});
}

TEST_CASE("padding refuses amounts that the tensor cannot supply") {
  const Tensor x = line({1, 2, 3});
  CHECK(error_of([&] { pad(x, {3, 0}, "reflect"); }) == Contains("by at most 2"));
  CHECK(error_of([&] { pad(x, {0, 4}, "circular"); }) == Contains("by at most 3"));
  CHECK(error_of([&] { pad(x, {-2, 2}, "circular"); }) == Contains("cannot wrap 2"));
  CHECK(error_of([&] { pad(x, {INT64_MAX, 1}, "replicate"); }) == Contains("by at most"));
  CHECK(error_of([&] { pad(x, {-2, -1}, "replicate"); }) == Contains("leaves nothing"));
  CHECK(error_of([&] { pad(x, {1, 1}, "reflect", 2.0); }) == Contains("takes no value"));
}

TEST_CASE("interpolation lines up either the edges or the centres of the corners") {
  const Tensor x = line({0, 12});
  CHECK(floats_of(upsample_linear1d(x, 4, false)) == Floats{0, 3, 9, 12});
  CHECK(floats_of(upsample_linear1d(x, 5, true)) == Floats{0, 3, 6, 9, 12});
  CHECK(floats_of(upsample_nearest1d(x, 3)) == Floats{0, 0, 12});
  CHECK(floats_of(_upsample_nearest_exact1d(x, 3)) == Floats{0, 12, 12});
}

TEST_CASE("interpolation keeps the channels last") {
  const Tensor x = contiguous(counting({1, 3, 2, 2}), kr::MemoryFormat::channels_last);
  CHECK(strides_of(upsample_bilinear2d(x, 4, false)) == Ints{48, 1, 12, 3});
}

TEST_CASE("interpolation refuses sizes and factors that give no image") {
  const Tensor x = line({0, 12});
  const auto by_factors = [&](kr::FloatList factors) {
    return error_of([&] { upsample_nearest1d(x, std::nullopt, factors); });
  };
  CHECK(error_of([&] { upsample_nearest1d(x, 0); }) == Contains("output_size must be from 1"));
  CHECK(error_of([&] { upsample_nearest2d(x, 2); }) == Contains("must be 4-d"));
  CHECK(by_factors({0.1}) == Contains("scaled by 0.1"));
  CHECK(by_factors({1e300}) == Contains("is not from 1 to"));
  CHECK(by_factors({2.0, 2.0}) == Contains("must have 1 factors"));
}

TEST_CASE("a point outside the image reads zero, the border or the reflection") {
  const Tensor image = Tensor::of<float>({2, 4, 8}, {1, 1, 1, 3});
  const Tensor grid = Tensor::of<float>({0.5, 0, 2, 0}, {1, 1, 2, 2});
  CHECK(floats_of(grid_sampler(image, grid, 0, 0, true)) == Floats{6, 0});
  CHECK(floats_of(grid_sampler(image, grid, 0, 1, true)) == Floats{6, 8});
  CHECK(floats_of(grid_sampler(image, grid, 0, 2, true)) == Floats{6, 4});
  CHECK(error_of([&] { grid_sampler(image, grid, 3, 0, true); }) == Contains("got 3 and 0"));
  CHECK(error_of([&] { grid_sampler(image, image, 0, 0, true); }) == Contains("last size of 2"));
}

TEST_CASE("folding unfolded patches counts each element once for each patch that has it") {
  const Tensor columns = im2col(counting({1, 1, 1, 4}), {1, 2}, 1, 0, 1);
  CHECK(floats_of(columns) == Floats{0, 1, 2, 1, 2, 3});
  CHECK(floats_of(col2im(columns, {1, 4}, {1, 2}, 1, 0, 1)) == Floats{0, 2, 4, 3});
  CHECK(error_of([&] { col2im(columns, {1, 5}, {1, 2}, 1, 0, 1); }) == Contains("of 4 windows"));
  CHECK(error_of([&] { im2col(counting({1, 2, 2}), 3, 1, 0, 1); }) == Contains("spans 3"));
}

TEST_CASE("shuffles interleave channels") {
  CHECK(floats_of(pixel_shuffle(counting({4, 1, 2}), 2)) == Floats{0, 2, 1, 3, 4, 6, 5, 7});
  CHECK(floats_of(channel_shuffle(counting({1, 6, 1}), 2)) == Floats{0, 3, 1, 4, 2, 5});
  CHECK(error_of([] { pixel_shuffle(counting({3, 1, 1}), 2); }) == Contains("divided by 4"));
  CHECK(error_of([] { pixel_unshuffle(counting({1, 2, 2}), 0); }) == Contains("from 1 to"));
}

TEST_CASE("unpooling puts the maximum of a volume back where it was") {
  const Tensor x = Tensor::of<float>({1, 2, 3, 4, 5, 9, 7, 8}, {1, 2, 2, 2});
  const auto [values, indices] = max_pool3d_with_indices(x, 2);
  CHECK(ints_of(indices) == Ints{5});
  CHECK(floats_of(max_unpool3d(values, indices, 2, 2, 0)) == Floats{0, 0, 0, 0, 0, 9, 0, 0});
  CHECK(error_of([&, v = values, i = indices] { max_unpool3d(v, i, 1, 2, 0); }) ==
        Contains("out of range"));
}

TEST_CASE("the average of a volume counts its padding only if asked") {
  const Tensor x = kr::full({1, 1, 1, 1}, 27.0);
  CHECK(floats_of(avg_pool3d(x, 3, 1, 1)) == Floats{1});
  CHECK(floats_of(avg_pool3d(x, 3, 1, 1, false, false)) == Floats{27});
}

TEST_CASE("adaptive max pooling takes from bins that overlap") {
  const auto [values, indices] = adaptive_max_pool1d(line({1, 2, 9, 4, 5}), 2);
  CHECK(floats_of(values) == Floats{9, 9});
  CHECK(ints_of(indices) == Ints{2, 2});
}
