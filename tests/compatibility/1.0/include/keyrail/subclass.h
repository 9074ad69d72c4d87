/* The extension "subclass": tensor subclasses and the override protocol.
 *
 *   const kr_subclass_api* subclass = api->extension(KR_SUBCLASS_EXTENSION);
 *
 * A type itself comes from kr_api.add_type or kr_api.find_type, and 0 is that of a plain tensor. */
#ifndef KEYRAIL_SUBCLASS_H
#define KEYRAIL_SUBCLASS_H

#include <keyrail/keyrail.h>

#define KR_SUBCLASS_EXTENSION "subclass"

/* One item of a tensor's metadata. A wrapper keeps its inner tensors in these. The core copies the
 * name and the value. */
typedef struct kr_field {
  const char* name;
  kr_value value;
} kr_field;

typedef struct kr_subclass_api {
  uint32_t struct_size;
  uint32_t reserved;

  /* ---- Types and metadata. None of these calls an operator. ---- */

  /* Every type derives from itself and from 0. */
  int (*derives_from)(uint32_t type, uint32_t base);
  /* Gives the number of fields. They never change, and live as long as the tensor. */
  size_t (*metadata)(const kr_tensor* tensor, const kr_field** out);
  /* A new handle of that type: the same storage, names and added keys, no attachments. It keeps the
   * metadata if one type derives from the other and neither is 0. `fields` add to it or replace. */
  kr_status (*as_subclass)(const kr_tensor* tensor, uint32_t type, const kr_field* fields,
                           size_t count, kr_tensor** out);
  /* The same, with the type and the metadata of `like`. */
  kr_status (*wrap_like)(const kr_tensor* tensor, const kr_tensor* like, const kr_field* fields,
                         size_t count, kr_tensor** out);
  /* A tensor with no storage. `desc->type` must have a `dispatch`. */
  kr_status (*make_wrapper)(const kr_tensor_desc* desc, const kr_field* fields, size_t count,
                            kr_tensor** out);

  /* ---- Handlers. These are for a handler's own call, on its thread. ---- */

  /* The default handler, as a kr_type_def's `override`, with NULL state. It declines unless its
   * type derives from every type present. Then it passes the call on and wraps the results. */
  kr_function default_override;
  /* The same, for the handler of `type` to end in. */
  kr_status (*run_default_override)(uint32_t type, const kr_call* call, const kr_value* args,
                                    kr_value* results);
  /* Its first half: the first argument whose type derives from every type present, provided that
   * this type has the handler of `type`, as its own or inherited. Borrowed, or NULL. */
  const kr_tensor* (*leading_argument)(uint32_t type, const kr_call* call, const kr_value* args);
  /* Its second half: gives the type and metadata of `like` to each tensor among these owned values
   * that is not of that type already. NULL makes them plain. Wrappers stay as they are. */
  kr_status (*wrap_results)(const kr_tensor* like, kr_value* results, size_t count);

  /* ---- The protocol ---- */

  /* Whether a call on tensors with these keys would meet a function mode or an override now. */
  int (*keys_meet_override)(kr_key_set keys);
  /* Makes a function of the host's or a plugin's known to handlers, as an operator that is listed
   * nowhere and lives as long as the process. `body` runs when they pass the call on. */
  kr_status (*define_function)(const char* schema, kr_closure body, const kr_operator** out);
  /* As kr_api.call, for a function that found kr_has_override true. Fails if it is false. */
  kr_status (*handle_override)(const kr_operator* function, const kr_value* args, size_t count,
                               kr_value* results);
  /* The operators of every plugin that can be loaded, sorted by name. */
  kr_status (*overridable_functions)(kr_operator_visitor visit, void* user);
} kr_subclass_api;

static_assert(offsetof(kr_field, value) == 8, "kr_field.value");
static_assert(offsetof(kr_subclass_api, derives_from) == 8, "kr_subclass_api.derives_from");
static_assert(offsetof(kr_subclass_api, default_override) == 48,
              "kr_subclass_api.default_override");
static_assert(offsetof(kr_subclass_api, overridable_functions) == 104,
              "kr_subclass_api.overridable_functions");

/* Only a value that is itself a tensor counts: a list does not. */
static inline int kr_has_override(const kr_subclass_api* subclass, const kr_value* values,
                                  size_t count) {
  kr_key_set keys = 0;
  for (size_t i = 0; i < count; ++i) {
    keys |= values[i].kind == KR_KIND_TENSOR && values[i].as.tensor ? values[i].as.tensor->keys : 0;
  }
  return subclass->keys_meet_override(keys);
}

static inline int kr_has_override_unary(const kr_subclass_api* subclass, const kr_tensor* tensor) {
  return subclass->keys_meet_override(tensor ? tensor->keys : 0);
}

#endif
