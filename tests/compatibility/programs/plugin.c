/* A plugin as a vendor wrote it for ABI 1.0, with one of each thing that can be registered. It is
 * never brought up to date: see docs/compatibility.md. */
#include <keyrail/compile.h>
#include <keyrail/keyrail.h>
#include <keyrail/modes.h>
#include <keyrail/subclass.h>

#include <stdlib.h>
#include <string.h>

#include "sized.h"

static const kr_api* kr;
static const kr_subclass_api* subclass;

/* How often each part has run, in this order, for `vendor::counts`. */
enum { RELU, MODE, KEY, CLAIM, PART_COUNT };
static int64_t counts[PART_COUNT];

static float* elements_of(const kr_tensor* tensor) {
  return (float*)((char*)tensor->storage->handle + tensor->byte_offset);
}

/* ---- The device ---- */

static kr_status allocate(void* state, uint32_t index, kr_stream stream, uint64_t nbytes,
                          void** handle) {
  (void)state, (void)index, (void)stream;
  *handle = malloc(nbytes);
  return *handle != NULL ? KR_OK : kr->fail(KR_ERROR_MEMORY, "the device is full");
}

static void release(void* state, uint32_t index, kr_stream stream, void* handle, uint64_t nbytes) {
  (void)state, (void)index, (void)stream, (void)nbytes;
  free(handle);
}

static kr_status copy(void* state, uint32_t index, const kr_copy* copy) {
  (void)state, (void)index;
  memcpy((char*)copy->target->handle + copy->target_offset,
         (const char*)copy->source->handle + copy->source_offset, copy->nbytes);
  return KR_OK;
}

static kr_status claim(void* state, const kr_graph* graph, uint32_t* labels) {
  (void)state;
  for (uint32_t i = 0; i < graph->node_count; ++i) {
    const kr_graph_node* node = graph->nodes[i];
    labels[i] = node->kind == KR_NODE_CALL && strcmp(node->op->name, "aten::relu") == 0;
    counts[CLAIM] += labels[i];
  }
  return KR_OK;
}

static kr_status leave_uncompiled(void* state, const kr_graph* part, kr_compiled* out) {
  (void)state, (void)part, (void)out;
  return KR_DECLINED;
}

/* The second device, "compiling", is shown each model's graph. */
static const void* compiler_extension(void* state, const char* name) {
  static const kr_compiler compiler = {SIZED(kr_compiler), .claim = claim,
                                       .compile = leave_uncompiled};
  (void)state;
  return strcmp(name, KR_COMPILE_EXTENSION) == 0 ? &compiler : NULL;
}

static kr_status add_devices(kr_plugin* plugin) {
  kr_backend backend = {SIZED(kr_backend), .flags = LATER_FLAG,  .name = "vendor",
                        .device_count = 1, .allocate = allocate, .free = release,
                        .copy = copy};
  kr_device device;
  if (kr->add_backend(plugin, &backend, &device) != KR_OK) {
    return KR_FAILED;
  }
  backend.name = "compiling";
  backend.extension = compiler_extension;
  return kr->add_backend(plugin, &backend, &device);
}

/* ---- Kernels and operators ---- */

static kr_status take_contiguous(void* state, const kr_call* call, const kr_value* args,
                                 const kr_value* results, kr_prepared* out) {
  (void)state, (void)call, (void)out;
  const uint32_t both = args[0].as.tensor->flags & results[0].as.tensor->flags;
  return (both & KR_TENSOR_CONTIGUOUS) != 0 ? KR_OK : KR_DECLINED;
}

static kr_status relu(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  (void)state, (void)call;
  const float* in = elements_of(args[0].as.tensor);
  float* out = elements_of(results[0].as.tensor);
  for (int64_t i = 0; i < args[0].as.tensor->numel; ++i) {
    out[i] = in[i] < 0 ? 0 : in[i];
  }
  ++counts[RELU];
  return KR_OK;
}

static kr_status like_self(void* state, const kr_call* call, const kr_value* args,
                           kr_value* results) {
  (void)state;
  const kr_tensor* self = args[0].as.tensor;
  if (self->ndim != 1) {
    const kr_error error = {SIZED(kr_error), .kind = KR_ERROR_VALUE, .message = "takes a vector"};
    return kr->fail_with(&error);
  }
  const kr_tensor_desc desc = {SIZED(kr_tensor_desc), .dtype = self->dtype, .device = call->device,
                               .ndim = 1, .sizes = self->sizes};
  return kr->declare_result(call, &results[0], &desc, LATER_FLAG);
}

static kr_status scale(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  (void)state, (void)call;
  const kr_tensor* self = args[0].as.tensor;
  for (int64_t i = 0; i < self->numel; ++i) {
    elements_of(results[0].as.tensor)[i] =
        elements_of(self)[i * self->strides[0]] * (float)args[1].as.real;
  }
  return KR_OK;
}

static kr_status give_counts(void* state, const kr_call* call, const kr_value* args,
                             kr_value* results) {
  (void)state, (void)call, (void)args;
  const kr_value list = {KR_KIND_INT_LIST, PART_COUNT, {.ints = counts}};
  return kr->value_copy(&list, &results[0]);
}

static kr_status add_operators(kr_plugin* plugin) {
  const char* scale_schema = "vendor::scale(Tensor self, float by=2.0) -> Tensor";
  const kr_operator_def operators[] = {
      {SIZED(kr_operator_def), .flags = LATER_FLAG, .schema = scale_schema,
       .shape_rule = {like_self}},
      {SIZED(kr_operator_def), .flags = KR_OP_RANDOM, .schema = "vendor::counts() -> int[]",
       .decomposition = {give_counts}}};
  const kr_kernel_def kernels[] = {
      {SIZED(kr_kernel_def), .flags = LATER_FLAG, .schema = scale_schema, .device = "cpu",
       .dtypes = KR_DTYPE_BIT(KR_FLOAT32), .run = {scale}},
      {SIZED(kr_kernel_def), .schema = "aten::relu(Tensor self) -> Tensor", .device = "vendor",
       .dtypes = KR_DTYPE_BIT(KR_FLOAT32), .run = {relu}, .prepare = take_contiguous}};
  for (size_t i = 0; i < 2; ++i) {
    if (kr->add_operator(plugin, &operators[i]) != KR_OK ||
        kr->add_kernel(plugin, &kernels[i]) != KR_OK) {
      return KR_FAILED;
    }
  }
#ifdef KR_LATER
  const kr_kernel_def later = {
      SIZED(kr_kernel_def), .device = "cpu", .run = {scale},
      .schema = "vendor::scale(Tensor self, float by=2.0, LaterType? how=None) -> Tensor"};
  return kr->add_kernel(plugin, &later);
#else
  return KR_OK;
#endif
}

/* ---- Interposers ---- */

static kr_status count_and_proceed(void* state, const kr_call* call, const kr_value* args,
                                   kr_value* results) {
  ++*(int64_t*)state;
  return kr->proceed(call, args, results);
}

static kr_status create_mode(void* state, const kr_option* options, size_t count,
                             kr_mode_instance* out) {
#ifdef KR_LATER
  if (KR_HAS(kr_mode_instance, out, later)) {
    return kr->fail(KR_ERROR_RUNTIME, "the core claims room for a field that it does not know");
  }
#endif
  const int is_function = count == 1 && strcmp(options[0].value, "function") == 0;
  out->flags = LATER_FLAG;
  out->level = is_function ? KR_LEVEL_FUNCTION : KR_LEVEL_DISPATCH;
  out->handler = (kr_closure){count_and_proceed, state};
  return KR_OK;
}

static kr_status add_interposers(kr_plugin* plugin) {
  const kr_modes_api* modes = kr->extension(KR_MODES_EXTENSION);
  const kr_mode_def mode = {SIZED(kr_mode_def), .name = "tally", .state = &counts[MODE],
                            .create = create_mode};
  const kr_key_def key = {SIZED(kr_key_def), .name = "marked", .before = "names",
                          .handler = {count_and_proceed, &counts[KEY]}};
  const kr_type_def type = {SIZED(kr_type_def), .name = "tagged",
                            .override = {subclass->default_override}};
  kr_key_set bit = 0;
  uint32_t number = 0;
  if (kr->add_mode(plugin, &mode) != KR_OK || kr->add_key(plugin, &key, &bit) != KR_OK ||
      modes->add_switch(plugin, "unmarked", bit) != KR_OK) {
    return KR_FAILED;
  }
  return kr->add_type(plugin, &type, &number);
}

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  kr = api;
  subclass = kr->extension(KR_SUBCLASS_EXTENSION);
#ifdef KR_LATER
  if (KR_HAS(kr_api, api, later) || KR_HAS(kr_subclass_api, subclass, later) ||
      kr->extension("later") != NULL) {
    return kr->fail(KR_ERROR_RUNTIME, "the core claims an ability that it does not know");
  }
#endif
  if (add_devices(plugin) != KR_OK || add_operators(plugin) != KR_OK) {
    return KR_FAILED;
  }
  return add_interposers(plugin);
}

KR_PLUGIN_ENTRY(start);
