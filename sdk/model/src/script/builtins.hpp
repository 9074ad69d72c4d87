// The functions of the script language that are not operators: those on numbers, strings, lists
// and dicts, and those that read a tensor's properties.
//
// Note [Built-ins]
// They have TorchScript's names, so one lookup serves source code and archives alike:
//
//   a + b, a // b, a % b, -a      aten::add, aten::floordiv, aten::remainder, aten::neg
//   a & b, a << b, ~a             aten::__and__, aten::__lshift__, aten::bitwise_not
//   not a, a is b, a is not b     aten::__not__, aten::__is__, aten::__isnot__
//   a in b                        aten::__contains__(b, a)
//   a[i], a[i] = v, del a[i]      aten::__getitem__, aten::_set_item, aten::Delete
//   a[i:j:k], list += list        aten::slice, aten::add_
//   int(a), float(a), bool(a)     aten::Int, aten::Float, aten::Bool
//   abs, min, max, print          prim::abs, prim::min, prim::max, prim::Print
//   len, str, list, math.NAME     aten::len, aten::str, aten::list, aten::NAME
//   a.NAME(), torch.cuda.NAME()   aten::NAME, cuda::NAME
//   t.dtype, t.shape, t.is_cuda   prim::dtype, prim::shape, prim::is_cuda
//   for i in range(a, b, c)       aten::__range_length(a, b, c), aten::__derive_index(i, a, c)
//
// Saved programs hold these names, so none may ever be removed or change its meaning.
#pragma once

#include "program.hpp"

namespace keyrail::script {

class Arguments;

struct Builtin {
  /// Unique: "aten::count.str". What follows a dot only tells functions of one name apart.
  std::string_view name;
  /// One on each line: "(self: List[t], idx: int = -1) -> t".
  std::string_view signatures;
  /// It checks the kinds of its arguments, so it is safe on any.
  Datum (*function)(const Arguments& arguments);
  /// Whether it changes its first argument or acts outside the program. One that does not, and that
  /// is given no tensor or device, may be run on constants while compiling.
  bool has_effect = false;
};

struct Signature {
  const Builtin* builtin;
  /// A node has an input for each, in this order: the compiler fills in the defaults.
  std::vector<Parameter> parameters;
  /// The type of any number of further arguments.
  std::optional<Type> rest;
  /// Any for prim::tolist, whose node's output must have the type that the script annotated.
  Type result;
};

/// Every way to call "aten::add", in the order in which to try them. They are all tried with no
/// conversions first; numbers of mixed kinds have signatures of their own.
const std::vector<Signature>& signatures_of(std::string_view name);

/// All of them, sorted by name.
std::span<const Builtin* const> list_builtins();
/// By its unique name. NULL if there is none.
const Builtin* find_builtin(std::string_view name);

/// Runs one outside any model, for a compiler that folds constants. It fails as it would in a run.
Datum evaluate(const Builtin& builtin, std::span<const Datum> arguments);

}  // namespace keyrail::script
