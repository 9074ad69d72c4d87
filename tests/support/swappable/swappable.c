/* The device "npu". Its one kernel, for aten::neg, shows which build ran: it gives -BUILD * x. */
#include <keyrail/keyrail.h>

#include <stdlib.h>
#include <string.h>

static const kr_api* kr;

static kr_status allocate(void* state, uint32_t index, kr_stream stream, uint64_t nbytes,
                          void** handle) {
  (void)state, (void)index, (void)stream;
  *handle = malloc(nbytes);
  return *handle != NULL ? KR_OK : kr->fail(KR_ERROR_MEMORY, "the npu is full");
}

static void release(void* state, uint32_t index, kr_stream stream, void* handle, uint64_t nbytes) {
  (void)state, (void)index, (void)stream, (void)nbytes;
  free(handle);
}

static kr_status copy(void* state, uint32_t index, const kr_copy* range) {
  (void)state, (void)index;
  memcpy((char*)range->target->handle + range->target_offset,
         (const char*)range->source->handle + range->source_offset, range->nbytes);
  return KR_OK;
}

static float* elements(const kr_tensor* tensor) {
  return (float*)((char*)tensor->storage->handle + tensor->byte_offset);
}

static kr_status take_contiguous(void* state, const kr_call* call, const kr_value* args,
                                 const kr_value* results, kr_prepared* out) {
  (void)state, (void)call, (void)out;
  const uint32_t flags = args[0].as.tensor->flags & results[0].as.tensor->flags;
  return (flags & KR_TENSOR_CONTIGUOUS) != 0 ? KR_OK : KR_DECLINED;
}

static kr_status neg(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  (void)state, (void)call;
  for (int64_t i = 0; i < args[0].as.tensor->numel; ++i) {
    elements(results[0].as.tensor)[i] = -BUILD * elements(args[0].as.tensor)[i];
  }
  return KR_OK;
}

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  const kr_backend backend = {.struct_size = sizeof(kr_backend),
                              .name = "npu",
                              .device_count = 1,
                              .allocate = allocate,
                              .free = release,
                              .copy = copy};
  const kr_kernel_def kernel = {.struct_size = sizeof(kr_kernel_def),
                                .schema = "aten::neg(Tensor self) -> Tensor",
                                .device = "npu",
                                .dtypes = KR_DTYPE_BIT(KR_FLOAT32),
                                .run = {neg, NULL},
                                .prepare = take_contiguous};
  kr_device first;
  kr = api;
  const kr_status status = kr->add_backend(plugin, &backend, &first);
  return status == KR_OK ? kr->add_kernel(plugin, &kernel) : status;
}

KR_PLUGIN_ENTRY(start);
