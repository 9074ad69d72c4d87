#include "c_host.h"
#include "fixtures.hpp"

TEST_CASE("a C host runs a model, with options from a shorter struct") {
  kr_value output{};
  REQUIRE(run_from_c(fixture("pt2/mlp.pt2").c_str(), 1, &output) == KR_OK);
  check_matches({kr::Value::take(output)}, numbered_tensors("pt2/mlp.0.out.safetensors"));
}

TEST_CASE("a C host calls a script with a list and a keyword") {
  kr_tree result{};
  const kr::Tensor x = kr::Tensor::of<float>({1, 2});
  REQUIRE(call_from_c(fixture("pt/signatures.pt").c_str(), x.raw(), &result) == KR_OK);
  check_matches({result.value}, {kr::Tensor::of<float>({6, 12})});
  kr_tree_release(&result);
  CHECK(result.value.kind == KR_KIND_NONE);
}

TEST_CASE("a failure is a status with the thread's last error, and leaves the outputs None") {
  kr_value output = kr::box(7);
  CHECK(run_from_c(fixture("pt2/mlp.pt2").c_str(), 0, &output) == KR_FAILED);
  CHECK(kr::api().last_error()->kind == KR_ERROR_TYPE);
  CHECK(output.kind == KR_KIND_NONE);

  CHECK(run_from_c(fixture("refused/state_dict.pt").c_str(), 1, &output) == KR_FAILED);
  CHECK(kr::api().last_error()->kind == KR_ERROR_FORMAT);
  CHECK(run_from_c(fixture("refused/unknown_operators.pt2").c_str(), 1, &output) == KR_FAILED);
  CHECK(kr::api().last_error()->kind == KR_ERROR_UNSUPPORTED);
}

TEST_CASE("NULL where a pointer is needed is an error") {
  kr_model* model = nullptr;
  CHECK(kr_model_load(nullptr, nullptr, &model) == KR_FAILED);
  CHECK(kr::api().last_error()->message == Contains("`path` must not be NULL"));
  CHECK(kr_method_run(nullptr, nullptr, 0, nullptr) == KR_FAILED);
  CHECK(kr_method_run(load("mlp").method().raw(), nullptr, 1, nullptr) == KR_FAILED);
}
