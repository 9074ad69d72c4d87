// Making, copying, ordering and transforming elements.
#include "cases/recipes/recipes.hpp"

#include <algorithm>
#include <cmath>

namespace keyrail::conform {
namespace {

DType any_dtype(Draft& draft) {
  const bool keeps = draft.is_timed() || is_complex(draft.dtype) || draft.random.one_in(3);
  return keeps ? draft.dtype : each_real_dtype[draft.random.below(each_real_dtype.size())];
}

// A float that does not fit an integer has no defined conversion.
Tensor convertible(Draft& draft, IntList sizes, DType from, DType to) {
  Draft source(draft.op, from, draft.variation, draft.random, 0);
  if (is_floating(from) && is_integer(to)) {
    return source.uniform(sizes, to == DType::uint8 ? 0 : -120, 120);
  }
  // Through float32 or at once: both are usual, and they differ after 24 bits.
  return is_half(to) && size_of(from) >= 4 && from != DType::float32
             ? source.whole(sizes, -70'000, 70'000, from)
             : source.data(sizes);
}

void copy(Draft& draft) {
  const Dims sizes = draft.any_sizes();
  draft.set("self", draft.weights(sizes));
  const DType source = any_dtype(draft);
  draft.set("src", convertible(draft, draft.narrowed(sizes), source, draft.dtype));
}

void cast(Draft& draft) {
  const DType target = draft.has("dtype") ? any_dtype(draft) : draft.dtype;
  draft.set("self", convertible(draft, draft.any_sizes(), draft.dtype, target));
  draft.set("dtype", target);
}

void fill(Draft& draft) {
  if (draft.type_of("value") == "Tensor") {
    draft.lead(draft.any_sizes());
    draft.set("value", draft.data({}));
  } else if (draft.variation.values == Values::special && is_floating(draft.dtype)) {
    draft.set("value", draft.random.pick<double>({NAN, INFINITY, -0.0}));
  }
}

void range(Draft& draft) {
  int64_t count = draft.sizes(1)[0];
  if (size_of(draft.dtype) < 4) {
    count = std::min<int64_t>(count, 40);
  }
  const bool is_whole = !is_inexact(draft.dtype) || draft.random.one_in(3);
  const bool descends = draft.dtype != DType::uint8 && draft.random.one_in(3);
  const double stride = is_whole ? draft.random.pick({1.0, 3.0}) : draft.random.pick({0.25, 0.1});
  const double step = draft.has("step") ? stride * (descends ? -1 : 1) : 1;
  const double start = draft.has("start") ? draft.random.pick({0.0, 2.0, 5.0}) : 0;
  const auto number = [&](double x) { return is_whole ? Scalar(std::llround(x)) : Scalar(x); };
  draft.set("start", number(start));
  draft.set("step", number(step));
  draft.set("end", number(start + step * static_cast<double>(count)));
}

void random_bits(Draft& draft) {
  draft.set("count", draft.sizes(1)[0]);
  draft.set("offset", draft.random.pick<int64_t>({0, 5, int64_t{UINT32_MAX} - 1, INT64_MAX / 2}));
}

void concatenate(Draft& draft) {
  Dims sizes = draft.any_sizes(1);
  const int64_t dim = draft.any_dim(sizes.length());
  std::vector<Tensor> parts(draft.is_timed() ? 2 : draft.random.between(1, 4));
  for (Tensor& part : parts) {
    part = draft.data(sizes);
    int64_t& length = sizes[wrap_dim(dim, sizes.length())];
    length = draft.random.flip() || draft.is_timed() ? length : draft.random.below(6);
  }
  // PyTorch lets an empty part of one dimension stand among parts of any rank.
  if (!draft.is_timed() && draft.random.one_in(6)) {
    parts.insert(parts.begin() + draft.random.below(2), draft.data({0}));
  }
  draft.set("tensors", TensorList(parts));
  draft.set("dim", dim);
}

// No product of these overflows a float, or leaves an integer with nothing but zeros.
void running_product(Draft& draft) {
  const Dims sizes = draft.any_sizes();
  const bool has_nan = draft.variation.values == Values::special;
  const double reach = 1 / std::sqrt(static_cast<double>(product(sizes) + 1));
  Random& random = draft.random;
  const auto factor = [&](int64_t i) -> Scalar {
    if (!is_floating(draft.dtype)) {
      return i == 3 ? 0 : random.pick({1, 1, -1, 3});
    }
    const double magnitude = has_nan && i == 1 ? NAN : std::exp(random.uniform(-reach, reach));
    return random.flip() ? magnitude : -magnitude;
  };
  draft.set("self", tabulate(sizes, draft.dtype, factor));
}

void top(Draft& draft) {
  const Tensor self = draft.lead(draft.any_sizes());
  const int64_t dim = draft.any_dim(self.dim());
  const int64_t length = self.size(dim);
  const int64_t k = draft.random.pick<int64_t>({0, 1, 5, 50, length / 3, length});
  draft.set("dim", dim);
  draft.set("k", std::min(draft.is_timed() ? 50 : k, length));
  draft.set("sorted", true);
}

void search(Draft& draft) {
  const int64_t count = std::min<int64_t>(draft.sizes(1)[0], 100);
  draft.set("sorted_sequence boundaries",
            tabulate({count}, draft.dtype, [](int64_t i) { return i * 2 / 3; }));
  if (draft.type_of("self") == "Tensor") {
    draft.set("self", draft.whole(draft.any_sizes(), 0, count, draft.dtype));
  }
  draft.set("side", {});
  draft.set("sorter", {});
}

// Most elements of the usual values are not zero, and the answer would hardly depend on them.
void truths(Draft& draft) {
  const int64_t rarity = draft.random.pick({2, 2, 50});
  const bool is_mostly_true = draft.random.flip();
  const Tensor drawn = draft.data(draft.any_sizes());
  const std::vector<double> values = reals_of(drawn);
  draft.set("self", tabulate(drawn.sizes(), draft.dtype, [&](int64_t i) {
              return draft.random.one_in(rarity) == is_mostly_true ? 0 : values[i];
            }));
}

void counts(Draft& draft) {
  const Dims sizes = draft.sizes(1);
  draft.set("self", draft.whole(sizes, 0, 7, draft.dtype));
  draft.set("num_classes", draft.random.pick({-1, 9}));
}

void fourier(Draft& draft) {
  Dims sizes = draft.any_sizes(1);
  const int64_t rank = sizes.length();
  Dims dims = draft.random.permutation(rank);
  while (dims.size() > 3 || (dims.size() > 1 && draft.random.flip())) {
    dims.pop_back();
  }
  const int64_t length = sizes[dims.back()];
  if (draft.has("last_dim_size")) {
    // The spectrum of a real signal, since any other has no one inverse.
    Draft real(draft.op, real_dtype(draft.dtype), draft.variation, draft.random, 0);
    draft.set("self", Operator("aten::_fft_r2c").call(real.weights(sizes), IntList(dims), 0, true));
  } else {
    draft.lead(sizes);
  }
  draft.set("dim", IntList(dims));
  draft.set("normalization", draft.random.below(3));
  draft.set("last_dim_size", length);
}

void short_time_fourier(Draft& draft) {
  const int64_t length = draft.random.pick({8, 12, 16});
  Draft real(draft.op, real_dtype(draft.dtype), draft.variation, draft.random, 0);
  const bool is_inverse = family_of(draft.op) == "istft";
  draft.lead(is_inverse ? Dims{2, length / 2 + 1, 9} : Dims{2, draft.random.between(40, 90)});
  draft.set("n_fft", length);
  draft.set("win_length", length);
  draft.set("window", real.uniform({length}, 0.5, 1));
  draft.set("return_complex", !is_inverse);
}

constexpr RecipeEntry entries[] = {
    {"copy", copy},
    {"_to_copy to", cast},
    {"fill masked_fill", fill},
    {"arange", range},
    {"rng::philox", random_bits},
    {"cat concat concatenate", concatenate},
    {"prod cumprod", running_product},
    {"topk", top},
    {"searchsorted bucketize", search},
    {"nonzero count_nonzero any all", truths},
    {"bincount one_hot", counts},
    {"_fft_c2c _fft_r2c _fft_c2r", fourier},
    {"stft istft", short_time_fourier},
};

}  // namespace

std::span<const RecipeEntry> element_recipes() { return entries; }

}  // namespace keyrail::conform
