#include <keyrail/device.hpp>

#include <keyrail/inspect.h>

namespace keyrail {

const kr_backend& Device::backend() const {
  const kr_backend* backend = api().backend(raw_);
  if (backend == nullptr) {
    fail(ErrorKind::not_found, "there is no device numbered ", raw_.backend, ":", raw_.index);
  }
  return *backend;
}

std::string Device::name() const {
  static const auto* const inspect =
      static_cast<const kr_inspect_api*>(api().extension(KR_INSPECT_EXTENSION));
  const char* stem = backend().name;
  stem = inspect != nullptr ? inspect->device_name(raw_) : stem;
  return index() == 0 ? stem : text(stem, ":", index());
}

}  // namespace keyrail
