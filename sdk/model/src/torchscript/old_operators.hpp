// The operators whose meaning has changed since an archive's format version.
#pragma once

#include "code.hpp"

namespace keyrail::torchscript {

/// Script functions with the old meanings.
const CodeFile& old_operators();

/// The names of those that stand for `op`, such as "aten::div", in an archive of that version.
std::vector<std::string_view> old_forms_of(std::string_view op, int64_t version);

}  // namespace keyrail::torchscript
