#include "backend/allocator.hpp"

#include "support/checks.hpp"

using namespace kr::gpu;

namespace {

// A device of one megabyte, whose addresses are only numbers.
constexpr uint64_t capacity = 1 << 20;
std::map<void*, uint64_t> blocks;
uint64_t used = 0;
uintptr_t next_address = 256;

struct EmptyDevice {
  EmptyDevice() {
    blocks.clear();
    used = 0;
  }

  Allocator allocator;
  runtime::Stream stream = reinterpret_cast<runtime::Stream>(8);
  runtime::Stream other_stream = reinterpret_cast<runtime::Stream>(16);
};

}  // namespace

void* runtime::allocate(uint64_t nbytes) {
  if (nbytes > capacity - used) {
    return nullptr;
  }
  used += nbytes;
  return blocks.emplace(reinterpret_cast<void*>(next_address += capacity), nbytes).first->first;
}

void runtime::free(void* memory) {
  used -= blocks.at(memory);
  blocks.erase(memory);
}

TEST_CASE_FIXTURE(EmptyDevice, "a freed block serves a similar size on the same stream only") {
  void* const block = allocator.allocate(stream, 100'000);
  allocator.free(stream, block, 100'000);

  CHECK(allocator.allocate(other_stream, 100'000) != block);
  CHECK(allocator.allocate(stream, 99'000) == block);
  CHECK(allocator.allocate(stream, 99'000) != block);
}

TEST_CASE_FIXTURE(EmptyDevice, "the blocks kept for any stream make room for a new one") {
  void* const live = allocator.allocate(stream, 1024);
  allocator.free(other_stream, allocator.allocate(other_stream, 600'000), 600'000);

  void* const large = allocator.allocate(stream, 800'000);

  CHECK(blocks.size() == 2);
  CHECK(blocks.contains(live));
  CHECK(blocks.at(large) >= 800'000);
}

TEST_CASE_FIXTURE(EmptyDevice, "a full device is an error that gives the sizes, and no more") {
  allocator.allocate(stream, 524'288);

  CHECK(error_of([&] { allocator.allocate(stream, 600'000); }) ==
        Contains("no room for 600000 more bytes; this process's tensors hold 524288"));
  CHECK(error_of([&] { allocator.allocate(stream, INT64_MAX); }) == Contains("no room"));
  CHECK(allocator.allocate(stream, 400'000) != nullptr);
}

TEST_CASE("a block wastes at most an eighth, past the smallest sizes") {
  for (uint64_t nbytes = 1; nbytes < uint64_t{1} << 40; nbytes = nbytes * 3 / 2 + 1) {
    const uint64_t size = Allocator::block_size(nbytes);
    CHECK(size % 512 == 0);
    CHECK(size >= nbytes);
    CHECK(size - nbytes < std::max<uint64_t>(512, nbytes / 8));
  }
}
