// Work whose answer is known, for any thread at any time. A wrong answer is an exception.
#pragma once

#include <keyrail/keyrail.hpp>

#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

namespace kr = keyrail;

using Floats = std::vector<float>;

inline Floats floats_of(const kr::Tensor& x) { return x.to_vector<float>(); }

inline void expect(bool holds, std::string_view what) {
  if (!holds) {
    throw std::runtime_error(kr::text("wrong: ", what));
  }
}

inline std::string fixture(const char* name) { return kr::text(KEYRAIL_FIXTURES "/", name); }

/// Large enough for the cpu plugin to share out among its threads.
inline void add_many(kr::Device device = {}) {
  constexpr int64_t count = 200'000;
  const kr::Tensor ones = kr::ones({count}).to(device);
  expect(floats_of(kr::sum(ones + ones)) == Floats{2 * count}, "a large sum");
}

/// The inputs of a call to one of the fixtures, and PyTorch's first output.
class Example {
 public:
  explicit Example(const char* stem)
      : stem_(stem), expected_(floats_of(read(".out.safetensors").tensors.at("0"))) {
    for (const auto& [position, tensor] : read(".in.safetensors").tensors) {
      inputs_.emplace_back(tensor);
    }
  }

  const std::vector<kr::Value>& inputs() const { return inputs_; }

  kr::Tensor run(const kr::Model& model) const {
    return checked(model.method().run(inputs_).values().at(0).tensor());
  }

  kr::Tensor checked(kr::Tensor output) const {
    const auto are_close = [](float a, float b) { return std::abs(a - b) <= 1e-4F; };
    expect(std::ranges::equal(floats_of(output), expected_, are_close), stem_);
    return output;
  }

 private:
  kr::TensorFile read(const char* suffix) const {
    return kr::read_tensor_file(fixture(stem_) + suffix);
  }

  const char* stem_;
  Floats expected_;
  std::vector<kr::Value> inputs_;
};
