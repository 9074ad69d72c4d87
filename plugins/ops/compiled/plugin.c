/* A compiled part of a model is called through this operator, so that dispatch modes see it.
 *
 * `part` is an empty tensor. Whoever loaded the model has attached a kr_closure to it, under the
 * operator's address. No file can forge that. */
#include <keyrail/keyrail.h>

static const char schema[] = "compiled::part(Tensor part, Any[] inputs, Device device) -> Any[]";

static kr_status run(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  const kr_api* api = state;
  const kr_closure* part = api->tensor_attach(args[0].as.tensor, call->op, NULL, NULL);
  if (part == NULL) {
    return api->fail(KR_ERROR_VALUE, "only the model that has a compiled part can call it");
  }
  return part->function(part->state, call, args, results);
}

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  const kr_operator_def op = {
      .struct_size = sizeof(op), .flags = KR_OP_DATA_DEPENDENT, .schema = schema};
  const kr_kernel_def kernel = {
      .struct_size = sizeof(kernel), .schema = schema, .run = {run, (void*)api}};
  return api->add_operator(plugin, &op) == KR_OK ? api->add_kernel(plugin, &kernel) : KR_FAILED;
}

KR_PLUGIN_ENTRY(start);
