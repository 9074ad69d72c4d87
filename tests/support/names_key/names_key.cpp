// Provides the key that named tensors carry. It passes calls on, so results have no names.
#include <keyrail/plugin.hpp>

KEYRAIL_PLUGIN(plugin) {
  auto key = keyrail::sized<kr_key_def>();
  key.name = "names";
  key.handler.function = [](void*, const kr_call* call, const kr_value* args, kr_value* results) {
    return keyrail::api().proceed(call, args, results);
  };
  plugin.add_key(key);
}
