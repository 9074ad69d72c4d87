// Matrix products and attention.
#include "cases/recipes/recipes.hpp"

#include <cmath>

namespace keyrail::conform {
namespace {

struct Extents {
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

Extents extents_for(Draft& draft) {
  Random& random = draft.random;
  const auto each = [&](std::initializer_list<int64_t> choices) {
    return Extents{random.pick(choices), random.pick(choices), random.pick(choices)};
  };
  switch (draft.variation.size) {
    case Size::vectors:
      return each({16, 32, 64});
    case Size::odd:
      return each({9, 17, 33, 67});
    case Size::long_line:
      return {random.between(1, 5), random.pick({1025, 3000}), random.between(1, 9)};
    case Size::large:
      return {130, random.pick({67, 96}), 129};
    case Size::timed:
      return {1024, 1024, 1024};
    default:
      const Dims sizes = draft.sizes(3);
      return {sizes[0], sizes[1], sizes[2]};
  }
}

// With a beta of 0 the addend is not read, so its NaNs must not show.
void set_addend(Draft& draft, IntList sizes) {
  const bool is_ignored = draft.variation.values == Values::special && draft.random.flip();
  const Dims given = draft.random.one_in(3) ? Dims{sizes.back()} : draft.narrowed(sizes);
  draft.set("self", draft.data(given));
  if (is_ignored) {
    draft.set("beta", 0);
  }
  // Whether an alpha of 0 hides the product's NaNs depends, in PyTorch, on the dtype.
  if (draft.variation.values == Values::special && is_inexact(draft.dtype)) {
    draft.set("alpha", draft.random.pick({1.0, -1.7}));
  }
}

void product_of_two(Draft& draft) {
  const auto [m, k, n] = extents_for(draft);
  const std::string_view family = family_of(draft.op);
  Dims batch;
  if (family.ends_with("bmm") || (family.ends_with("matmul") && draft.random.flip())) {
    batch = {draft.is_timed() ? 1 : draft.random.between(1, 3)};
  }
  const bool has_vector = family.ends_with("mv");
  const bool has_addend = draft.has("beta");
  const bool shares_right = family.ends_with("matmul") && draft.random.flip();
  draft.args[has_addend ? 1 : 0] = draft.data(joined(batch, {m, k}));
  draft.args[has_addend ? 2 : 1] =
      draft.weights(has_vector ? Dims{k} : joined(shares_right ? Dims() : batch, {k, n}));
  if (has_addend) {
    set_addend(draft, has_vector ? Dims{m} : joined(family == "addbmm" ? Dims() : batch, {m, n}));
  }
}

void outer_product(Draft& draft) {
  const auto [m, k, n] = extents_for(draft);
  draft.set("self", draft.data(draft.has("vec1") ? Dims{m, n} : Dims{m}));
  draft.set("vec1", draft.weights({m}));
  draft.set("vec2", draft.weights({n}));
}

void linear(Draft& draft) {
  const auto [m, k, n] = extents_for(draft);
  const int64_t rank = draft.is_timed() ? 2 : draft.random.pick({1, 2, 2, 3});
  draft.lead(IntList(IntList{2, m, k}.last(rank)));
  draft.set("input2", draft.weights(IntList(IntList{2, m, 3}.last(rank))));
  draft.set("weight", draft.weights(draft.has("input2") ? Dims{n, k, 3} : Dims{n, k}));
  draft.maybe_set("bias", draft.weights({n}));
}

void contraction(Draft& draft) {
  const auto [m, k, n] = extents_for(draft);
  const Tensor left = draft.data({m, k});
  const Tensor right = draft.weights({n, k});
  draft.set("equation", draft.random.pick({"ik,jk->ij", "ik,jk->ji", "ik,jk->k"}));
  draft.set("tensors", TensorList{left, right});
  draft.set("path", {});
  draft.set("self x1", left);
  draft.set("other x2", right);
  draft.set("dims_self", IntList{1});
  draft.set("dims_other", IntList{1});
}

// Its result grows as a power of its elements.
void square_matrix(Draft& draft) {
  const int64_t size = draft.random.between(1, 6);
  draft.args[0] = draft.uniform({size, size}, -1, 1);
}

void cross_product(Draft& draft) {
  const Dims sizes = {draft.sizes(1)[0], 3};
  draft.lead(sizes);
  draft.set("dim", -1);
}

void attention(Draft& draft) {
  Random& random = draft.random;
  auto [queries, keys, features] = extents_for(draft);
  int64_t heads = random.pick({1, 2, 4});
  if (draft.variation.size >= Size::large) {
    features = 64;
    heads = draft.is_timed() ? 8 : 2;
  }
  const int64_t batch = draft.variation.size <= Size::thin ? 2 : 1;
  const bool is_grouped = draft.has("enable_gqa") && heads > 1 && random.one_in(3);
  const int64_t key_heads = is_grouped ? heads / 2 : heads;
  const bool is_usual = draft.is_timed() || draft.attempt > 0 || !random.one_in(3);
  draft.lead({batch, heads, queries, features});
  draft.set("key", draft.weights({batch, key_heads, keys, features}));
  draft.set("value", draft.weights({batch, key_heads, keys, is_usual ? features : features + 4}));
  draft.set("enable_gqa", is_grouped);
  draft.set("dropout_p", 0.0);
  draft.maybe_set("scale", 0.5 / std::sqrt(static_cast<double>(features + 1)));

  const int64_t masking = draft.is_timed() ? 0 : random.below(4);
  const Dims mask = random.flip() ? Dims{queries, keys} : Dims{batch, 1, queries, keys};
  draft.set("is_causal", masking == 1);
  draft.set("attn_mask", {});
  // A NaN in a query whose keys are all masked may or may not show.
  if (masking == 2 && draft.variation.values != Values::special) {
    draft.set("attn_mask", draft.mask(mask));
  } else if (masking == 3) {
    draft.set("attn_mask", draft.weights(mask));
  }
}

constexpr RecipeEntry entries[] = {
    {"mm bmm mv matmul linalg_matmul addmm addmv addbmm baddbmm", product_of_two},
    {"outer ger addr", outer_product},
    {"linear bilinear", linear},
    {"einsum tensordot inner cdist _cdist_forward _euclidean_dist kron", contraction},
    {"matrix_exp linalg_matrix_exp matrix_power linalg_matrix_power", square_matrix},
    {"cross linalg_cross", cross_product},
    {"scaled_dot_product_attention _scaled_dot_product_flash_attention_for_cpu", attention},
};

}  // namespace

std::span<const RecipeEntry> product_recipes() { return entries; }

}  // namespace keyrail::conform
