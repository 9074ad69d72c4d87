// What a constant attention mask says.
#pragma once

#include "editor.hpp"

namespace keyrail::model {

/// A score that is masked with this number, or a lower one, has no weight beside one that is not.
inline constexpr double hiding_score = -1e9;

inline bool is_where(const TracedCall& call) {
  return call.op.name().starts_with("aten::where.") && call.arguments.size() == 3;
}

struct MaskFacts {
  /// These two hold only for a mask that adds nothing to the scores that it leaves.
  bool hides_nothing = true;
  /// Query i sees the keys up to i.
  bool is_causal = true;
  bool has_hidden_row = false;
};

/// Works out each mask once.
class Masks {
 public:
  /// `mask` is true or 0 where a query may look, and broadcasts to `queries` rows of `keys`.
  /// Nothing is known of one that is not constant.
  std::optional<MaskFacts> read(const Editor& editor, TensorId mask, int64_t queries, int64_t keys);

 private:
  std::unordered_map<std::string, MaskFacts> known_;
};

}  // namespace keyrail::model
