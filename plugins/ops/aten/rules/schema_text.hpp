#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace keyrail::aten {

/// A functional operator's schema, cut up as far as is needed to spell its other forms.
class SchemaText {
 public:
  /// Borrows the text.
  explicit SchemaText(std::string_view schema);

  /// With its overload.
  std::string_view name() const { return name_; }
  /// How many arguments at the front are a `Tensor` or a `Tensor?`.
  uint32_t leading_tensors() const;
  bool is_view() const { return results_.starts_with("Tensor(a)"); }

  /// The schemas for Declaration::with_inplace, with_copy and with_out.
  std::string inplace(std::string_view name) const;
  std::string copy() const;
  std::string out(std::string_view overload, std::span<const char* const> names) const;
  /// The out= form that is named after the overload: `select_copy.int_out`.
  std::string usual_out() const;

 private:
  std::string_view base_name() const { return name_.substr(0, name_.find('.')); }
  std::string name_with(std::string_view suffix) const;
  /// The arguments, less the type of the first.
  std::string_view after_first_type() const;

  std::string_view name_;
  std::string_view arguments_;
  std::string_view results_;
};

}  // namespace keyrail::aten
