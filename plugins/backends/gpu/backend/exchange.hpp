#pragma once

#include <keyrail/dlpack.h>

namespace keyrail::gpu {

/// The table of the extension "dlpack".
const kr_dlpack_backend& dlpack_extension();

}  // namespace keyrail::gpu
