// Reads the inputs of a model, and then the results that it should give.
//
// Each of the two lists is a line with its length, and then for each tensor a line of the form
// "DTYPE RANK SIZE..." followed by its bytes. No runtime's own format would do for all three.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

struct Layout {
  /// Otherwise int64.
  bool is_float = true;
  std::vector<int64_t> sizes;
  size_t count = 1;
};

struct Input : Layout {
  std::vector<std::byte> bytes = {};
};

class CaseFile {
 public:
  explicit CaseFile(const std::string& path) : path_(path), file_(path, std::ios::binary) {}

  size_t read_length() {
    size_t length = 0;
    file_ >> length;
    require(file_.good(), "cannot be read");
    return length;
  }

  Input read_input() {
    Input input{read_layout()};
    input.bytes.resize(input.count * (input.is_float ? sizeof(float) : sizeof(int64_t)));
    read_into(std::span(input.bytes));
    return input;
  }

  /// The largest difference from the next result, as a share of that one's largest magnitude. It is
  /// read in pieces, so as not to add to the peak memory.
  double error_of(std::span<const float> result) {
    const Layout layout = read_layout();
    require(layout.is_float && layout.count == result.size(), "expects a result of another size");
    float difference = 0;
    float magnitude = 0;
    std::array<float, 1024> buffer{};
    while (!result.empty()) {
      const std::span expected(buffer.data(), std::min(buffer.size(), result.size()));
      read_into(expected);
      for (size_t i = 0; i < expected.size(); ++i) {
        if (std::isnan(result[i])) {
          return INFINITY;
        }
        difference = std::max(difference, std::abs(result[i] - expected[i]));
        magnitude = std::max(magnitude, std::abs(expected[i]));
      }
      result = result.subspan(expected.size());
    }
    return difference == 0 ? 0 : difference / magnitude;
  }

 private:
  Layout read_layout() {
    std::string dtype;
    size_t rank = 0;
    file_ >> dtype >> rank;
    require(dtype == "float32" || dtype == "int64", "holds a tensor that is not float32 or int64");
    Layout layout{dtype == "float32", std::vector<int64_t>(rank)};
    for (int64_t& size : layout.sizes) {
      file_ >> size;
      layout.count *= size;
    }
    require(file_.get() == '\n', "is damaged");
    return layout;
  }

  template <class T>
  void read_into(std::span<T> elements) {
    file_.read(reinterpret_cast<char*>(elements.data()), elements.size_bytes());
    require(file_.good(), "is cut short");
  }

  void require(bool condition, const char* otherwise) const {
    if (!condition) {
      throw std::runtime_error(path_ + " " + otherwise);
    }
  }

  std::string path_;
  std::ifstream file_;
};
