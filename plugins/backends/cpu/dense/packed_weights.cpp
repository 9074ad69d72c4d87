#include "dense/packed_weights.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "allocator.hpp"

namespace keyrail::cpu {
namespace {

// Fewer bytes are not worth the system calls.
constexpr uint64_t least_given_back = uint64_t{32} << 10;

// Whether its elements are all the elements from its first to its last.
bool has_no_gaps(const Tensor& view) {
  const IntList sizes = view.sizes();
  const IntList strides = view.strides();
  for (int64_t covered = 1; covered < view.numel();) {
    size_t d = 0;
    while (d < sizes.size() && (sizes[d] == 1 || strides[d] != covered)) {
      ++d;
    }
    if (d == sizes.size()) {
      return false;
    }
    covered *= sizes[d];
  }
  return true;
}

// Linux's table of this process's pages tells which of them are the file's own. A page of a private
// mapping stops being so when it is written. Where there is no such table, nothing is dropped.
void drop_file_pages(uintptr_t first, uintptr_t end, uintptr_t page_size) {
  // Opened each time, since in a forked child an old descriptor would describe the parent.
  const int table = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (table < 0) {
    return;
  }
  const auto is_of_file = [](uint64_t entry) {
    constexpr uint64_t present_and_of_file = uint64_t{1} << 63U | uint64_t{1} << 61U;
    return (entry & present_and_of_file) == present_and_of_file;
  };
  std::array<uint64_t, 1024> entries;
  while (first < end) {
    const size_t count = std::min<size_t>(entries.size(), end - first);
    const auto wanted = static_cast<ssize_t>(count * sizeof(uint64_t));
    if (pread(table, entries.data(), wanted, static_cast<off_t>(first * sizeof(uint64_t))) !=
        wanted) {
      break;
    }
    const auto last = entries.begin() + count;
    for (auto run = std::find_if(entries.begin(), last, is_of_file); run != last;) {
      const auto after = std::find_if_not(run, last, is_of_file);
      madvise(reinterpret_cast<void*>((first + (run - entries.begin())) * page_size),
              (after - run) * page_size, MADV_DONTNEED);
      run = std::find_if(after, last, is_of_file);
    }
    first += count;
  }
  close(table);
}

}  // namespace

PackedCopy::PackedCopy(const Tensor& weight, int64_t count) {
  const auto nbytes = static_cast<uint64_t>(product({count, sizeof(float)}));
  memory_ = weight.is_constant() ? allocate_lasting(nbytes) : allocate_shared(nbytes);
}

void give_back_pages(const Tensor& view) {
  if (view.nbytes() >= least_given_back && has_no_gaps(view)) {
    const auto page_size = static_cast<uintptr_t>(getpagesize());
    const auto start = reinterpret_cast<uintptr_t>(view.bytes());
    drop_file_pages((start + page_size - 1) / page_size, (start + view.nbytes()) / page_size,
                    page_size);
  }
}

}  // namespace keyrail::cpu
