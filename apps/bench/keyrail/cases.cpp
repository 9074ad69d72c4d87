// bench_cases [Google Benchmark's options] [SCRIPT INPUTS]
//
// Times the script, or without one the single operators. It is the twin of libtorch/cases.cpp.
#include <keyrail/aten.hpp>
#include <keyrail/model.hpp>
#include <keyrail/tensor_files.hpp>

#include <cstdio>

#include "../timing.hpp"

namespace kr = keyrail;

namespace {

void add_operators() {
  const kr::Operator identity("bench::identity");
  const kr::Tensor x = kr::Tensor::of<float>({1, 2, 3, 4});
  const kr::Tensor y = kr::Tensor::of<float>({5, 6, 7, 8});
  const kr::Tensor matrix = kr::ones({8, 8});
  add_with_threads_too("identity", [=] { return identity.call(x); });
  add_benchmark("add", [=] { return kr::add(x, y); });
  add_benchmark("view", [=] { return kr::view(x, {2, 2}); });
  add_benchmark("mm", [=] { return kr::mm(matrix, matrix); });
}

void add_script(const char* path, const char* inputs_path) {
  const kr::Method forward = kr::Model::load(path, {.threads = 1}).method();
  std::vector<kr::Value> inputs;
  const kr::FileTensors tensors = kr::read_tensor_file(inputs_path).tensors;
  while (inputs.size() < tensors.size()) {
    // The file holds an int as a tensor with no dimensions.
    const kr::Tensor& tensor = tensors.at(std::to_string(inputs.size()));
    inputs.push_back(tensor.dim() == 0 ? kr::Value(tensor.item()) : kr::Value(tensor));
  }
  warm_up([&] { forward.run(inputs); });
  const kr::Tensor first = forward.run(inputs).values().front().tensor();
  benchmark::AddCustomContext("answer", kr::text(kr::sum(kr::abs(first)).item()));
  add_benchmark("script", [=] { return forward.run(inputs); });
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc == 1) {
    add_operators();
  } else if (argc == 3) {
    add_script(argv[1], argv[2]);
  } else {
    std::fprintf(stderr, "usage: %s [--benchmark_OPTION]... [SCRIPT INPUTS]\n", argv[0]);
    return 2;
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
