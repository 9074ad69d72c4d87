// Reads a handwritten digit on each device named. It knows no device: plugins supply them.
//
//   cpp_host ../digits/digits.pt2 ../digits/samples/7.npy cpu opencl
#include <keyrail/model.hpp>
#include <keyrail/tensor_files.hpp>

#include <cstdio>

namespace kr = keyrail;

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("usage: cpp_host MODEL IMAGE.npy DEVICE...\n", stderr);
    return 2;
  }
  try {
    const kr::Tensor image = kr::read_tensor(argv[2]);
    for (const char* device : std::span(argv + 3, argv + argc)) {
      const auto model =
          kr::Model::load(argv[1], {.device = device, .fallback = kr::Fallback::allow});
      const kr::Output output = model(image);
      const int digit = output["digit"].tensor().to_vector<int>().at(0);
      const float confidence = output["confidence"].tensor().to_vector<float>().at(0);
      std::printf("%s: %d (%.2f)\n", device, digit, confidence);
    }
  } catch (const kr::Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
