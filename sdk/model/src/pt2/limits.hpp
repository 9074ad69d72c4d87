// Bounds on a program, far above what real ones need. They keep a small file from taking much
// memory. docs/limits.md lists them.
#pragma once

#include <keyrail/error.hpp>

namespace keyrail::model {

struct Limit {
  void check(size_t count) const {
    if (count > most) {
      fail(ErrorKind::format, "the model is over the limit of ", most, " ", what);
    }
  }

  size_t most;
  std::string_view what;
};

inline constexpr Limit json_depth_limit{256, "levels of nesting in its JSON"};
inline constexpr Limit json_value_limit{5'000'000, "values in its JSON"};
inline constexpr Limit variable_limit{500'000, "variables"};
inline constexpr Limit formula_term_limit{4'000'000, "terms in the formulas of its sizes"};
inline constexpr Limit guard_text_limit{1'000'000, "bytes of guards"};
inline constexpr Limit nesting_limit{100'000, "inputs, outputs and containers for them"};
inline constexpr Limit path_limit{1024, "bytes in the name of an input or output"};
inline constexpr Limit site_limit{size_t{128} << 20,
                                  "bytes in the names of its nodes' files and modules"};

}  // namespace keyrail::model
