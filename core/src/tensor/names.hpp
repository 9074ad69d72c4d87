// The names struct and its rules. Carrying names through operators is a plugin's work.
#pragma once

#include <keyrail/keyrail.h>

#include <span>

namespace keyrail::core {

void set_names(kr_tensor& tensor, std::span<const char* const> names);
void drop_names(kr_tensor& tensor) noexcept;
const kr_names* visible_names(const kr_tensor* tensor) noexcept;

}  // namespace keyrail::core
