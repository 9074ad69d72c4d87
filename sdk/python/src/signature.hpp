// An operator's schema, in the form that matching Python arguments needs.
#pragma once

#include <keyrail/operator.hpp>

#include <vector>

#include "classes.hpp"

namespace keyrail::python {

/// How a function is spelled.
enum class Style : uint8_t {
  schema,    ///< keyrail.ops: arguments as in the schema
  function,  ///< keyrail.NAME: with PyTorch's conveniences
  method,    ///< Tensor.NAME: the same, and the first argument is `self` wherever that stands
  symbol,    ///< x + y: a method that answers NotImplemented to arguments of other types
};

enum class Type : uint8_t {
  tensor,
  integer,
  boolean,
  real,
  scalar,
  dtype,
  device,
  layout,
  memory_format,
  string,
  any,
  /// Such as Generator, which no value stands for.
  only_none,
};

struct Parameter {
  Parameter(const kr_argument* argument, Style style);

  const kr_argument* argument;
  /// Of the items, for a list.
  Type type = Type::only_none;
  bool is_list = false;
  bool has_fixed_length = false;
  bool items_may_be_none = false;
  /// Whether it is an int that stands for a dimension, so that a name may be given in its place.
  bool takes_names = false;
  /// The keywords that name it, interned.
  std::vector<PyObject*> keywords;

  bool is_tensor() const { return type == Type::tensor && !is_list; }
  bool is(uint32_t flag) const { return (argument->flags & flag) != 0; }
};

struct Signature {
  Signature(Operator op, Style style);

  const kr_operator* op;
  std::vector<Parameter> parameters;
  /// The parameter that each positional argument fills.
  std::vector<uint32_t> positions;
  /// The parameters that `out=` fills.
  std::vector<uint32_t> outputs;
  /// Whether the last position is a list of sizes that may be spread: `zeros(2, 3)`.
  bool takes_varargs = false;
  /// Whether it makes a new tensor, which `names=` can name.
  bool is_factory = false;
  /// The named tuple for several results, or NULL.
  PyObject* result_class = nullptr;
};

}  // namespace keyrail::python
