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

TEST_CASE("so it is for files of tensors") {
  const auto refusal = [](kr_status status) { return error_of([&] { kr::check(status); }); };
  const ScratchFolder folder;
  const std::string path = folder / "x.safetensors";
  const kr::Tensor x = ones({1});
  const kr_file_tensor nameless{nullptr, x.raw()};
  const kr_option empty{"name", nullptr};
  kr_tensor_file* file = nullptr;
  CHECK(refusal(kr_tensor_file_read(nullptr, &file)) == Contains("`path` must not be NULL"));
  CHECK(refusal(kr_tensor_file_read(path.c_str(), nullptr)) == Contains("`out`"));
  CHECK(refusal(kr_check_writable(nullptr)) == Contains("`path`"));
  CHECK(refusal(kr_write_npy(nullptr, x.raw())) == Contains("`path`"));
  CHECK(refusal(kr_write_safetensors(path.c_str(), nullptr, 1, nullptr, 0)) ==
        Contains("`tensors`"));
  CHECK(refusal(kr_write_safetensors(path.c_str(), &nameless, 1, nullptr, 0)) ==
        Contains("`name`"));
  CHECK(refusal(kr_write_safetensors(path.c_str(), nullptr, 0, &empty, 1)) == Contains("`value`"));
  CHECK(folder.names().empty());
}

TEST_CASE("options from a later version are read as far as they are known") {
  struct {
    kr_model_options known;
    uint64_t later[2];
  } options{.known = {}, .later = {UINT64_MAX, UINT64_MAX}};
  options.known.struct_size = sizeof(options);
  options.known.flags = KR_MODEL_ALLOW_UNSUPPORTED | (1U << 31);
  kr_model* model = nullptr;
  const std::string path = fixture("refused/unknown_operators.pt2");
  CHECK(kr_model_load(path.c_str(), &options.known, &model) == KR_OK);
  kr_model_release(model);
}

TEST_CASE("options whose size was never set are an error") {
  kr_model_options options{};
  options.device = "meta";
  kr_model* model = nullptr;
  CHECK(kr_model_load(fixture("pt2/mlp.pt2").c_str(), &options, &model) == KR_FAILED);
  CHECK(kr::api().last_error()->message == Contains("set it to sizeof(kr_model_options)"));
}
