// Turns the arguments of a call into others of the right kinds that are unlikely to be valid.
#pragma once

#include "cases/random.hpp"

#include <keyrail/operator.hpp>

#include <vector>

/// Arguments like these, but for one to three changes. Their tensors are new, so the call may write
/// to them.
std::vector<keyrail::Value> mutated(keyrail::Operator op, const std::vector<keyrail::Value>& args,
                                    keyrail::conform::Random& random);

/// Equal arguments in other memory. Tensors that shared a storage still do.
std::vector<keyrail::Value> duplicated(const std::vector<keyrail::Value>& args);

/// The same arguments, but some tensors have names, a subclass or a wrapper.
std::vector<keyrail::Value> dressed(std::vector<keyrail::Value> args,
                                    keyrail::conform::Random& random);
