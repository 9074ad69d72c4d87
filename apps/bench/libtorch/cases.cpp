// bench_cases [Google Benchmark's options] [SCRIPT INPUTS]
//
// The twin of keyrail/cases.cpp.
#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/csrc/jit/serialization/pickle.h>
#include <torch/library.h>

#include <cstdio>
#include <fstream>

#include "../timing.hpp"

namespace {

at::Tensor identity_kernel(const at::Tensor& self) { return self; }

constexpr c10::DispatchKey mode_key = c10::DispatchKey::TESTING_ONLY_GenericMode;

void pass_through(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack) {
  op.redispatchBoxed(keys.remove(mode_key), stack);
}

void add_operators() {
  const auto identity = c10::Dispatcher::singleton()
                            .findSchemaOrThrow("bench::identity", "")
                            .typed<at::Tensor(const at::Tensor&)>();
  const at::Tensor x = at::tensor({1.0F, 2.0F, 3.0F, 4.0F});
  const at::Tensor y = at::tensor({5.0F, 6.0F, 7.0F, 8.0F});
  const at::Tensor matrix = at::ones({8, 8});
  add_with_threads_too("identity", [=] { return identity.call(x); });
  register_timer("under_mode", [=](benchmark::State& state) {
    const c10::impl::IncludeDispatchKeyGuard entered(mode_key);
    time_work(state, [&] { return identity.call(x); });
  });
  add_benchmark("add", [=] { return at::add(x, y); });
  add_benchmark("view", [=] { return x.view({2, 2}); });
  add_benchmark("mm", [=] { return at::mm(matrix, matrix); });
}

std::vector<c10::IValue> load_inputs(const char* path) {
  std::ifstream file(path, std::ios::binary);
  const std::vector<char> bytes(std::istreambuf_iterator<char>(file), {});
  return torch::jit::pickle_load(bytes).toTupleRef().elements().vec();
}

void add_script(const char* path, const char* inputs_path) {
  at::set_num_threads(1);
  const torch::jit::Module module = torch::jit::load(path);
  const torch::jit::Method forward = module.get_method("forward");
  const std::vector<c10::IValue> inputs = load_inputs(inputs_path);
  warm_up([&] { forward(inputs); });
  const c10::IValue out = forward(inputs);
  const at::Tensor first = (out.isTuple() ? out.toTupleRef().elements()[0] : out).toTensor();
  benchmark::AddCustomContext("answer", c10::str(first.abs().sum().item<double>()));
  // A method does not keep its module alive.
  add_benchmark("script", [module, forward, inputs] { return forward(inputs); });
}

}  // namespace

TORCH_LIBRARY(bench, library) {
  library.def("identity(Tensor self) -> Tensor");
  library.impl("identity", c10::DispatchKey::CPU, TORCH_FN(identity_kernel));
}

TORCH_LIBRARY_IMPL(_, TESTING_ONLY_GenericMode, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&pass_through>());
}

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const c10::InferenceMode inference;
  if (argc == 1) {
    add_operators();
  } else if (argc == 3) {
    add_script(argv[1], argv[2]);
  } else {
    std::fprintf(stderr, "usage: %s [--benchmark_OPTION]... [SCRIPT INPUTS]\n", argv[0]);
    return 2;
  }
  benchmark::RunSpecifiedBenchmarks();
}
