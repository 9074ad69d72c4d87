#include "cases/recipes/recipes.hpp"

namespace keyrail::conform {

Recipe recipe_for(Operator op) {
  std::string family(family_of(op));
  for (const char* rank : {"1d", "2d", "3d"}) {
    if (const size_t at = family.find(rank); at != std::string::npos) {
      family[at] = 'N';
    }
  }
  for (const auto entries : {element_recipes(), fused_recipes(), indexing_recipes(),
                             layer_recipes(), product_recipes(), window_recipes()}) {
    for (const RecipeEntry& entry : entries) {
      if (is_among(family, entry.families)) {
        return entry.recipe;
      }
    }
  }
  return nullptr;
}

Dims joined(IntList first, IntList second) {
  Dims sizes = first;
  for (const int64_t size : second) {
    sizes.push_back(size);
  }
  return sizes;
}

}  // namespace keyrail::conform
