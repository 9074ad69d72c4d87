#include <sys/resource.h>

#include <thread>

#include "samples.hpp"

extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_init();

namespace {

// AddressSanitizer wants no block reused, and ends the process when memory runs out.
const doctest::skip unless_sanitized(__asan_init != nullptr);

Tensor filled_bytes(int64_t count, int value) {
  Tensor tensor = Tensor::empty({count}, DType::uint8);
  std::memset(tensor.bytes(), value, count);
  return tensor;
}

bool holds_only(const Tensor& tensor, int value) {
  const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes()), tensor.nbytes());
  return bytes.find_first_not_of(static_cast<char>(value)) == std::string_view::npos;
}

}  // namespace

TEST_CASE("storage is aligned to 64 bytes") {
  for (const uint64_t nbytes : {1000, 4097, 100000, 5000000}) {
    CHECK(reinterpret_cast<uintptr_t>(kr::Storage::allocate({}, nbytes).handle()) % 64 == 0);
  }
}

TEST_CASE("a freed block is used again, with no new page faults" * unless_sanitized) {
  const auto faults = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
  };
  // Large enough that malloc would give it back to the system.
  constexpr int64_t count = 40 << 20;
  filled_bytes(count, 1);
  const long before = faults();
  filled_bytes(count - 1000, 2);
  CHECK(faults() - before < 10);
}

TEST_CASE("running out of memory is an error, after which work goes on" * unless_sanitized) {
  CHECK(error_of([] { Tensor::empty({int64_t{1} << 48}, DType::uint8); }) ==
        Contains("out of memory on cpu"));
  CHECK(holds_only(filled_bytes(10000, 7), 7));
}

TEST_CASE("blocks that are live at once never overlap, whatever their sizes and threads") {
  const auto churn = [](int seed) {
    Samples samples(seed);
    std::array<Tensor, 16> live;
    int damaged = 0;
    for (int i = 0; i < 2000; ++i) {
      const auto slot = static_cast<int>(samples.below(16));
      const int mark = 16 * seed + slot;
      damaged += live[slot] && !holds_only(live[slot], mark) ? 1 : 0;
      live[slot] = filled_bytes(1 + samples.below(5000), mark);
    }
    CHECK(damaged == 0);
  };
  std::thread other(churn, 1);
  churn(2);
  other.join();
}
