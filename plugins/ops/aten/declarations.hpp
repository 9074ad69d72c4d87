// How operators are declared. A family is a file with a function `declare_FAMILY`:
//
//   Tensor hardswish(const Tensor& x) { return x * clamp(x + 3, 0, 6) / 6; }
//
//   void declare_activations(Declarations& ops) {
//     ops.composite("hardswish(Tensor self) -> Tensor", hardswish).pointwise().with_inplace();
//   }
//
// The build reads these statements to write <keyrail/aten.hpp>, so a schema and the names given to
// the methods are string literals. A formula that is named as its operator hides the generated
// function from the rest of its file: there, `keyrail::hardswish(x)` calls the operator.
#pragma once

#include "rules/pointwise.hpp"

#include <keyrail/aten.hpp>
#include <keyrail/closure.hpp>

#include <optional>
#include <vector>

namespace keyrail {
class Plugin;
}  // namespace keyrail

namespace keyrail::aten {

/// One operator. <keyrail/closure.hpp> says what form its functions take.
class Declaration {
 public:
  /// Checks the arguments and states the results.
  template <class Function>
  Declaration& shape(Function rule) {
    shape_rule_ = closure(rule);
    return *this;
  }
  /// Runs when the shape rule declines, to bring the arguments into the form that it accepts.
  template <class Function>
  Declaration& adapter(Function function) {
    adapter_ = closure(function);
    return *this;
  }
  /// Broadcasts and promotes. A formula gets tensors of one dtype, which is never a 16-bit float
  /// unless the result is bool.
  Declaration& pointwise(const Pointwise& rule = {});
  /// The sizes of the results depend on the elements.
  Declaration& data_dependent();
  Declaration& random();

  /// Adds the form that writes to the first argument: `add_.Tensor` for `add.Tensor`, or `name`.
  /// For a view, that form changes the argument's sizes and strides.
  Declaration& with_inplace(const char* name = "");
  /// Adds the form of a view that returns a copy: `select_copy.int` for `select.int`.
  Declaration& with_copy();
  /// Adds the form with this overload name that writes to further arguments. They are named as the
  /// results are, or `out`, or `names`.
  Declaration& with_out(const char* overload, std::initializer_list<const char*> names = {});
  /// Leaves it out of <keyrail/aten.hpp>, where C++ could not tell it from another overload.
  Declaration& without_function() { return *this; }

 private:
  friend class Declarations;

  std::string_view schema_;
  uint32_t flags_ = 0;
  kr_closure shape_rule_{};
  kr_closure adapter_{};
  kr_closure decomposition_{};
  kr_closure kernel_{};
  std::string_view alias_of_;
  std::optional<Pointwise> pointwise_;
  std::optional<std::string_view> inplace_name_;
  bool has_copy_ = false;
  std::string_view out_overload_;
  std::vector<const char*> out_names_;
};

/// Schemas are PyTorch's, without the namespace. Each reference lasts until the next declaration.
class Declarations {
 public:
  /// An operator that each backend writes a kernel for.
  Declaration& primitive(const char* schema);

  /// An operator that no formula does well enough, and that too few models use for every backend
  /// to need it. The cpu has a kernel, which other devices reach through the fallback.
  Declaration& native(const char* schema) { return add(schema, {}, {}); }

  /// An operator that `formula` computes from others, on devices with no kernel for it.
  template <class Function>
  Declaration& composite(const char* schema, Function formula) {
    return add(schema, closure(formula), {});
  }

  /// An operator whose kernel needs no backend, as a view's does not.
  template <class Function>
  Declaration& any_device(const char* schema, Function kernel) {
    return add(schema, {}, closure(kernel));
  }

  /// Another name for `target`, which gets the same arguments in the same order.
  Declaration& alias(const char* schema, const char* target);

  void add_to(const Plugin& plugin) const;

 private:
  Declaration& add(const char* schema, kr_closure decomposition, kr_closure kernel);
  uint32_t flags_of(const Declaration& op) const;
  void add_to(const Plugin& plugin, const Declaration& op) const;

  std::vector<Declaration> declared_;
};

}  // namespace keyrail::aten
