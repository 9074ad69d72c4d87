#include "c_host.h"

kr_status run_from_c(const char* path, size_t count, kr_value* output) {
  /* As a host would pass it that was built before the later fields existed. */
  const kr_model_options options = {.struct_size = offsetof(kr_model_options, fallback),
                                    .device = "cpu",
                                    .threads = 1,
                                    .fallback = 99};
  kr_model* model = NULL;
  const kr_method* forward = NULL;
  kr_value input = {.kind = KR_NONE};

  kr_status status = kr_model_load(path, &options, &model);
  if (status == KR_OK) {
    status = kr_model_find_method(model, NULL, &forward);
  }
  if (status == KR_OK) {
    status = kr_method_sample_inputs(forward, &input);
  }
  if (status == KR_OK) {
    status = kr_method_run(forward, &input, count, output);
  }
  kr_get_api()->value_release(&input);
  kr_model_release(model);
  return status;
}
