// Everything that a host needs. <keyrail/api.hpp> has the rules of ownership and threads.
#pragma once

#include <keyrail/aten.hpp>
#include <keyrail/discovery.hpp>
#include <keyrail/mode.hpp>
#include <keyrail/mode_stack.hpp>
#include <keyrail/names.hpp>
#include <keyrail/operator.hpp>
#include <keyrail/overrides.hpp>
#include <keyrail/print.hpp>
#include <keyrail/scope.hpp>
#include <keyrail/subclass.hpp>
#include <keyrail/tensor.hpp>

// Models are in a library of their own, Keyrail::model.
#if __has_include(<keyrail/model.hpp>)
#include <keyrail/model.hpp>
#include <keyrail/tensor_files.hpp>
#endif
