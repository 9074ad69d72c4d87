#include "tensor_entries.hpp"

#include "execution/layout.hpp"
#include "graph/json_arrays.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

uint64_t end_of(const Tensor& tensor) {
  int64_t last = 0;
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    last += (tensor.size(d) - 1) * tensor.stride(d);
  }
  return tensor.byte_offset() + (tensor.numel() > 0 ? last + 1 : 0) * tensor.element_size();
}

bool may_overlap(std::vector<Tensor> tensors) {
  std::ranges::sort(tensors, {}, [](const Tensor& tensor) { return tensor.byte_offset(); });
  return std::ranges::adjacent_find(tensors, [](const Tensor& left, const Tensor& right) {
           return right.byte_offset() < end_of(left) && !model::is_same_view(left, right);
         }) != tensors.end();
}

}  // namespace

void TensorEntries::add(const Tensor& tensor, const std::string& name) {
  if (!tensor.storage()) {
    fail(ErrorKind::unsupported, "'", printable(name), "' is a wrapper, which cannot be saved");
  }
  if (wanted_names_.try_emplace(tensor.raw(), printable(name)).second) {
    sharers_[tensor.raw()->storage].tensors.push_back(tensor);
  }
}

Json::Members TensorEntries::place(const Tensor& tensor) {
  auto& [sharers, overlap] = sharers_.at(tensor.raw()->storage);
  if (!overlap) {
    overlap = may_overlap(sharers);
  }
  if (!*overlap) {
    const auto is_twin = [&](const Tensor& other) { return model::is_same_view(other, tensor); };
    return {{"tensor", entry_for(*std::ranges::find_if(sharers, is_twin), false)}};
  }
  if (tensor.dtype() != sharers[0].dtype()) {
    fail(ErrorKind::unsupported, "'", wanted_names_[tensor.raw()],
         "' shares its memory with a tensor of another dtype, which cannot be saved");
  }
  return {{"tensor", entry_for(sharers[0], true)},
          {"sizes", model::array_of(tensor.sizes())},
          {"strides", model::array_of(tensor.strides())},
          {"offset", tensor.storage_offset()}};
}

const std::string& TensorEntries::entry_for(const Tensor& tensor, bool whole_storage) {
  std::string& name = names_[tensor.raw()];
  if (name.empty()) {
    const std::string wanted = wanted_names_[tensor.raw()] + (whole_storage ? ":storage" : "");
    name = wanted;
    for (size_t n = 2; name.empty() || name == "__metadata__" || tensors_.contains(name); ++n) {
      name = text(wanted, ":", n);
    }
    const auto length = static_cast<int64_t>(tensor.storage().nbytes() / tensor.element_size());
    tensors_.emplace(name, whole_storage ? tensor.restrided({length}, {1}, 0) : tensor);
  }
  return name;
}

}  // namespace keyrail::script
