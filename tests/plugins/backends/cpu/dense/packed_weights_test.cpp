#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "array.hpp"
#include "support/scratch_folder.hpp"

namespace {

using kr::Tensor;

constexpr int64_t side = 512;
constexpr size_t nbytes = side * side * sizeof(float);

// A weight of ones, in a file that is mapped as a model's is.
Tensor mapped_ones(const std::string& path) {
  const std::vector<float> ones(side * side, 1.0F);
  std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(ones.data()), nbytes);
  const int file = open(path.c_str(), O_RDONLY);
  void* const start = mmap(nullptr, nbytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
  close(file);
  REQUIRE(start != MAP_FAILED);
  const std::shared_ptr<void> owner(start, [](void* mapping) { munmap(mapping, nbytes); });
  return Tensor::over(kr::Storage::wrap({}, start, nbytes, KR_STORAGE_CONSTANT, owner),
                      kr::DType::float32, {side, side}, {side, 1}, 0);
}

// Of the mapping that starts with the tensor.
int64_t resident_bytes(const Tensor& tensor) {
  std::ostringstream start;
  start << std::hex << reinterpret_cast<uintptr_t>(tensor.bytes()) << '-';
  std::ifstream mappings("/proc/self/smaps");
  std::string word;
  while (mappings >> word && !word.starts_with(start.str())) {
  }
  while (mappings >> word && word != "Rss:") {
  }
  int64_t kilobytes = -1;
  mappings >> kilobytes;
  return kilobytes * 1024;
}

const doctest::skip without_page_table(access("/proc/self/pagemap", R_OK) != 0);

}  // namespace

TEST_CASE("a mapped weight leaves memory once it is packed, but for its written pages" *
          without_page_table) {
  const ScratchFolder folder;
  const Tensor weight = mapped_ones(folder / "weight");
  set_element(weight, {300, 7}, 5);
  aten("linear", small_integers({3, side}), weight);
  CHECK(resident_bytes(weight) == getpagesize());

  Array expected(Ints{side, side});
  expected.values.assign(side * side, 1);
  expected({300, 7}) = 5;
  CHECK(distance(weight, expected) == 0);
}

TEST_CASE("packing leaves a weight in ordinary memory as it was") {
  const Tensor weight = small_integers({side, side}, {.is_constant = true});
  const Array before = weight;
  aten("linear", small_integers({3, side}), weight);
  CHECK(distance(weight, before) == 0);
}

TEST_CASE("freeing a packed copy leaves its neighbours whole") {
  const Tensor input = small_integers({3, 131});
  std::vector<Tensor> weights(3);
  std::vector<Array> expected;
  expected.reserve(weights.size());
  for (Tensor& weight : weights) {
    weight = small_integers({150, 131}, {.is_constant = true});
    expected.emplace_back(aten("linear", input, weight));
  }
  weights[1] = {};
  CHECK(distance(aten("linear", input, weights[0]), expected[0]) == 0);
  CHECK(distance(aten("linear", input, weights[2]), expected[2]) == 0);
}
