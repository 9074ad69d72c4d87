// Named dimensions: the operators of the plugin `names`. In a list of names, "" and "*" are the
// wildcard and "..." is the ellipsis. Each function but `rename_` returns a view, if it can.
#pragma once

#include <keyrail/tensor.hpp>

#include <string_view>

namespace keyrail {

using NameList = List<std::string_view>;

/// An empty list drops the names.
Tensor rename(const Tensor& x, NameList names);
/// The same in place, which is how a new tensor is named: `rename_(zeros({2, 3}), {"N", "C"})`.
Tensor rename_(const Tensor& x, NameList names);
/// Replaces each name in `from` with its partner in `to`.
Tensor rename(const Tensor& x, NameList from, NameList to);
Tensor rename_(const Tensor& x, NameList from, NameList to);
/// Names wildcards, and checks the other names.
Tensor refine_names(const Tensor& x, NameList names);

/// Puts the dimensions in this order. A name that x lacks gets a dimension of size 1.
Tensor align_to(const Tensor& x, NameList order);
Tensor align_as(const Tensor& x, const Tensor& other);

/// Merges consecutive dimensions into one.
Tensor flatten(const Tensor& x, NameList dims, std::string_view merged);
Tensor unflatten(const Tensor& x, std::string_view dim, IntList sizes, NameList names);

/// For the functions that take integers: `softmax(x, dim_of(x, "C"))`. Operator::call takes the
/// name itself.
int64_t dim_of(const Tensor& x, std::string_view name);

}  // namespace keyrail
