#include "folds.hpp"

#include "execution/layout.hpp"
#include "geometry.hpp"

namespace keyrail::model {
namespace {

template <class Held>
void attach(const Tensor& tensor, Held held) {
  static char key = 0;
  const auto release = [](void* data) { delete static_cast<Held*>(data); };
  if (api().tensor_attach(tensor.raw(), &key, new Held(std::move(held)), release) == nullptr) {
    throw std::bad_alloc();
  }
}

// The host's backend keeps freed blocks for reuse, and would keep those of every dropped plan.
Storage constant_storage(Device device, uint64_t nbytes) {
  if (!device.is_host()) {
    return Storage::allocate(device, nbytes, KR_STORAGE_CONSTANT);
  }
  static constexpr std::align_val_t alignment{64};
  const std::shared_ptr<void> block(operator new(nbytes, alignment),
                                    [](void* data) { operator delete(data, alignment); });
  return Storage::wrap(device, block.get(), nbytes, KR_STORAGE_CONSTANT, block);
}

// In the same order of dimensions, with no gaps.
Tensor constant_copy(const Tensor& value) {
  const Dims order = memory_order(value);
  Dims strides(order);
  int64_t stride = 1;
  for (int64_t i = order.length() - 1; i >= 0; --i) {
    strides[order[i]] = std::exchange(stride, stride * std::max<int64_t>(value.size(order[i]), 1));
  }
  Tensor copy = Tensor::over(constant_storage(value.device(), value.nbytes()), value.dtype(),
                             value.sizes(), strides);
  copy_into(copy, value);
  value.device().synchronize();
  return copy;
}

}  // namespace

struct Folds::Fold {
  Tensor value;
  /// The key holds their addresses, which must not be used again.
  std::vector<Tensor> sources;
};

Tensor Folds::find(const std::string& key, std::vector<Tensor> sources,
                   const std::function<Tensor()>& compute) {
  const std::scoped_lock lock(mutex_.get());
  if (folds_.size() >= size_to_sweep_) {
    std::erase_if(folds_, [](const auto& entry) { return entry.second.expired(); });
    size_to_sweep_ = 2 * folds_.size() + 64;
  }
  std::weak_ptr<const Fold>& entry = folds_[key];
  std::shared_ptr<const Fold> fold = entry.lock();
  if (!fold) {
    entry = fold = std::make_shared<const Fold>(Fold{constant_copy(compute()), std::move(sources)});
  }
  Tensor shown = fold->value.restrided(fold->value.sizes(), fold->value.strides(), 0);
  attach(shown, std::move(fold));
  return shown;
}

void Folds::inherit(const Tensor& view, const Tensor& constant) { attach(view, constant); }

}  // namespace keyrail::model
