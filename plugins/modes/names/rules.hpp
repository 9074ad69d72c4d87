// How names go through operators. plan.cpp says which rule is whose. A rule that meets arguments
// that it cannot read gives no names, and leaves the error to the operator.
#pragma once

#include "named_call.hpp"

namespace keyrail::names {

// ---- general_rules.cpp ----

void untouched(NamedCall& call);
void nameless(NamedCall& call);
/// Each dimension of the first input passes through.
void same(NamedCall& call);
/// The same, behind any number of new ones.
void trailing(NamedCall& call);
void pointwise(NamedCall& call);
void reduction(NamedCall& call);
/// A reduction, behind the dimension of its second input.
void quantile(NamedCall& call);
/// For an operator with no rule: the names that the calls of its decomposition leave, or none.
void by_parts(NamedCall& call);
/// The same, where a clash among the parts is the caller's mistake.
void by_checked_parts(NamedCall& call);

// ---- view_rules.cpp ----

void without_dim(NamedCall& call);
void squeeze(NamedCall& call);
void unsqueeze(NamedCall& call);
void permute(NamedCall& call);
void movedim(NamedCall& call);
void transpose(NamedCall& call);
void reversed(NamedCall& call);
void diagonal(NamedCall& call);
void diag_embed(NamedCall& call);
void unfold(NamedCall& call);
void stft(NamedCall& call);
void flatten(NamedCall& call);
void unflatten(NamedCall& call);
void reshape(NamedCall& call);

// ---- joining_rules.cpp ----

/// Note [Labels]
/// As for einsum, a term for each input and then, after "->", for the results. Dimensions with one
/// letter must agree in name. `*` is any number of dimensions that broadcast, and `_` one that is
/// neither checked nor named. An input of lower rank lacks its first letters. One term serves all
/// results; with several, results beyond them get no names.
void by_labels(NamedCall& call);
void matmul(NamedCall& call);
void einsum(NamedCall& call);
void tensordot(NamedCall& call);
void inner(NamedCall& call);
void convolution(NamedCall& call);
void concatenation(NamedCall& call);
void stack(NamedCall& call);
void class_loss(NamedCall& call);
/// For an operator that pairs elements and gives no tensor.
void comparison(NamedCall& call);

// ---- indexing_rules.cpp ----

void gather(NamedCall& call);
void index_select(NamedCall& call);
void index(NamedCall& call);
void index_put(NamedCall& call);
void scatter(NamedCall& call);
void select_scatter(NamedCall& call);

}  // namespace keyrail::names
