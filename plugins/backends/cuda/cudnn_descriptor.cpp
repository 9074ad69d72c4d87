#include "cudnn_descriptor.hpp"

namespace keyrail::cuda {
namespace {

const Cudnn& cudnn() { return *Cudnn::get(); }

}  // namespace

const Cudnn* Cudnn::get() {
  static const auto* const opened = open_library<Cudnn>("cudnn");
  return opened;
}

void Cudnn::check(cudnnStatus_t status) const {
  if (status != CUDNN_STATUS_SUCCESS) [[unlikely]] {
    fail(ErrorKind::device, "cuDNN failed: ", explain(status));
  }
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t kind) {
  cudnnBackendDescriptor_t raw = nullptr;
  cudnn().check(cudnn().create(kind, &raw));
  raw_.reset(raw, [](cudnnBackendDescriptor_t descriptor) {
    warn_on_failure([&] { cudnn().check(cudnn().destroy(descriptor)); });
  });
}

Descriptor& Descriptor::set(Attribute attribute, Type type, int64_t count, const void* values) {
  cudnn().check(cudnn().set(raw(), attribute, type, count, values));
  return *this;
}

Descriptor& Descriptor::set(Attribute attribute, const Descriptor& part) {
  parts_.push_back(part);
  return set(attribute, CUDNN_TYPE_BACKEND_DESCRIPTOR, part.raw());
}

Descriptor& Descriptor::finalize() {
  cudnn().check(cudnn().finalize(raw()));
  return *this;
}

bool Descriptor::finalize_if_supported() {
  const cudnnStatus_t status = cudnn().finalize(raw());
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) {
    return false;
  }
  cudnn().check(status);
  return true;
}

int64_t Descriptor::read(Attribute attribute, Type type, int64_t capacity, void* values) const {
  int64_t count = 0;
  cudnn().check(cudnn().read(raw(), attribute, type, capacity, &count, values));
  return std::min(count, capacity);
}

std::vector<Descriptor> Descriptor::read(Attribute attribute, cudnnBackendDescriptorType_t kind,
                                         int64_t capacity) const {
  std::vector<Descriptor> parts;
  std::vector<cudnnBackendDescriptor_t> raws(capacity);
  for (cudnnBackendDescriptor_t& raw : raws) {
    raw = parts.emplace_back(kind).raw();
  }
  const int64_t count = read(attribute, CUDNN_TYPE_BACKEND_DESCRIPTOR, capacity, raws.data());
  parts.erase(parts.begin() + count, parts.end());
  return parts;
}

}  // namespace keyrail::cuda
