// Everything that a host needs.
#pragma once

#include <keyrail/discovery.hpp>
#include <keyrail/mode.hpp>
#include <keyrail/operator.hpp>
#include <keyrail/scope.hpp>
#include <keyrail/tensor.hpp>
