/* A host as a user wrote it for ABI 1.0, which uses all that plugin.c registers. It is never
 * brought up to date: see docs/compatibility.md.
 *
 *   host PLUGIN_FOLDER MODEL EXPECTED_OUTPUT INPUT */
#include <keyrail/inspect.h>
#include <keyrail/keyrail.h>
#include <keyrail/model.h>
#include <keyrail/subclass.h>
#include <keyrail/tensor_files.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sized.h"

#define EXPECT(condition) expect((condition), #condition, __LINE__)
#define OK(call) EXPECT((call) == KR_OK)

enum { RELU, MODE, KEY, CLAIM };

static const kr_api* kr;
static kr_device host;

static void expect(int holds, const char* condition, int line) {
  if (!holds) {
    fprintf(stderr, "host.c:%d: expected %s\nlast error: %s\n", line, condition,
            kr->last_error()->message);
    exit(1);
  }
}

static const kr_operator* operator_named(const char* name) {
  const kr_operator* op = NULL;
  OK(kr->find_operator(name, &op));
  return op;
}

static kr_value call(const char* name, const kr_value* args, size_t count) {
  kr_value result = {0};
  OK(kr->call(operator_named(name), args, count, &result));
  return result;
}

static int64_t count_of(int part) {
  kr_value counts = call("vendor::counts", NULL, 0);
  const int64_t count = counts.as.ints[part];
  kr->value_release(&counts);
  return count;
}

static kr_value empty(kr_device device, uint32_t ndim, int64_t size) {
  const int64_t sizes[] = {size, size};
  const kr_tensor_desc desc = {SIZED(kr_tensor_desc), .dtype = KR_FLOAT32, .device = device,
                               .ndim = ndim, .sizes = sizes};
  kr_value value = {.kind = KR_KIND_TENSOR};
  OK(kr->tensor_empty(&desc, &value.as.tensor));
  return value;
}

static kr_value pair(kr_device device, float first, float second) {
  float elements[] = {first, second};
  kr_storage* wrapped = NULL;
  const kr_value value = empty(device, 1, 2);
  OK(kr->storage_wrap(host, elements, sizeof(elements), 0, NULL, NULL, &wrapped));
  OK(kr->storage_copy(value.as.tensor->storage, 0, wrapped, 0, sizeof(elements)));
  OK(kr->synchronize(device));
  kr->storage_release(wrapped);
  return value;
}

/* For a contiguous tensor on any device. */
static float element(const kr_tensor* tensor, int64_t i) {
  kr_value one = empty(host, 1, 1);
  kr_storage* storage = one.as.tensor->storage;
  OK(kr->storage_copy(storage, 0, tensor->storage, tensor->byte_offset + 4 * i, 4));
  OK(kr->synchronize(tensor->device));
  const float number = *(const float*)storage->handle;
  kr->value_release(&one);
  return number;
}

static void expect_pair(kr_value value, float first, float second) {
  EXPECT(value.kind == KR_KIND_TENSOR && value.as.tensor->numel == 2);
  EXPECT(element(value.as.tensor, 0) == first && element(value.as.tensor, 1) == second);
  kr->value_release(&value);
}

static void use_the_device(void) {
  kr_device device;
  OK(kr->find_device("vendor", &device));
  kr_value x = pair(device, -1, 3);
  expect_pair(call("aten::relu", &x, 1), 0, 3);
  EXPECT(count_of(RELU) == 1);

  kr_route route = {SIZED(kr_route)};
  OK(kr->find_route(operator_named("aten::relu"), device, KR_REAL_DTYPES, &route));
  EXPECT(route.kind == KR_ROUTE_NATIVE && strcmp(route.plugin, "vendor") == 0);
#ifdef KR_LATER
  EXPECT(!KR_HAS(kr_route, &route, later));
#endif

  const kr_value twice[] = {x, x};
  kr_value sum = {0};
  kr_scope scope = {SIZED(kr_scope), .fallback = KR_FALLBACK_ERROR};
  const kr_scope* outer = kr->swap_scope(&scope);
  EXPECT(kr->call(operator_named("aten::add.Tensor"), twice, 2, &sum) == KR_FAILED);
  scope.fallback = KR_FALLBACK_ALLOW;
  expect_pair(call("aten::add.Tensor", twice, 2), -2, 6);
  kr->swap_scope(outer);
  kr->value_release(&x);
}

static void use_the_operator(void) {
  kr_value x = pair(host, 1, -4);
  expect_pair(call("vendor::scale", &x, 1), 2, -8);
  kr->value_release(&x);

  kr_value matrix = empty(host, 2, 2);
  EXPECT(kr->call(operator_named("vendor::scale"), &matrix, 1, &x) == KR_FAILED);
  const kr_error* error = kr->last_error();
  EXPECT(error->kind == KR_ERROR_VALUE && strcmp(error->message, "takes a vector") == 0);
  EXPECT(strcmp(error->plugin, "vendor") == 0 && strcmp(error->op, "vendor::scale") == 0);
  kr->value_release(&matrix);
}

static void negate_under(const char* spec, kr_value x) {
  kr_mode* mode = NULL;
  OK(kr->mode_create(spec, NULL, 0, &mode));
  OK(kr->mode_push(mode));
  expect_pair(call("aten::neg", &x, 1), -1, -2);
  OK(kr->mode_pop(mode));
  kr->mode_release(mode);
}

static void use_the_interposers(void) {
  kr_value x = pair(host, 1, 2);
  negate_under("tally", x);
  negate_under("tally:level=function", x);
  EXPECT(count_of(MODE) == 2);

  const kr_subclass_api* subclass = kr->extension(KR_SUBCLASS_EXTENSION);
  uint32_t type = 0;
  kr_value tagged = {.kind = KR_KIND_TENSOR};
  OK(kr->find_type("tagged", &type));
  OK(subclass->as_subclass(x.as.tensor, type, NULL, 0, &tagged.as.tensor));
  const kr_value negated = call("aten::neg", &tagged, 1);
  EXPECT(negated.as.tensor->type == type);
  expect_pair(negated, -1, -2);
  kr->value_release(&tagged);

  kr_key_set key = 0;
  OK(kr->find_key("marked", &key));
  kr->tensor_set_keys(x.as.tensor, key, 1);
  expect_pair(call("aten::neg", &x, 1), -1, -2);
  negate_under("unmarked", x);
  EXPECT(count_of(KEY) == 1);
  kr->value_release(&x);
}

static kr_value first_in(const char* path) {
  kr_tensor_file* file = NULL;
  size_t count = 0;
  OK(kr_tensor_file_read(path, &file));
  const kr_value value = {
      KR_KIND_TENSOR, 0, {.tensor = kr_tensor_file_tensors(file, &count)->tensor}};
  kr->tensor_retain(value.as.tensor);
  kr_tensor_file_release(file);
  return value;
}

static void run_the_model(const char* device, const char* path, kr_value input, kr_value expected) {
  const kr_model_options options = {SIZED(kr_model_options), .device = device,
                                    .fallback = KR_FALLBACK_ALLOW};
  kr_model* model = NULL;
  const kr_method* forward = NULL;
  kr_value output = {0};
  OK(kr_model_load(path, &options, &model));
  OK(kr_model_find_method(model, NULL, &forward));
  EXPECT(forward->output_count == 1 && forward->inputs[0]->dtype == KR_FLOAT32);
  OK(kr_method_run(forward, &input, 1, &output));
  kr_model_release(model);
  EXPECT(output.as.tensor->numel == expected.as.tensor->numel);
  for (int64_t i = 0; i < output.as.tensor->numel; ++i) {
    EXPECT(fabsf(element(output.as.tensor, i) - element(expected.as.tensor, i)) < 1e-4F);
  }
  kr->value_release(&output);
}

static void count_own_kernels(void* user, const kr_kernel_info* kernel) {
  *(int*)user += strcmp(kernel->plugin, "vendor") == 0;
}

int main(int count, char** arguments) {
  kr = kr_get_api();
  EXPECT(count == 5 && kr->abi_major == KR_ABI_MAJOR);
  OK(kr->add_search_folder(arguments[1]));
  OK(kr->find_device(NULL, &host));
  use_the_device();
  use_the_operator();
  use_the_interposers();

  kr_value expected = first_in(arguments[3]);
  kr_value input = first_in(arguments[4]);
  run_the_model(NULL, arguments[2], input, expected);
  run_the_model("vendor", arguments[2], input, expected);
  run_the_model("compiling", arguments[2], input, expected);
  EXPECT(count_of(RELU) > 1 && count_of(CLAIM) > 0);
  kr->value_release(&expected);
  kr->value_release(&input);

  const kr_inspect_api* inspect = kr->extension(KR_INSPECT_EXTENSION);
  int kernels = 0;
  OK(inspect->list_kernels(host, count_own_kernels, &kernels));
  EXPECT(kernels == 1);
  OK(kr->unload_plugin("vendor"));
  return 0;
}
