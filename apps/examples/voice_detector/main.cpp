// Streams a WAV file through Silero's voice detector, and prints the probability of speech in each
// 32 ms of it. The model is silero_vad/data/silero_vad.jit in the PyPI package silero-vad.
#include <keyrail/model.hpp>

#include <cstdio>

#include "wav_reader.hpp"

namespace kr = keyrail;

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fprintf(stderr, "usage: %s silero_vad.jit SOUND.wav\n", argv[0]);
    return 2;
  }
  // The model remembers the stream from one call to the next. Another stream would take a clone().
  const kr::Model detector = kr::Model::load(argv[1], {.threads = 1});
  WavReader sound(argv[2]);

  const int64_t rate = sound.rate();
  std::vector<float> chunk(rate * 32 / 1000);
  for (int count = 0; sound.read(chunk); ++count) {
    const kr::Tensor samples = kr::Tensor::of<float>(chunk, {std::ssize(chunk)});
    const auto speech = detector(samples, rate).tensor().item().to<double>();
    const std::string bar(static_cast<size_t>(speech * 40), '#');
    std::printf("%8.3f s  %.3f  %s\n", count * 0.032, speech, bar.c_str());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
