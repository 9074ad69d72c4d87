// For families whose arguments depend on each other in ways that no guess would meet.
#pragma once

#include "cases/draft.hpp"

namespace keyrail::conform {

using Recipe = void (*)(Draft& draft);

struct RecipeEntry {
  /// As `family_of` names them, separated by spaces. "1d", "2d" and "3d" are written "Nd".
  std::string_view families;
  Recipe recipe;
};

std::span<const RecipeEntry> element_recipes();
std::span<const RecipeEntry> fused_recipes();
std::span<const RecipeEntry> indexing_recipes();
std::span<const RecipeEntry> layer_recipes();
std::span<const RecipeEntry> product_recipes();
std::span<const RecipeEntry> window_recipes();

/// NULL if the schema is all there is.
Recipe recipe_for(Operator op);

/// The first sizes, and then the second.
Dims joined(IntList first, IntList second);

}  // namespace keyrail::conform
