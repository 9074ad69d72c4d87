// cuDNN's backend API, in which everything is a descriptor with attributes.
#pragma once

#include <cudnn_graph.h>

#include <memory>
#include <span>
#include <vector>

#include "library.hpp"

namespace keyrail::cuda {

struct Cudnn {
  /// Null if the library cannot be opened.
  static const Cudnn* get();

  void check(cudnnStatus_t status) const;

  Library library{text("libcudnn.so.", CUDNN_MAJOR)};
  decltype(&cudnnGetErrorString) explain = KEYRAIL_FIND(library, cudnnGetErrorString);
  decltype(&cudnnCreate) create_handle = KEYRAIL_FIND(library, cudnnCreate);
  decltype(&cudnnSetStream) set_stream = KEYRAIL_FIND(library, cudnnSetStream);
  decltype(&cudnnBackendCreateDescriptor) create =
      KEYRAIL_FIND(library, cudnnBackendCreateDescriptor);
  decltype(&cudnnBackendDestroyDescriptor) destroy =
      KEYRAIL_FIND(library, cudnnBackendDestroyDescriptor);
  decltype(&cudnnBackendSetAttribute) set = KEYRAIL_FIND(library, cudnnBackendSetAttribute);
  decltype(&cudnnBackendGetAttribute) read = KEYRAIL_FIND(library, cudnnBackendGetAttribute);
  decltype(&cudnnBackendFinalize) finalize = KEYRAIL_FIND(library, cudnnBackendFinalize);
  decltype(&cudnnBackendExecute) execute = KEYRAIL_FIND(library, cudnnBackendExecute);
};

/// Shares ownership, and keeps the descriptors that it was given alive.
class Descriptor {
 public:
  using Attribute = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Descriptor(cudnnBackendDescriptorType_t kind);

  cudnnBackendDescriptor_t raw() const { return raw_.get(); }

  Descriptor& set(Attribute attribute, Type type, int64_t count, const void* values);
  Descriptor& set(Attribute attribute, const Descriptor& part);
  Descriptor& set(Attribute attribute, std::span<const int64_t> numbers) {
    return set(attribute, CUDNN_TYPE_INT64, std::ssize(numbers), numbers.data());
  }
  template <class Value>
  Descriptor& set(Attribute attribute, Type type, const Value& value) {
    return set(attribute, type, 1, &value);
  }

  Descriptor& finalize();
  /// The same, but false if cuDNN does not support what it describes.
  bool finalize_if_supported();

  /// Returns how many values it stored.
  int64_t read(Attribute attribute, Type type, int64_t capacity, void* values) const;
  std::vector<Descriptor> read(Attribute attribute, cudnnBackendDescriptorType_t kind,
                               int64_t capacity) const;

 private:
  std::vector<Descriptor> parts_;
  std::shared_ptr<void> raw_;
};

}  // namespace keyrail::cuda
