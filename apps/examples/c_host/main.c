/* Reads a handwritten digit on each device named. It knows no device: plugins supply them.
 *
 *   c_host ../digits/digits.pt2 ../digits/samples/7.npy cpu opencl */
#include <keyrail/model.h>
#include <keyrail/tensor_files.h>

#include <stdio.h>

static const kr_api* kr;

/* The only element of a tensor on any device. It waits for the work that is queued there. */
static kr_status item(const kr_value* tensor, kr_value* number) {
  const kr_operator* op = NULL;
  const kr_status status = kr->find_operator("aten::item", &op);
  return status == KR_OK ? kr->call(op, tensor, 1, number) : status;
}

static kr_status print_digit(kr_model* model, kr_tensor* image, const char* device) {
  const kr_method* forward = NULL;
  if (kr_model_find_method(model, "forward", &forward) != KR_OK) {
    return KR_FAILED;
  }
  if (forward->output_count != 2) {
    return kr->fail(KR_ERROR_VALUE, "expected a model that gives a digit and its confidence");
  }

  const kr_value input = {.kind = KR_KIND_TENSOR, .as.tensor = image};
  kr_value outputs[2] = {0};
  kr_value digit = {0};
  kr_value confidence = {0};
  const int done = kr_method_run(forward, &input, 1, outputs) == KR_OK &&
                   item(&outputs[0], &digit) == KR_OK && item(&outputs[1], &confidence) == KR_OK;
  kr->value_release(&outputs[0]);
  kr->value_release(&outputs[1]);
  if (!done) {
    return KR_FAILED;
  }
  printf("%s: %d (%.2f)\n", device, (int)digit.as.integer, confidence.as.real);
  return KR_OK;
}

static kr_status run_on(const char* device, const char* model_path, kr_tensor* image) {
  const kr_model_options options = {
      .struct_size = sizeof(options), .device = device, .fallback = KR_FALLBACK_ALLOW};
  kr_model* model = NULL;
  kr_status status = kr_model_load(model_path, &options, &model);
  if (status == KR_OK) {
    status = print_digit(model, image, device);
  }
  kr_model_release(model);
  return status;
}

int main(int argc, char** argv) {
  if (argc < 4) {
    fprintf(stderr, "usage: c_host MODEL IMAGE.npy DEVICE...\n");
    return 2;
  }
  kr = kr_get_api();

  kr_tensor_file* file = NULL;
  kr_status status = kr_tensor_file_read(argv[2], &file);
  if (status == KR_OK) {
    size_t count = 0;
    const kr_file_tensor* images = kr_tensor_file_tensors(file, &count);
    status = count == 1 ? KR_OK : kr->fail(KR_ERROR_VALUE, "expected a file with one image");
    for (int i = 3; status == KR_OK && i < argc; ++i) {
      status = run_on(argv[i], argv[1], images[0].tensor);
    }
    kr_tensor_file_release(file);
  }
  if (status != KR_OK) {
    fprintf(stderr, "error: %s\n", kr->last_error()->message);
    return 1;
  }
  return 0;
}
