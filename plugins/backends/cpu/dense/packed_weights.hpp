// A model's weights are rearranged for a kernel once, and the copies live with their storage.
#pragma once

#include <keyrail/tensor.hpp>

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

namespace keyrail::cpu {

/// Uninitialised room for `count` floats, aligned to 64 bytes, in which to rearrange `weight`.
class PackedCopy {
 public:
  PackedCopy(const Tensor& weight, int64_t count);

  float* data() const { return static_cast<float*>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
};

using PackedWeight = std::shared_ptr<const PackedCopy>;

/// Lets go of the pages that lie wholly within a view and are the unwritten pages of a mapped file.
/// They come back if they are read, so no element changes. It counts as reading the view: no other
/// thread may be writing to that.
void give_back_pages(const Tensor& view);

/// The packed copies of the views of one storage. A `Format` says how a copy is arranged.
template <class Format>
class PackedWeights {
 public:
  /// What `pack()` gave for this view in this format, since the storage was last written.
  template <class Pack>
  static PackedWeight find(const Tensor& weight, const Format& format, const Pack& pack) {
    const Storage storage = weight.storage();
    auto& self = storage.attachment<PackedWeights>();
    // Held while packing, so that threads that start a model together pack each weight once.
    const std::lock_guard lock(self.mutex_);
    if (std::exchange(self.version_, storage.version()) != storage.version()) {
      self.copies_.clear();
    }
    for (Copy& copy : self.copies_) {
      if (copy.is_of(weight) && copy.format == format) {
        copy.last_use = ++self.clock_;
        return copy.packed;
      }
    }
    self.make_room(weight.nbytes(), storage.nbytes());
    self.copies_.push_back({.dtype = weight.dtype(),
                            .offset = weight.storage_offset(),
                            .sizes = {weight.sizes().begin(), weight.sizes().end()},
                            .strides = {weight.strides().begin(), weight.strides().end()},
                            .nbytes = weight.nbytes(),
                            .format = format,
                            .packed = pack(),
                            .last_use = ++self.clock_});
    give_back_pages(weight);
    return self.copies_.back().packed;
  }

 private:
  // Under dynamic shapes a weight may be sliced, or asked for, in ever new ways.
  static constexpr uint64_t most_times_covered = 2;
  static constexpr size_t most_copies = 1024;

  // It describes its view and does not hold it: that would keep the storage alive for ever.
  struct Copy {
    DType dtype;
    int64_t offset;
    std::vector<int64_t> sizes;
    std::vector<int64_t> strides;
    uint64_t nbytes;
    Format format;
    PackedWeight packed;
    uint64_t last_use;

    bool is_of(const Tensor& view) const {
      return dtype == view.dtype() && offset == view.storage_offset() &&
             IntList(sizes) == view.sizes() && IntList(strides) == view.strides();
    }
  };

  void make_room(uint64_t view_nbytes, uint64_t storage_nbytes) {
    uint64_t covered = view_nbytes;
    for (const Copy& copy : copies_) {
      covered += copy.nbytes;
    }
    while (!copies_.empty() &&
           (covered > most_times_covered * storage_nbytes || copies_.size() >= most_copies)) {
      const auto oldest =
          std::min_element(copies_.begin(), copies_.end(),
                           [](const Copy& a, const Copy& b) { return a.last_use < b.last_use; });
      covered -= oldest->nbytes;
      copies_.erase(oldest);
    }
  }

  std::mutex mutex_;
  uint64_t version_ = 0;
  uint64_t clock_ = 0;
  std::vector<Copy> copies_;
};

}  // namespace keyrail::cpu
