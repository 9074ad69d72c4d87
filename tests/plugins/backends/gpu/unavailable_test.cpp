#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/checks.hpp"

namespace {

bool is_loaded(std::string_view library) {
  std::ifstream maps("/proc/self/maps");
  const std::string mapped(std::istreambuf_iterator<char>(maps), {});
  return mapped.find(library) != std::string::npos;
}

// The error for a device whose plugin has stayed unloaded through work on the cpu.
doctest::String first_error_for(const std::string& device) {
  CHECK(kr::Tensor::of<float>({2}).to_vector<int64_t>() == Ints{2});
  CHECK_FALSE(is_loaded("libkeyrail_" + device));
  return error_of([&] { kr::Device{device}; });
}

}  // namespace

TEST_CASE("with no GPU to be had, cuda loads only when asked for, and says why it fails" *
          doctest::skip(!KEYRAIL_HAS_CUDA)) {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);

  const doctest::String error = first_error_for("cuda");

  CHECK(error == Contains("unavailable"));
  CHECK(error ==
        Contains(is_loaded("libcuda.so") ? "the NVIDIA driver" : "no NVIDIA driver was found"));
  CHECK_FALSE(is_loaded("libcublas"));
  CHECK_FALSE(is_loaded("libcudnn"));
}

TEST_CASE("with no driver, rocm loads only when asked for, and says why it fails" *
          doctest::skip(!KEYRAIL_HAS_ROCM || std::filesystem::exists("/dev/kfd"))) {
  CHECK(first_error_for("rocm") == Contains("unavailable: no AMD driver was found"));
}
