// Which subclasses among a call's arguments get a say, and in what order.
#pragma once

#include <span>
#include <vector>

#include "registry/published.hpp"

namespace keyrail::core {

bool derives_from(const Type* type, const Type* base);

/// The types of the tensors that carry `key`, in argument order, but each before its bases.
std::vector<const Type*> subclasses_in(std::span<const kr_value> args, kr_key_set key);

/// Whether a wrapper among the arguments takes this operator whole.
bool wrapper_claims(std::span<const kr_value> args, const kr_operator& op);

}  // namespace keyrail::core
