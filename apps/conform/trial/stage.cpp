#include "trial/stage.hpp"

#include "cases/layout.hpp"
#include "cases/numbers.hpp"

#include <algorithm>

namespace keyrail::conform {
namespace {

Tensor moved_to(const Storage& storage, const Tensor& tensor) {
  return Tensor::over(storage, tensor.dtype(), tensor.sizes(), tensor.strides(),
                      tensor.storage_offset());
}

}  // namespace

Tensor Stage::add(const Tensor& tensor, const std::string& name, bool is_written, uint32_t flags) {
  for (const Entry& entry : entries_) {
    if (entry.before.is(tensor)) {
      return entry.staged;
    }
  }
  const Storage storage = Storage::allocate(device_, tensor.storage().nbytes(), flags);
  storage.copy_from(tensor.storage(), storage.nbytes());
  entries_.push_back({name, is_written, tensor, storage, moved_to(storage, tensor)});
  return entries_.back().staged;
}

void Stage::allow_writing(const Tensor& staged) {
  for (Entry& entry : entries_) {
    entry.is_written |= entry.storage.raw() == staged.raw()->storage;
  }
}

void Stage::collect() {
  for (Entry& entry : entries_) {
    const Storage& source = entry.storage;
    entry.after = Storage::allocate(Device(), source.nbytes());
    // The host's allocator may have left the right answer here.
    std::fill_n(static_cast<uint8_t*>(entry.after.handle()), source.nbytes(), 0xee);
    entry.after.copy_from(source, source.nbytes());
  }
  device_.synchronize();
}

std::string Stage::trespass() const {
  for (const Entry& entry : entries_) {
    const std::string place = stray_write(entry.before, entry.after, entry.is_written);
    if (!place.empty()) {
      const Tensor& tensor = entry.before;
      return text(entry.is_written ? "it wrote outside the elements of " : "it changed ",
                  entry.name, ", ", tensor, " with strides ", tensor.strides(), ", ", place);
    }
  }
  return "";
}

Tensor Stage::fetch(const Tensor& tensor) const {
  for (const Entry& entry : entries_) {
    if (entry.storage.raw() == tensor.raw()->storage) {
      return moved_to(entry.after, tensor);
    }
  }
  return contiguous_copy(tensor);
}

}  // namespace keyrail::conform
