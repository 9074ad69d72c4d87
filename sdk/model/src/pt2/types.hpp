// The types and constants of an export, whose enumerations are numbered in a way of their own.
#pragma once

#include "graph/graph.hpp"
#include "json.hpp"

#include <map>

namespace keyrail::model {

/// Fails as unsupported for a dtype that Keyrail lacks.
DType read_dtype(JsonView number);
/// Fails as unsupported for any but the strided layout.
int64_t read_layout(JsonView number);
/// The value of an Argument's choice, or nothing if it is not a plain constant.
std::optional<Value> read_constant(JsonView choice);

class TypeReader {
 public:
  /// Adds each new symbol to `symbols`.
  explicit TypeReader(std::vector<std::string>& symbols) : symbols_(symbols) {}

  /// From a TensorMeta. A dtype that Keyrail lacks is left unknown.
  Type tensor(JsonView meta);
  /// From a SymInt.
  Expression size(JsonView symbolic);
  Expression formula(const std::string& source);

 private:
  std::optional<std::vector<int64_t>> dim_order(JsonView meta, std::span<const Expression> sizes);

  std::vector<std::string>& symbols_;
  std::map<std::string, size_t, std::less<>> symbol_indices_;
  std::map<std::string, Expression, std::less<>> formulas_;
  size_t term_count_ = 0;
  /// One for each symbol, to compare formulas by.
  std::vector<std::optional<Scalar>> trial_values_;
};

}  // namespace keyrail::model
