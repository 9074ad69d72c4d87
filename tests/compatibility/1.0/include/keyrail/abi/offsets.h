/* Where the ABI's fields lie on 64-bit machines. A line here is never changed, only added. */
#ifndef KEYRAIL_ABI_OFFSETS_H
#define KEYRAIL_ABI_OFFSETS_H

#include <assert.h>
#include <keyrail/abi/api.h>

#define KR_AT(type, field, offset) \
  static_assert(offsetof(type, field) == (offset), #type "." #field)

static_assert(sizeof(void*) == 8, "Keyrail needs a 64-bit machine");
static_assert(sizeof(kr_value) == 16, "values are passed in arrays");
static_assert(sizeof(kr_scope) <= KR_MAX_SCOPE_BYTES, "others copy a scope");

KR_AT(kr_error, kind, 4);
KR_AT(kr_error, message, 8);
KR_AT(kr_error, plugin, 16);
KR_AT(kr_error, op, 24);

KR_AT(kr_device, backend, 0);
KR_AT(kr_device, index, 2);

KR_AT(kr_storage, flags, 4);
KR_AT(kr_storage, handle, 8);
KR_AT(kr_storage, nbytes, 16);
KR_AT(kr_storage, version, 24);
KR_AT(kr_storage, device, 32);

KR_AT(kr_names, count, 4);
KR_AT(kr_names, names, 8);

KR_AT(kr_tensor, flags, 4);
KR_AT(kr_tensor, references, 8);
KR_AT(kr_tensor, keys, 16);
KR_AT(kr_tensor, dtype, 24);
KR_AT(kr_tensor, device, 28);
KR_AT(kr_tensor, ndim, 32);
KR_AT(kr_tensor, layout, 36);
KR_AT(kr_tensor, sizes, 40);
KR_AT(kr_tensor, strides, 48);
KR_AT(kr_tensor, numel, 56);
KR_AT(kr_tensor, storage, 64);
KR_AT(kr_tensor, byte_offset, 72);
KR_AT(kr_tensor, names, 80);
KR_AT(kr_tensor, type, 88);

KR_AT(kr_tensor_desc, dtype, 4);
KR_AT(kr_tensor_desc, device, 8);
KR_AT(kr_tensor_desc, ndim, 12);
KR_AT(kr_tensor_desc, sizes, 16);
KR_AT(kr_tensor_desc, strides, 24);
KR_AT(kr_tensor_desc, layout, 32);
KR_AT(kr_tensor_desc, type, 36);

KR_AT(kr_value, kind, 0);
KR_AT(kr_value, size, 4);
KR_AT(kr_value, as, 8);

KR_AT(kr_argument, flags, 4);
KR_AT(kr_argument, name, 8);
KR_AT(kr_argument, type, 16);
KR_AT(kr_argument, kinds, 24);
KR_AT(kr_argument, default_value, 32);

KR_AT(kr_operator, flags, 4);
KR_AT(kr_operator, name, 8);
KR_AT(kr_operator, schema, 16);
KR_AT(kr_operator, plugin, 24);
KR_AT(kr_operator, argument_count, 32);
KR_AT(kr_operator, result_count, 36);
KR_AT(kr_operator, arguments, 40);
KR_AT(kr_operator, results, 48);

KR_AT(kr_site, line, 4);
KR_AT(kr_site, file, 8);
KR_AT(kr_site, module_path, 16);

KR_AT(kr_scope, threads, 4);
KR_AT(kr_scope, fallback, 8);
KR_AT(kr_scope, stream_device, 12);
KR_AT(kr_scope, stream, 16);
KR_AT(kr_scope, site, 24);

KR_AT(kr_call, argument_count, 4);
KR_AT(kr_call, op, 8);
KR_AT(kr_call, device, 16);
KR_AT(kr_call, stream, 24);
KR_AT(kr_call, scope, 32);
KR_AT(kr_call, prepared, 40);

KR_AT(kr_closure, function, 0);
KR_AT(kr_closure, state, 8);

KR_AT(kr_copy, direction, 4);
KR_AT(kr_copy, target, 8);
KR_AT(kr_copy, target_offset, 16);
KR_AT(kr_copy, source, 24);
KR_AT(kr_copy, source_offset, 32);
KR_AT(kr_copy, nbytes, 40);
KR_AT(kr_copy, stream, 48);

KR_AT(kr_device_info, description, 8);
KR_AT(kr_device_info, memory_bytes, 16);

KR_AT(kr_backend, flags, 4);
KR_AT(kr_backend, name, 8);
KR_AT(kr_backend, state, 16);
KR_AT(kr_backend, device_count, 24);
KR_AT(kr_backend, allocate, 32);
KR_AT(kr_backend, free, 40);
KR_AT(kr_backend, copy, 48);
KR_AT(kr_backend, describe, 56);
KR_AT(kr_backend, stream_wait, 64);
KR_AT(kr_backend, stream_create, 72);
KR_AT(kr_backend, stream_destroy, 80);
KR_AT(kr_backend, event_record, 88);
KR_AT(kr_backend, event_await, 96);
KR_AT(kr_backend, event_destroy, 104);
KR_AT(kr_backend, unpack, 112);
KR_AT(kr_backend, extension, 120);

KR_AT(kr_entry, abi_major, 4);
KR_AT(kr_entry, abi_minor, 6);
KR_AT(kr_entry, start, 8);
KR_AT(kr_entry, dtypes, 16);
KR_AT(kr_entry, kinds, 24);

KR_AT(kr_operator_def, flags, 4);
KR_AT(kr_operator_def, schema, 8);
KR_AT(kr_operator_def, shape_rule, 16);
KR_AT(kr_operator_def, adapter, 32);
KR_AT(kr_operator_def, decomposition, 48);

KR_AT(kr_prepared, data, 0);
KR_AT(kr_prepared, release, 8);

KR_AT(kr_kernel_def, flags, 4);
KR_AT(kr_kernel_def, schema, 8);
KR_AT(kr_kernel_def, device, 16);
KR_AT(kr_kernel_def, dtypes, 24);
KR_AT(kr_kernel_def, run, 32);
KR_AT(kr_kernel_def, prepare, 48);

KR_AT(kr_mode_instance, flags, 4);
KR_AT(kr_mode_instance, level, 8);
KR_AT(kr_mode_instance, handler, 16);
KR_AT(kr_mode_instance, leave, 32);
KR_AT(kr_mode_instance, destroy, 40);

KR_AT(kr_option, name, 0);
KR_AT(kr_option, value, 8);

KR_AT(kr_mode_def, name, 8);
KR_AT(kr_mode_def, state, 16);
KR_AT(kr_mode_def, create, 24);

KR_AT(kr_key_def, name, 8);
KR_AT(kr_key_def, before, 16);
KR_AT(kr_key_def, after, 24);
KR_AT(kr_key_def, handler, 32);

KR_AT(kr_type_def, base, 4);
KR_AT(kr_type_def, name, 8);
KR_AT(kr_type_def, override, 16);
KR_AT(kr_type_def, dispatch, 32);
KR_AT(kr_type_def, operators, 48);
KR_AT(kr_type_def, operator_count, 56);

KR_AT(kr_plugin_info, status, 4);
KR_AT(kr_plugin_info, name, 8);
KR_AT(kr_plugin_info, version, 16);
KR_AT(kr_plugin_info, description, 24);
KR_AT(kr_plugin_info, reason, 32);
KR_AT(kr_plugin_info, manifest_path, 40);
KR_AT(kr_plugin_info, library_path, 48);
KR_AT(kr_plugin_info, priority, 56);
KR_AT(kr_plugin_info, loaded, 60);

KR_AT(kr_route, kind, 4);
KR_AT(kr_route, plugin, 8);

KR_AT(kr_api, extension, 16);
KR_AT(kr_api, fail, 24);
KR_AT(kr_api, storage_allocate, 64);
KR_AT(kr_api, tensor_empty, 120);
KR_AT(kr_api, value_copy, 192);
KR_AT(kr_api, find_operator, 208);
KR_AT(kr_api, scope, 248);
KR_AT(kr_api, mode_create, 296);
KR_AT(kr_api, find_device, 360);
KR_AT(kr_api, add_search_folder, 408);
KR_AT(kr_api, add_operator, 496);
KR_AT(kr_api, add_type, 544);

#undef KR_AT

#endif
