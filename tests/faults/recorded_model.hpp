#pragma once

#include "support/checks.hpp"

#include <keyrail/model.hpp>
#include <keyrail/tensor_files.hpp>

#include <algorithm>
#include <cmath>

/// A committed model of one input, with PyTorch's first result for it.
class RecordedModel {
 public:
  /// As "pt2/mlp.pt2" and "pt2/mlp.0".
  RecordedModel(const std::string& file, const std::string& call)
      : path(KEYRAIL_FIXTURES "/" + file),
        input(first_tensor(call + ".in")),
        expected_(first_tensor(call + ".out").to_vector<float>()) {}

  /// Also waits for the device.
  std::vector<float> run(const kr::Model& model) const {
    return model(input).values().front().tensor().to_vector<float>();
  }

  bool is_right(const std::vector<float>& result) const {
    return std::ranges::equal(result, expected_, [](float got, float wanted) {
      return std::abs(got - wanted) <= 1e-5F + 1e-4F * std::abs(wanted);
    });
  }

  const std::string path;
  const kr::Tensor input;

 private:
  static kr::Tensor first_tensor(const std::string& stem) {
    return kr::read_tensor_file(KEYRAIL_FIXTURES "/" + stem + ".safetensors").tensors.at("0");
  }

  std::vector<float> expected_;
};
