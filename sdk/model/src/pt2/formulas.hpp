// Reads the formulas in an export as data. They come as Python, "2*s0 + 1", or as SymPy's
// constructors, "Mul(Integer(2), Symbol('s0', integer=True))".
#pragma once

#include "graph/expression.hpp"

#include <functional>

namespace keyrail::model {

/// Gives what a name stands for. It comes with its subscripts: "s0", "L['x'].size()[1]".
using NameLookup = std::function<Expression(std::string_view name)>;

/// Gives an unknown expression for any text that is not wholly understood.
Expression parse_formula(std::string_view source, const NameLookup& lookup);

}  // namespace keyrail::model
