// Finds things by name, loading their plugins as needed.
#pragma once

#include <string_view>
#include <vector>

#include "registry/published.hpp"

namespace keyrail::core {

struct ModeFactory;

std::string_view without_default_overload(std::string_view name);

const Operator& find_operator(std::string_view name);
/// NULL if no plugin that can be loaded declares it.
const Operator* find_operator_if_any(std::string_view name);
std::vector<const Operator*> operators_in(std::string_view name_space);

kr_device find_device(std::string_view name);
/// Takes the lock only on the first use after plugins have changed.
kr_device host_device();
void forget_host_device() noexcept;

const ModeFactory& find_mode(std::string_view name);
kr_key_set find_key(std::string_view name);
uint32_t find_type(std::string_view name);

}  // namespace keyrail::core
