// `x[i, 1:, ..., None, mask]` as select, slice, unsqueeze and index.
#pragma once

#include "sugar.hpp"

namespace keyrail::script {

Term read_elements(Builder& builder, const Term& tensor, const Sugar& index);
/// `value` is a tensor, a number or a list of numbers.
void write_elements(Builder& builder, const Term& tensor, const Sugar& index, const Term& value);

}  // namespace keyrail::script
