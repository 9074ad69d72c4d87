// From a host's values to a script's. See Note [Trees].
#pragma once

#include "script/datum.hpp"

#include <keyrail/value_tree.hpp>

namespace keyrail::model {

/// Reads the arguments of one call, and brings their tensors to a device.
class ArgumentReader {
 public:
  explicit ArgumentReader(Device device) : device_(device) {}

  /// Fails unless the tree can stand for a value of the type. `name` is for that error.
  script::Datum read(const kr_tree& tree, const script::Type& type, std::string_view name);
  /// On the device.
  Tensor move(const Tensor& given);
  /// Gives the caller's tensors what the call wrote to the copies that stood in for them.
  void write_back() const;

 private:
  /// A union's alternatives are tried first with no conversions, such as from an int to a float.
  enum class Fit { exact, converted };
  using Maybe = std::optional<script::Datum>;

  struct StandIn {
    Tensor given;
    Tensor copy;
    uint64_t version;
  };

  Maybe fit(const kr_tree& tree, const script::Type& type, Fit how, size_t depth);
  Maybe fit_kind(const kr_tree& tree, const script::Type& type, Fit how, size_t depth);
  Maybe fit_leaf(const kr_value& value, script::TypeKind kind, Fit how);
  Maybe fit_any(const kr_tree& tree, size_t depth);
  Maybe fit_union(const kr_tree& tree, const script::Type& type, Fit how, size_t depth);
  Maybe fit_sequence(const kr_tree& tree, const script::Type& type, Fit how, size_t depth);
  Maybe fit_dict(const kr_tree& tree, const script::Type& type, Fit how, size_t depth);
  Maybe fit_object(const kr_tree& tree, const script::ClassPtr& definition, Fit how, size_t depth);

  Device device_;
  std::vector<StandIn> stand_ins_;
  /// The deepest part that did not fit.
  std::string misfit_;
  size_t misfit_depth_ = 0;
};

}  // namespace keyrail::model
