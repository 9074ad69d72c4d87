// Small tensors and devices for the aten suites, and ways to read what comes back.
#pragma once

#include "support/checks.hpp"

#include <keyrail/keyrail.hpp>

#include <numeric>

using kr::DType;
using kr::Tensor;
using Floats = std::vector<float>;

inline Floats floats_of(const Tensor& tensor) { return tensor.to_vector<float>(); }
inline Ints ints_of(const Tensor& tensor) { return tensor.to_vector<int64_t>(); }
inline Ints strides_of(const Tensor& tensor) {
  return {tensor.strides().begin(), tensor.strides().end()};
}
inline std::string dtype_name(const Tensor& tensor) { return kr::text(tensor.dtype()); }

inline bool shares_storage(const Tensor& left, const Tensor& right) {
  return left.raw()->storage == right.raw()->storage;
}

/// 0, 1, 2 and so on in float32, made without an operator.
inline Tensor counting(kr::IntList sizes) {
  Floats elements(kr::product(sizes));
  std::iota(elements.begin(), elements.end(), 0.0F);
  return Tensor::of<float>(elements, sizes);
}

/// A device of tests/support/deferred or of probe/.
inline kr::Device test_device(const char* name) {
  [[maybe_unused]] static const bool added = [] {
    kr::add_search_folder(TEST_PLUGINS "/deferred");
    kr::add_search_folder(TEST_PLUGINS "/probe");
    return true;
  }();
  return name;
}

/// Collects the warnings that are given while it lives.
class Warnings {
 public:
  Warnings() {
    kr::api().set_warning_handler(
        [](void* self, const char* text) {
          static_cast<Warnings*>(self)->texts.emplace_back(text);
        },
        this);
  }
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;
  ~Warnings() { kr::api().set_warning_handler(nullptr, nullptr); }

  std::vector<doctest::String> texts;
};
