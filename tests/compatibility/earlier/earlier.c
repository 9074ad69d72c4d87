/* A plugin as if from before there were bfloat16 and floats as values. Its kernel gives 1, where
 * the operator's decomposition gives 0. */
#include <keyrail/keyrail.h>

#include <stddef.h>

static kr_status give(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  (void)call, (void)args;
  results[0] = (kr_value){KR_KIND_INT, 0, {.integer = state != NULL}};
  return KR_OK;
}

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  static char one;
  const kr_operator_def op = {.struct_size = sizeof(op),
                              .schema =
                                  "earlier::ran(Tensor self, Scalar by, Tensor? other, Tensor[]? "
                                  "more, ScalarType? dtype) -> int",
                              .decomposition = {give, NULL}};
  const kr_kernel_def kernel = {
      .struct_size = sizeof(kernel), .schema = op.schema, .device = "cpu", .run = {give, &one}};
  return api->add_operator(plugin, &op) == KR_OK ? api->add_kernel(plugin, &kernel) : KR_FAILED;
}

KR_EXPORT const kr_entry kr_plugin_entry;
const kr_entry kr_plugin_entry = {.struct_size = sizeof(kr_entry),
                                  .abi_major = KR_ABI_MAJOR,
                                  .start = start,
                                  .dtypes = KR_ALL_DTYPES & ~KR_DTYPE_BIT(KR_BFLOAT16),
                                  .kinds = KR_ALL_KINDS & ~KR_KIND_BIT(KR_KIND_FLOAT)};
