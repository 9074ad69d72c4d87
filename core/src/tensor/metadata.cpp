#include "tensor/metadata.hpp"

#include <algorithm>
#include <forward_list>
#include <utility>
#include <vector>

#include "registry/published.hpp"
#include "tensor/tensor.hpp"
#include "value.hpp"

namespace keyrail::core {
namespace {

// Never changed once it is attached, so tensors share it.
struct Metadata {
  Metadata() = default;
  Metadata(const Metadata&) = delete;
  Metadata& operator=(const Metadata&) = delete;
  ~Metadata() {
    for (kr_field& field : fields) {
      release_value(&field.value);
    }
  }

  void set(const kr_field& given) {
    const std::string_view name = required(given.name, "a field's name");
    auto field = std::find_if(fields.begin(), fields.end(),
                              [&](const kr_field& other) { return other.name == name; });
    if (field == fields.end()) {
      field = fields.insert(field, {names.emplace_front(name).c_str(), {}});
    }
    release_value(&field->value);
    field->value = copy_value(given.value);
  }

  uint64_t references = 1;
  std::vector<kr_field> fields;
  std::forward_list<std::string> names;
};

constexpr char attachment_key = 0;

Metadata* find_metadata(const kr_tensor* tensor) {
  if (tensor == nullptr) {
    return nullptr;
  }
  Attachments& attachments = object_of(const_cast<kr_tensor*>(tensor)).attachments;
  return static_cast<Metadata*>(attachments.attach(&attachment_key, nullptr, nullptr));
}

void release_metadata(void* data) {
  auto* metadata = static_cast<Metadata*>(data);
  if (drop_reference(metadata->references)) {
    delete metadata;
  }
}

void give_metadata(kr_tensor& tensor, const kr_tensor* source, Fields changes) {
  Metadata* metadata = find_metadata(source);
  if (!changes.empty()) {
    if (tensor.type == 0) {
      raise(KR_ERROR_VALUE, "a plain tensor has no metadata");
    }
    auto changed = std::make_unique<Metadata>();
    for (const Fields fields : {metadata != nullptr ? metadata->fields : Fields(), changes}) {
      for (const kr_field& field : fields) {
        changed->set(field);
      }
    }
    metadata = changed.release();
  } else if (metadata != nullptr) {
    kr_add_reference(&metadata->references);
  } else {
    return;
  }
  if (!object_of(&tensor).attachments.attach(&attachment_key, metadata, release_metadata)) {
    throw std::bad_alloc();
  }
}

}  // namespace

Fields metadata_of(const kr_tensor& tensor) noexcept {
  const Metadata* metadata = find_metadata(&tensor);
  return metadata != nullptr ? metadata->fields : Fields();
}

kr_tensor* retyped(const kr_tensor& tensor, uint32_t type, const kr_tensor* source,
                   Fields changes) {
  const kr_tensor_desc desc{.struct_size = sizeof(kr_tensor_desc),
                            .dtype = tensor.dtype,
                            .device = tensor.device,
                            .ndim = tensor.ndim,
                            .sizes = tensor.sizes,
                            .strides = tensor.strides,
                            .layout = tensor.layout,
                            .type = type};
  OwnedTensor made(view_tensor(desc, tensor.storage, tensor.byte_offset));
  made->keys |= tensor.keys & KR_PLUGIN_KEYS;
  made->names = tensor.names;
  give_metadata(*made, source, changes);
  return made.release();
}

void retype(kr_tensor*& tensor, const kr_tensor* like) {
  const uint32_t type = like != nullptr ? like->type : 0;
  if (tensor->type == 0 && type != 0 &&
      __atomic_load_n(&tensor->references, __ATOMIC_ACQUIRE) == 1) {
    tensor->type = type;
    tensor->keys |= type_of(type).keys;
    give_metadata(*tensor, like, {});
  } else {
    release_tensor(std::exchange(tensor, retyped(*tensor, type, like, {})));
  }
}

kr_tensor* make_wrapper(const kr_tensor_desc& desc, Fields fields) {
  OwnedTensor made(view_tensor(desc, nullptr, 0));
  give_metadata(*made, nullptr, fields);
  return made.release();
}

}  // namespace keyrail::core
