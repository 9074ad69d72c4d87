// The least host: runs a model on a row of ones, prints the sum of its result's magnitudes, and
// waits for its input to close so that its memory can be read. RATE is a second argument. It is the
// twin of libtorch/first_result.cpp.
#include <keyrail/model.hpp>

#include <cmath>
#include <cstdio>

namespace kr = keyrail;

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) {
    std::fprintf(stderr, "usage: %s MODEL WIDTH [RATE]\n", argv[0]);
    return 2;
  }
  const int64_t width = std::stoi(argv[2]);
  const kr::Model model = kr::Model::load(argv[1]);
  const kr::Tensor row = kr::Tensor::of<float>(std::vector<float>(width, 1), {1, width});
  const kr::Tensor out = (argc == 4 ? model(row, std::stoi(argv[3])) : model(row)).tensor();
  double answer = 0;
  for (const float value : std::span(out.data<float>(), out.numel())) {
    answer += std::abs(value);
  }
  std::printf("%.9g\n", answer);
  std::fflush(stdout);
  std::getchar();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
