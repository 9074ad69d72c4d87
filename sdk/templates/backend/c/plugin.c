/* The device "acme". Its memory is the C library's for now: put your driver's calls in its place.
 * Any of these functions may be called from several threads at once. */
#include <keyrail/keyrail.h>

#include <stdlib.h>
#include <string.h>

static const kr_api* kr;

/* ---- Memory. With these three, every model runs: what has no kernel runs on the host. ---- */

/* A handle is any value that names the buffer to you. It need not be an address. */
static kr_status allocate(void* state, uint32_t index, kr_stream stream, uint64_t nbytes,
                          void** handle) {
  (void)state, (void)index, (void)stream;
  *handle = malloc(nbytes);
  return *handle != NULL ? KR_OK : kr->fail(KR_ERROR_MEMORY, "acme is out of memory");
}

static void release(void* state, uint32_t index, kr_stream stream, void* handle, uint64_t nbytes) {
  (void)state, (void)index, (void)stream, (void)nbytes;
  free(handle);
}

/* `range->direction` says which end, if either, is the host's. There a handle is an address. */
static kr_status copy(void* state, uint32_t index, const kr_copy* range) {
  (void)state, (void)index;
  memcpy((char*)range->target->handle + range->target_offset,
         (const char*)range->source->handle + range->source_offset, range->nbytes);
  return KR_OK;
}

static kr_status describe(void* state, uint32_t index, kr_device_info* info) {
  (void)state, (void)index;
  info->description = "The acme device";
  return KR_OK;
}

/* ---- Kernels. Their arguments are checked, and their results allocated. ---- */

/* The element at a position in row-major order. A tensor may have any offset and strides. */
static float* element(const kr_tensor* tensor, int64_t position) {
  int64_t offset = 0;
  for (uint32_t d = tensor->ndim; d-- > 0;) {
    offset += position % tensor->sizes[d] * tensor->strides[d];
    position /= tensor->sizes[d];
  }
  return (float*)((char*)tensor->storage->handle + tensor->byte_offset) + offset;
}

/* It also serves relu_, for which `out` is `self`. */
static kr_status relu(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  (void)state, (void)call;
  const kr_tensor* self = args[0].as.tensor;
  const kr_tensor* out = results[0].as.tensor;
  for (int64_t i = 0; i < out->numel; ++i) {
    const float x = *element(self, i);
    *element(out, i) = x < 0 ? 0 : x; /* This way round, a NaN stays one. */
  }
  return KR_OK;
}

/* Your next kernel goes here. `keyrail ops --json` has the schemas. */
static const struct {
  const char* schema;
  kr_dtype_set dtypes;
  kr_function run;
} kernels[] = {
    {"aten::relu(Tensor self) -> Tensor", KR_DTYPE_BIT(KR_FLOAT32), relu},
};

/* ---- The entry point. It runs when the device is first used. ---- */

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  kr = api;
  /* If there is no hardware: return kr->fail(KR_ERROR_UNAVAILABLE, "why"). */
  const kr_backend backend = {.struct_size = sizeof(backend),
                              .name = "acme",
                              .device_count = 1,
                              .allocate = allocate,
                              .free = release,
                              .copy = copy,
                              .describe = describe};
  kr_device first;
  kr_status status = kr->add_backend(plugin, &backend, &first);

  for (size_t i = 0; status == KR_OK && i < sizeof(kernels) / sizeof(kernels[0]); ++i) {
    const kr_kernel_def kernel = {.struct_size = sizeof(kernel),
                                  .schema = kernels[i].schema,
                                  .device = backend.name,
                                  .dtypes = kernels[i].dtypes,
                                  .run = {.function = kernels[i].run}};
    status = kr->add_kernel(plugin, &kernel);
  }
  return status;
}

KR_PLUGIN_ENTRY(start);
