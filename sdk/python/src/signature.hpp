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
  const kr_argument* argument;
  /// Of the items, for a list.
  Type type;
  bool is_list;
  bool has_fixed_length;
  bool items_may_be_none;
  /// The keywords that name it, interned.
  std::vector<PyObject*> keywords;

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
  /// The named tuple for several results, or NULL.
  PyObject* result_class = nullptr;
};

}  // namespace keyrail::python
