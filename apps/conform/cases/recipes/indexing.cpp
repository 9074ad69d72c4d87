// Reading and writing at indices. Where several values go to one element and any of them may stay,
// the indices are distinct. Where they are added, they are small whole numbers.
#include "cases/recipes/recipes.hpp"

#include <algorithm>

namespace keyrail::conform {
namespace {

bool combines(const Draft& draft) {
  return draft.has("reduce") || family_of(draft.op).ends_with("_add");
}

Tensor terms(Draft& draft, IntList sizes) {
  return draft.whole(sizes, is_inexact(draft.dtype) ? -2 : 0, 2, draft.dtype);
}

// Sets `self` and `dim`, and returns the latter counted from the front.
int64_t choose_line(Draft& draft, IntList sizes, bool is_combined) {
  draft.set("self", is_combined ? terms(draft, sizes) : draft.data(sizes));
  const int64_t dim = draft.any_dim(sizes.length());
  draft.set("dim", dim);
  return wrap_dim(dim, sizes.length());
}

int64_t extent_of(IntList sizes, int64_t dim) { return sizes.empty() ? 1 : sizes[dim]; }

// No larger in any dimension.
Dims shrunk(Draft& draft, Dims sizes) {
  for (int64_t& size : sizes) {
    size -= size > 1 && !draft.is_timed() && draft.random.one_in(3) ? 1 : 0;
  }
  return sizes;
}

void set_source(Draft& draft, IntList sizes, bool is_combined) {
  draft.set("src source", is_combined ? terms(draft, sizes) : draft.data(sizes));
  if (draft.type_of("value") == "Tensor") {
    draft.set("value", draft.data({}));
  } else if (is_combined) {
    draft.set("value", 1);
  }
  if (draft.has("include_self")) {
    // A kernel of `scatter_reduce` gets only the first three, and only with `include_self`.
    const bool is_direct = !draft.random.one_in(4);
    draft.set("reduce", is_direct ? draft.random.pick({"prod", "amax", "amin"})
                                  : draft.random.pick({"sum", "mean"}));
    draft.set("include_self", is_direct || draft.random.flip());
  } else {
    draft.set("reduce", draft.random.pick({"add", "multiply"}));
  }
}

void gather(Draft& draft) {
  const Dims sizes = draft.any_sizes();
  const int64_t dim = choose_line(draft, sizes, false);
  Dims picked = draft.has("index") ? shrunk(draft, sizes) : sizes;
  if (!sizes.empty() && sizes[dim] > 0) {
    picked[dim] += draft.random.below(3);
  }
  draft.set("index indices", draft.indices(picked, extent_of(sizes, dim)));
}

void scatter(Draft& draft) {
  const Dims sizes = draft.any_sizes();
  const bool is_combined = combines(draft);
  const int64_t dim = choose_line(draft, sizes, is_combined);
  const Dims picked = shrunk(draft, sizes);
  const int64_t extent = extent_of(sizes, dim);
  // An expanded index would send a whole line to one element, and its sum would be rounded.
  draft.needs_distinct_elements = true;
  draft.set("index", is_combined ? draft.indices(picked, extent)
                                 : draft.distinct_indices(picked, dim, extent));
  set_source(draft, draft.random.flip() ? sizes : picked, is_combined);
}

void slices(Draft& draft) {
  Dims sizes = draft.any_sizes();
  const bool is_combined = combines(draft);
  const int64_t dim = choose_line(draft, sizes, is_combined);
  const int64_t extent = extent_of(sizes, dim);
  const int64_t count = draft.is_timed() ? extent : draft.random.between(extent / 2, extent);
  draft.needs_distinct_elements = draft.has("source");
  draft.set("index", family_of(draft.op) == "index_copy"
                         ? draft.distinct_indices({count}, 0, extent)
                         : draft.indices({count}, extent));
  if (!sizes.empty()) {
    sizes[dim] = count;
  }
  set_source(draft, sizes, is_combined);
}

void flat_positions(Draft& draft) {
  const Tensor self = terms(draft, draft.any_sizes());
  const int64_t count = draft.random.between(0, self.numel());
  draft.set("self", self);
  draft.set("index", draft.distinct_indices({count}, 0, self.numel()));
  draft.set("source", terms(draft, {count}));
}

void advanced(Draft& draft) {
  Random& random = draft.random;
  const Dims sizes = draft.any_sizes(1);
  const bool accumulates = draft.has("accumulate") && random.flip();
  const bool overwrites = draft.has("values") && !accumulates;
  const Tensor self = accumulates ? terms(draft, sizes) : draft.data(sizes);

  const int64_t first = draft.is_timed() ? 0 : random.below(sizes.length());
  const int64_t count = std::min<int64_t>(sizes[first], draft.is_timed() ? 4096 : 40);
  const Dims picked = count % 2 == 0 && random.flip() ? Dims{2, count / 2} : Dims{count};
  std::vector<Tensor> indices(first);
  if (overwrites) {
    indices.push_back(Tensor::over(draft.distinct_indices({count}, 0, sizes[first]).storage(),
                                   DType::int64, picked));
  } else {
    indices.push_back(draft.indices(picked, sizes[first], -sizes[first]));
  }
  for (int64_t d = first + 1; d < sizes.length() && !draft.is_timed() && !random.one_in(3); ++d) {
    const Dims own = random.flip() ? picked : Dims{picked.back()};
    indices.push_back(random.one_in(3) ? Tensor() : draft.indices(own, sizes[d], -sizes[d]));
  }
  draft.set("self", self);
  draft.set("indices", TensorList(indices));
  draft.set("accumulate", accumulates);
  if (!draft.has("values")) {
    return;
  }

  std::vector<Tensor> zeros = indices;
  for (Tensor& index : zeros) {
    index = index ? draft.whole(index.sizes(), 0, 0, DType::int64) : Tensor();
  }
  const Tensor selected = Operator("aten::index.Tensor").call(self, TensorList(zeros));
  const Dims given = draft.narrowed(selected.sizes());
  draft.set("values", accumulates ? terms(draft, given) : draft.data(given));
}

void embedding(Draft& draft) {
  const Dims table = draft.sizes(2);
  const int64_t count = table[0] == 0 ? 0 : std::min<int64_t>(table[0] * 2, 300);
  draft.lead(table);
  const bool has_bags = draft.has("offsets");
  const Dims picked = has_bags || draft.random.flip() ? Dims{count} : Dims{2, count / 2};
  draft.set("indices", draft.indices(picked, table[0]));
  draft.set("offsets", tabulate({3}, DType::int64, [&](int64_t i) { return i * count / 2; }));
  draft.set("per_sample_weights", draft.random.one_in(3) ? draft.weights({count}) : Tensor());
  draft.set("mode", draft.random.below(3));
  draft.needs_distinct_elements = has_bags;
}

void repeat_each(Draft& draft) {
  if (draft.type_of("repeats") != "Tensor") {
    return;
  }
  const Dims sizes = draft.sizes(2);
  draft.set("self", draft.data(sizes));
  draft.set("dim", 0);
  draft.set("repeats",
            draft.whole({sizes[0]}, 0, 3, draft.has("self") ? DType::int64 : draft.dtype));
  draft.set("output_size", {});
}

void region(Draft& draft) {
  Dims sizes = draft.any_sizes(2);
  const int64_t dim = choose_line(draft, sizes, false);
  if (draft.has("index")) {
    draft.set("index", draft.random.below(sizes[dim]));
    sizes.erase(dim);
  } else {
    draft.set("start", 1);
    draft.set("end", {});
    draft.set("step", 2);
    sizes[dim] /= 2;
  }
  draft.set("src", draft.data(sizes));
}

constexpr RecipeEntry entries[] = {
    {"gather take_along_dim", gather},
    {"scatter scatter_add scatter_reduce", scatter},
    {"index_select index_add index_copy index_fill index_reduce", slices},
    {"take put", flat_positions},
    {"index _unsafe_index index_put _unsafe_index_put", advanced},
    {"embedding embedding_renorm embedding_bag _embedding_bag _embedding_bag_forward_only",
     embedding},
    {"repeat_interleave", repeat_each},
    {"select_scatter slice_scatter", region},
};

}  // namespace

std::span<const RecipeEntry> indexing_recipes() { return entries; }

}  // namespace keyrail::conform
