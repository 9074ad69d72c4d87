#include "c_host.h"

kr_status run_from_c(const char* path, size_t count, kr_value* output) {
  /* As a host would pass it that was built before the later fields existed. */
  const kr_model_options options = {.struct_size = offsetof(kr_model_options, fallback),
                                    .device = "cpu",
                                    .threads = 1,
                                    .fallback = 99};
  kr_model* model = NULL;
  const kr_method* forward = NULL;
  kr_value input = {.kind = KR_KIND_NONE};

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

kr_status call_from_c(const char* path, kr_tensor* x, kr_tree* result) {
  const kr_tree item = {.value = {.kind = KR_KIND_TENSOR, .as.tensor = x}};
  const kr_tree items[] = {item, item};
  const kr_tree given[] = {
      {.kind = KR_STRUCTURE_LIST, .child_count = 2, .children = items},
      {.key = {.kind = KR_KIND_STRING, .size = 5, .as.string = "scale"},
       .value = {.kind = KR_KIND_INT, .as.integer = 3}},
  };
  const kr_tree arguments = {.kind = KR_STRUCTURE_TUPLE, .child_count = 2, .children = given};
  kr_model* model = NULL;
  const kr_method* total = NULL;

  kr_status status = kr_model_load(path, NULL, &model);
  if (status == KR_OK) {
    status = kr_model_find_method(model, "total", &total);
  }
  if (status == KR_OK) {
    status = kr_method_call(total, &arguments, result);
  }
  kr_model_release(model);
  return status;
}
