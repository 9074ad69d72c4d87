// Tests of a value's type, and what follows from them. One that the types decide is a constant.
#pragma once

#include "builder.hpp"

namespace keyrail::script {

/// `left is right`, or with `is_same` false `left is not right`. Nothing unless one is None.
std::optional<Term> test_none(Builder& builder, const Term& left, const Term& right, bool is_same);

/// Whether it is an instance of one of `types`, or a container of one of `kinds`.
Term test_instance(Builder& builder, const Term& term, const std::vector<Type>& types,
                   const std::vector<TypeKind>& kinds = {});

/// `not`, of a bool.
Term negate(Builder& builder, const Term& condition);

/// What holds when both hold, and when one of the two holds.
Refinements both(Refinements first, const Refinements& second);
Refinements one_of(const Refinements& first, const Refinements& second);

}  // namespace keyrail::script
