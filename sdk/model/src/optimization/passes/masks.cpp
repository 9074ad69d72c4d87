#include "masks.hpp"

#include "evaluation.hpp"

#include <keyrail/aten.hpp>

namespace keyrail::model {
namespace {

// Each row is read by itself, so that no copy of the whole mask is made.
MaskFacts examine(const Tensor& mask, int64_t queries, int64_t keys) {
  const int64_t rows = mask.dim() > 1 ? mask.size(-2) : 1;
  const int64_t columns = mask.size(-1);
  const Tensor lines = reshape(mask.to(Device()), {-1, columns});
  const bool is_bool = mask.dtype() == DType::boolean;
  MaskFacts facts{.is_causal = rows == queries && columns == keys};
  for (int64_t line = 0; line < lines.size(0); ++line) {
    const std::vector<double> row = select(lines, 0, line).to_vector<double>();
    bool is_hidden_row = true;
    for (int64_t column = 0; column < columns; ++column) {
      const bool is_seen = row[column] == (is_bool ? 1 : 0);
      const bool is_hidden = is_bool ? !is_seen : row[column] <= hiding_score;
      facts.hides_nothing &= is_seen;
      facts.is_causal &= column <= line % rows ? is_seen : is_hidden;
      is_hidden_row &= is_hidden;
    }
    facts.has_hidden_row |= is_hidden_row;
  }
  return facts;
}

}  // namespace

std::optional<MaskFacts> Masks::read(const Editor& editor, TensorId mask, int64_t queries,
                                     int64_t keys) {
  if (!editor.is_constant(mask) || editor.shape(mask).numel() == 0) {
    return std::nullopt;
  }
  const Recipe recipe(editor, mask);
  std::string key = recipe.key();
  append_bytes(key, std::array{queries, keys});
  auto found = known_.find(key);
  if (found == known_.end()) {
    found = known_.emplace(std::move(key), examine(recipe.evaluate(), queries, keys)).first;
  }
  return found->second;
}

}  // namespace keyrail::model
