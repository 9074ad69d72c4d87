#include "engines/queue.hpp"

namespace keyrail::gpu {

void* Queue::scratch(uint64_t nbytes) {
  return nbytes == 0 ? nullptr
                     : scratch_.emplace_back(Storage::allocate(device(), nbytes)).handle();
}

Walk Queue::walk(const Loop& loop, int width) {
  std::vector<Walk::Dimension> table;
  Walk walk = walk_of(loop, width, table);
  if (!table.empty()) [[unlikely]] {
    const auto bytes = std::as_bytes(std::span(table));
    const Storage on_host = Storage::allocate(Device(), bytes.size());
    std::memcpy(on_host.handle(), bytes.data(), bytes.size());
    walk.table = static_cast<const Walk::Dimension*>(scratch(bytes.size()));
    scratch_.back().copy_from(on_host, bytes.size());
  }
  return walk;
}

void Queue::launch_erased(const void* kernel, std::span<const std::byte> args, int64_t blocks,
                          int parts, int threads) const {
  if (blocks > INT32_MAX) [[unlikely]] {
    fail(ErrorKind::unsupported, "the work needs ", blocks,
         " blocks of threads, more than a GPU can start at once; split the input");
  }
  if (blocks > 0) {
    const runtime::Grid grid{static_cast<uint32_t>(blocks), static_cast<uint32_t>(parts),
                             static_cast<uint32_t>(threads)};
    runtime::launch(kernel, grid, args, stream_.native());
  }
}

}  // namespace keyrail::gpu
