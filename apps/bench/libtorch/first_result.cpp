// The twin of keyrail/first_result.cpp.
#include <ATen/ops/ones.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/jit/serialization/import.h>

#include <cmath>
#include <cstdio>
#include <span>

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    std::fprintf(stderr, "usage: %s MODEL WIDTH [RATE]\n", argv[0]);
    return 2;
  }
  const c10::InferenceMode inference;
  torch::jit::Module model = torch::jit::load(argv[1]);
  std::vector<c10::IValue> inputs = {at::ones({1, std::stoi(argv[2])})};
  if (argc == 4) {
    inputs.emplace_back(std::stoi(argv[3]));
  }
  const at::Tensor out = model.forward(inputs).toTensor();
  double answer = 0;
  for (const float value : std::span(out.data_ptr<float>(), out.numel())) {
    answer += std::abs(value);
  }
  std::printf("%.9g\n", answer);
  std::fflush(stdout);
  std::getchar();
}
