/* The least that a backend can be. It includes nothing of Keyrail but the C header. */
#include <keyrail/keyrail.h>

#include <stdlib.h>
#include <string.h>

static const kr_api* kr;

static kr_status plain_allocate(void* state, uint32_t index, kr_stream stream, uint64_t nbytes,
                                void** handle) {
  (void)state, (void)index, (void)stream;
  *handle = malloc(nbytes);
  return *handle != NULL ? KR_OK : kr->fail(KR_ERROR_MEMORY, "the plain device is full");
}

static void plain_free(void* state, uint32_t index, kr_stream stream, void* handle,
                       uint64_t nbytes) {
  (void)state, (void)index, (void)stream, (void)nbytes;
  free(handle);
}

static kr_status plain_copy(void* state, uint32_t index, const kr_copy* copy) {
  (void)state, (void)index;
  memcpy((char*)copy->target->handle + copy->target_offset,
         (const char*)copy->source->handle + copy->source_offset, copy->nbytes);
  return KR_OK;
}

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  /* As short as a table can be: the core takes the rest as NULL. */
  const kr_backend backend = {.struct_size = offsetof(kr_backend, describe),
                              .name = "plain",
                              .device_count = 2,
                              .allocate = plain_allocate,
                              .free = plain_free,
                              .copy = plain_copy};
  kr_device first;
  kr = api;
  return kr->add_backend(plugin, &backend, &first);
}

KR_PLUGIN_ENTRY(start);
