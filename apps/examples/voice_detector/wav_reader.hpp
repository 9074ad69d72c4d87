#pragma once

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>

/// Reads a WAV file of 16-bit mono samples, piece by piece.
class WavReader {
 public:
  explicit WavReader(const std::string& path) : file_(path, std::ios::binary) {
    const auto require = [&](bool holds, const char* problem) {
      if (!holds) {
        throw std::runtime_error(path + ": " + problem);
      }
    };
    require(file_.is_open(), "cannot open the file");
    const std::string header = take(12);
    require(header.starts_with("RIFF") && header.ends_with("WAVE"), "this is not a WAV file");
    for (std::string section = take(4); file_ && section != "data"; section = take(4)) {
      int64_t rest = number<uint32_t>();
      if (section == "fmt ") {
        const bool is_pcm = number<uint16_t>() == 1;
        const bool is_mono = number<uint16_t>() == 1;
        rate_ = number<uint32_t>();
        file_.ignore(6);
        require(is_pcm && is_mono && number<uint16_t>() == 16, "the sound must be 16-bit mono");
        rest -= 16;
      }
      file_.ignore(rest + rest % 2);
    }
    remaining_ = number<uint32_t>() / sizeof(int16_t);
    require(file_ && rate_ >= 1000 && rate_ <= 1'000'000, "the WAV file is damaged");
  }

  int64_t rate() const { return rate_; }

  /// Fills `samples`, with silence after the end. False if none were left.
  bool read(std::span<float> samples) {
    std::ranges::fill(samples, 0.0F);
    size_t count = 0;
    for (; count < samples.size() && remaining_ > 0 && file_.peek() != EOF; ++count, --remaining_) {
      samples[count] = static_cast<float>(number<int16_t>()) / 32768;
    }
    return count > 0;
  }

 private:
  std::string take(std::streamsize size) {
    std::string bytes(size, '\0');
    file_.read(bytes.data(), size);
    return bytes;
  }

  template <class Number>
  Number number() {
    Number value = 0;
    file_.read(reinterpret_cast<char*>(&value), sizeof(value));
    return value;
  }

  std::ifstream file_;
  uint32_t rate_ = 0;
  size_t remaining_ = 0;
};
