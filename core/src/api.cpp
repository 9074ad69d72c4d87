// The function table. Each entry checks its pointers and lets no exception out.
#include <keyrail/keyrail.h>

#include <utility>

#include "dispatch/binding.hpp"
#include "dispatch/choice.hpp"
#include "dispatch/dispatcher.hpp"
#include "dispatch/interposers.hpp"
#include "dispatch/modes.hpp"
#include "dispatch/modes_extension.hpp"
#include "dispatch/overrides.hpp"
#include "entry_points.hpp"
#include "inspection/extension.hpp"
#include "inspection/plugins.hpp"
#include "loader/catalog.hpp"
#include "loader/search_path.hpp"
#include "registry/lookup.hpp"
#include "registry/publish.hpp"
#include "sized.hpp"
#include "tensor/names.hpp"
#include "tensor/storage.hpp"
#include "tensor/tensor.hpp"

namespace keyrail::core {
namespace {

std::string_view text_of(const char* text) { return required(text, "a name or path"); }

template <class Body>
kr_status locked(Body&& body) noexcept {
  return shielded([&] {
    const RegistryLock lock;
    body();
  });
}

// Visitors run outside the lock, since they may wait for other threads.
template <class Make>
auto gathered(Make&& make) {
  const RegistryLock lock;
  return make();
}

kr_status show_texts(kr_text_visitor visit, void* user, const auto& make_list) noexcept {
  return shielded([&] {
    required(visit, "the visitor");
    for (const std::string& text : gathered(make_list)) {
      visit(user, text.c_str());
    }
  });
}

// For what takes over a caller's data, and so must let go of that on any failure.
template <class T>
kr_status give_or_release(T** out, const auto& make, void (*release)(T*)) noexcept {
  return shielded([&] {
    T* made = make();
    if (out == nullptr) {
      release(made);
    }
    *required(out, "the out parameter") = made;
  });
}

void set_plugin_keys(kr_key_set& set, kr_key_set keys, int on) {
  set = on != 0 ? set | (keys & KR_PLUGIN_KEYS) : set & ~(keys & KR_PLUGIN_KEYS);
}

const void* find_extension(const char* name) {
  const std::string_view wanted = name != nullptr ? name : "";
  if (wanted == KR_MODES_EXTENSION) {
    return &modes_extension;
  }
  if (wanted == KR_SUBCLASS_EXTENSION) {
    return &subclass_api;
  }
  if (wanted == KR_BIND_EXTENSION) {
    return &bind_extension;
  }
  if (wanted == KR_INSPECT_EXTENSION) {
    return &inspect_extension;
  }
  return nullptr;
}

constexpr void add_errors(kr_api& api) {
  api.fail = fail;
  api.fail_with = fail_with;
  api.last_error = last_error;
  api.warn = warn;
  api.set_warning_handler = set_warning_handler;
}

constexpr void add_storage(kr_api& api) {
  api.storage_allocate = [](kr_device device, uint64_t nbytes, uint32_t flags, kr_storage** out) {
    return give(out, [&] { return allocate_storage(device, nbytes, flags); });
  };
  api.storage_wrap = [](kr_device device, void* handle, uint64_t nbytes, uint32_t flags,
                        kr_deleter release, void* owner, kr_storage** out) {
    const auto wrap = [&] { return wrap_storage(device, handle, nbytes, flags, release, owner); };
    return give_or_release(out, wrap, release_storage);
  };
  api.storage_retain = retain_storage;
  api.storage_release = release_storage;
  api.storage_copy = [](kr_storage* target, uint64_t target_offset, kr_storage* source,
                        uint64_t source_offset, uint64_t nbytes) {
    return shielded(
        [&] { copy_storage(given(target), target_offset, given(source), source_offset, nbytes); });
  };
  api.storage_note_write = [](kr_storage* storage) {
    return shielded([&] { note_write(given(storage)); });
  };
  api.storage_attach = [](kr_storage* storage, const void* key, void* data, kr_deleter release) {
    return object_of(storage).attachments.attach(key, data, release);
  };
}

constexpr void add_tensors(kr_api& api) {
  api.tensor_empty = [](const kr_tensor_desc* desc, kr_tensor** out) {
    return give(out, [&] { return empty_tensor(given_whole(desc)); });
  };
  api.tensor_view = [](const kr_tensor_desc* desc, kr_storage* storage, uint64_t byte_offset,
                       kr_tensor** out) {
    return give(out, [&] { return view_tensor(given_whole(desc), storage, byte_offset); });
  };
  api.tensor_retain = retain_tensor;
  api.tensor_release = release_tensor;
  api.tensor_assign = [](kr_tensor* tensor, const kr_tensor* source) {
    return shielded([&] { assign_tensor(given(tensor), given(source)); });
  };
  api.tensor_attach = [](kr_tensor* tensor, const void* key, void* data, kr_deleter release) {
    return object_of(tensor).attachments.attach(key, data, release);
  };
  api.tensor_set_keys = [](kr_tensor* tensor, kr_key_set keys, int on) {
    set_plugin_keys(tensor->keys, keys, on);
  };
  api.tensor_set_names = [](kr_tensor* tensor, const char* const* names, size_t count) {
    return shielded([&] { set_names(given(tensor), list_of(names, count)); });
  };
  api.tensor_names = visible_names;
  api.value_copy = [](const kr_value* value, kr_value* out) {
    return give(out, [&] { return copy_value(given(value)); });
  };
  api.value_release = release_value;
}

constexpr void add_calls(kr_api& api) {
  api.find_operator = [](const char* name, const kr_operator** out) {
    return give(out, [&] { return &find_operator(text_of(name)); });
  };
  api.call = call;
  api.proceed = proceed;
  api.decompose = decompose;
  api.declare_result = [](const kr_call* call, kr_value* slot, const kr_tensor_desc* desc,
                          uint32_t flags) {
    return shielded([&] { declare_result(&given(call), slot, given_whole(desc), flags); });
  };
}

constexpr void add_thread(kr_api& api) {
  api.scope = [] { return this_thread.scope; };
  api.swap_scope = [](const kr_scope* scope) {
    return std::exchange(this_thread.scope, scope != nullptr ? scope : &default_scope);
  };
  api.excluded_keys = [] { return this_thread.excluded; };
  api.set_excluded_keys = [](kr_key_set keys) { this_thread.excluded = keys; };
  api.thread_keys = [] {
    // If KEYRAIL_MODES is wrong the key of a first call stays, and that call gives the error.
    if ((this_thread.keys & key_first_call) != 0) [[unlikely]] {
      shielded(enter_ambient_modes);
    }
    return this_thread.keys & ~key_traced;
  };
  api.set_thread_keys = [](kr_key_set keys, int on) {
    set_plugin_keys(this_thread.keys, keys, on);
  };
}

constexpr void add_modes(kr_api& api) {
  api.mode_create = [](const char* spec, const kr_option* options, size_t count, kr_mode** out) {
    return give(out, [&] { return create_mode(text_of(spec), list_of(options, count)); });
  };
  api.mode_wrap = [](const char* name, const kr_mode_instance* instance, kr_mode** out) {
    return give_or_release(
        out, [&] { return wrap_mode(name, given(instance)); }, release_mode);
  };
  api.mode_retain = [](kr_mode* mode) {
    if (mode != nullptr) {
      ++mode->references;
    }
  };
  api.mode_release = release_mode;
  api.mode_name = [](const kr_mode* mode) { return mode->name.c_str(); };
  api.mode_push = [](kr_mode* mode) { return shielded([&] { push_mode(given(mode)); }); };
  api.mode_pop = [](kr_mode* mode) { return shielded([&] { pop_mode(given(mode)); }); };
  api.mode_stack = list_modes;
}

constexpr void add_lookups(kr_api& api) {
  api.find_device = [](const char* name, kr_device* out) {
    return give(out, [&] { return name != nullptr ? find_device(name) : host_device(); });
  };
  api.backend = [](kr_device device) {
    const Backend* backend = find_backend(device);
    return backend != nullptr ? &backend->table : nullptr;
  };
  api.synchronize = [](kr_device device) { return shielded([&] { synchronize(device); }); };
  api.find_key = [](const char* name, kr_key_set* out) {
    return give(out, [&] { return find_key(text_of(name)); });
  };
  api.find_type = [](const char* name, uint32_t* out) {
    return give(out, [&] { return find_type(text_of(name)); });
  };
  api.type = [](uint32_t number) {
    const Type* type = numbered_type(number);
    return type != nullptr ? &type->def : nullptr;
  };
}

constexpr void add_discovery(kr_api& api) {
  api.add_search_folder = [](const char* path) {
    return locked([&] {
      add_search_folder(std::string(text_of(path)));
      catalog().refresh();
    });
  };
  api.ignore_environment = [] { return locked(ignore_environment); };
  api.setting = setting_if_any;
  api.list_search_folders = [](kr_text_visitor visit, void* user) {
    return show_texts(visit, user, search_folders);
  };
  api.list_plugins = [](kr_plugin_visitor visit, void* user) {
    return shielded([&] { show_plugins(required(visit, "the visitor"), user); });
  };
  api.list_provided = [](kr_provision what, kr_text_visitor visit, void* user) {
    return show_texts(visit, user, [&] {
      return what < provision_keys.size() ? catalog().provided(what) : std::vector<std::string>();
    });
  };
  api.list_operators = [](const char* name_space, kr_operator_visitor visit, void* user) {
    return shielded([&] {
      required(visit, "the visitor");
      for (const Operator* op : operators_in(text_of(name_space))) {
        visit(user, op);
      }
    });
  };
  api.find_route = [](const kr_operator* op, kr_device device, kr_dtype_set dtypes, kr_route* out) {
    return shielded([&] {
      if (!KR_HAS(kr_route, &given(out), plugin)) {
        raise_too_short("kr_route", out->struct_size);
      }
      write_sized(*out, find_route(static_cast<const Operator&>(given(op)), device, dtypes));
    });
  };
  api.load_plugin = [](const char* name) { return locked([&] { catalog().load(text_of(name)); }); };
  api.unload_plugin = [](const char* name) {
    return locked([&] { catalog().unload(text_of(name)); });
  };
  api.generation = generation;
}

constexpr void add_registration(kr_api& api) {
  api.add_operator = [](kr_plugin* plugin, const kr_operator_def* def) {
    return shielded([&] { add_operator(plugin, given(def)); });
  };
  api.add_kernel = [](kr_plugin* plugin, const kr_kernel_def* def) {
    return shielded([&] { add_kernel(plugin, given(def)); });
  };
  api.add_fallback = [](kr_plugin* plugin, kr_closure fallback) {
    return shielded([&] { add_fallback(plugin, fallback); });
  };
  api.add_backend = [](kr_plugin* plugin, const kr_backend* backend, kr_device* first) {
    return give(first, [&] { return add_backend(plugin, given(backend)); });
  };
  api.add_mode = [](kr_plugin* plugin, const kr_mode_def* def) {
    return shielded([&] { add_mode(plugin, given(def)); });
  };
  api.add_key = [](kr_plugin* plugin, const kr_key_def* def, kr_key_set* out) {
    return give(out, [&] { return add_key(plugin, given(def)); });
  };
  api.add_type = [](kr_plugin* plugin, const kr_type_def* def, uint32_t* out) {
    return give(out, [&] { return add_type(plugin, given(def)); });
  };
}

constexpr kr_api table = [] {
  kr_api api{};
  api.struct_size = sizeof(kr_api);
  api.abi_major = KR_ABI_MAJOR;
  api.abi_minor = KR_ABI_MINOR;
  api.version = KEYRAIL_VERSION;
  api.extension = find_extension;
  add_errors(api);
  add_storage(api);
  add_tensors(api);
  add_calls(api);
  add_thread(api);
  add_modes(api);
  add_lookups(api);
  add_discovery(api);
  add_registration(api);
  return api;
}();

}  // namespace
}  // namespace keyrail::core

const kr_api* kr_get_api() { return &keyrail::core::table; }
