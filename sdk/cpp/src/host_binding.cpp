// Alone in its file, so that the linker leaves it out of plugins, which define the table
// themselves.
#include <keyrail/api.hpp>

namespace keyrail::detail {

const kr_api* api_table = nullptr;

namespace {
__attribute__((constructor(101))) void bind_to_core() { api_table = kr_get_api(); }
}  // namespace

}  // namespace keyrail::detail
