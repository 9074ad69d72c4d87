#include "devices/mirror.hpp"

#include "devices/transfer.hpp"
#include "rules/geometry.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

// A region starts at a multiple of this, so that every dtype in it stays aligned.
constexpr uint64_t alignment = 64;

Tensor same_view_of(const Storage& storage, const Tensor& tensor, uint64_t byte_offset) {
  return Tensor::over(storage, tensor.dtype(), tensor.sizes(), tensor.strides(),
                      static_cast<int64_t>(byte_offset / tensor.element_size()));
}

}  // namespace

Mirror::Mirror(Device device, TensorList tensors) : device_(device) {
  for (const Tensor& tensor : tensors) {
    if (tensor.numel() > 0) {
      include(tensor);
    }
  }
  for (Region& region : regions_) {
    region.copy = start_download(region.original, region.range);
  }
  device.synchronize();
}

void Mirror::include(const Tensor& tensor) {
  ByteRange range = byte_range(tensor);
  range.begin -= range.begin % alignment;
  for (Region& region : regions_) {
    if (region.original.raw() == tensor.raw()->storage) {
      region.range = {std::min(region.range.begin, range.begin),
                      std::max(region.range.end, range.end)};
      return;
    }
  }
  regions_.push_back({tensor.storage(), range, {}});
}

const Mirror::Region* Mirror::region_of(const Tensor& tensor) const {
  for (const Region& region : regions_) {
    const kr_storage* storage = tensor.raw()->storage;
    if (tensor.numel() > 0 && (region.original.raw() == storage || region.copy.raw() == storage)) {
      return &region;
    }
  }
  return nullptr;
}

Tensor Mirror::on_host(const Tensor& tensor) {
  for (const StandIn& stand_in : stand_ins_) {
    if (stand_in.original.is(tensor)) {
      return stand_in.copy;
    }
  }
  const Region* region = region_of(tensor);
  Tensor copy = region != nullptr
                    ? same_view_of(region->copy, tensor, tensor.byte_offset() - region->range.begin)
                    : Tensor::empty(tensor.sizes(), tensor.strides(), tensor.dtype());
  stand_ins_.push_back({tensor, copy});
  return copy;
}

void Mirror::write_back(const Tensor& tensor) {
  const Tensor written = on_host(tensor);
  if (const Region* region = region_of(written)) {
    // The gaps between its elements hold what was downloaded, or what the operator wrote there.
    const ByteRange range = byte_range(written);
    region->original.copy_from(region->copy, range.size(), range.begin,
                               region->range.begin + range.begin);
  }
  // The operator may also have resized or restrided it.
  const Tensor now = on_device(written, {});
  if (now.sizes() != tensor.sizes() ||
      (now.numel() > 0 && overlap_of(now, tensor) != Overlap::same)) {
    tensor.assign(now);
  }
}

Tensor Mirror::on_device(const Tensor& result, const Tensor& offered) const {
  if (const Region* region = region_of(result)) {
    return same_view_of(region->original, result, result.byte_offset() + region->range.begin);
  }
  const bool fits = offered && offered.device() == device_ && offered.dtype() == result.dtype() &&
                    offered.sizes() == result.sizes() && is_dense(offered);
  Tensor target =
      fits ? offered : Tensor::empty(result.sizes(), strides_like(result), result.dtype(), device_);
  // Nothing writes to the result again, so there is no need to wait.
  copy_between_devices(target, result, true);
  return target;
}

}  // namespace keyrail::aten
