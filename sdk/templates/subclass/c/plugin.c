/* The tensor type "acme". Its tensors carry a unit, and two that differ in it cannot be added. */
#include <keyrail/subclass.h>

#include <string.h>

static const kr_api* kr;
static const kr_subclass_api* subclass;
static uint32_t type;

/* NULL for a value that has none. */
static const kr_value* unit_of(const kr_value* value) {
  const kr_field* fields = NULL;
  const size_t count =
      value->kind == KR_KIND_TENSOR ? subclass->metadata(value->as.tensor, &fields) : 0;
  for (size_t i = 0; i < count; ++i) {
    if (strcmp(fields[i].name, "unit") == 0 && fields[i].value.kind == KR_KIND_STRING) {
      return &fields[i].value;
    }
  }
  return NULL;
}

/* Sees each call on a tensor of this type, as it was written. */
static kr_status handle(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  (void)state;
  if (strcmp(call->op->name, "aten::add.Tensor") == 0) {
    const kr_value* left = unit_of(&args[0]);
    const kr_value* right = unit_of(&args[1]);
    if (left != NULL && right != NULL &&
        (left->size != right->size || memcmp(left->as.string, right->as.string, left->size) != 0)) {
      return kr->fail(KR_ERROR_VALUE, "the units differ");
    }
  }
  /* Runs the operator, and gives its results the type and metadata of the first such argument. */
  return subclass->run_default_override(type, call, args, results);
}

/* How a host makes such a tensor, in any language. It shares the storage of `x`. */
static kr_status wrap(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  (void)state, (void)call;
  const kr_field unit = {"unit", args[1]};
  kr_tensor* wrapped = NULL;
  const kr_status status = subclass->as_subclass(args[0].as.tensor, type, &unit, 1, &wrapped);
  if (status == KR_OK) {
    kr->value_release(&results[0]); /* The caller may have offered a destination. */
    results[0] = (kr_value){.kind = KR_KIND_TENSOR, .as.tensor = wrapped};
  }
  return status;
}

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  kr = api;
  subclass = api->extension(KR_SUBCLASS_EXTENSION);
  const kr_type_def type_def = {
      .struct_size = sizeof(type_def), .name = "acme", .override = {.function = handle}};
  const kr_operator_def wrap_def = {.struct_size = sizeof(wrap_def),
                                    .schema = "acme::wrap(Tensor(a) x, str unit) -> Tensor(a)",
                                    .decomposition = {.function = wrap}};
  const kr_status status = kr->add_type(plugin, &type_def, &type);
  return status == KR_OK ? kr->add_operator(plugin, &wrap_def) : status;
}

KR_PLUGIN_ENTRY(start);
