#include <keyrail/device.hpp>

namespace keyrail {

const kr_backend& Device::backend() const {
  const kr_backend* backend = api().backend(raw_);
  if (backend == nullptr) {
    fail(ErrorKind::not_found, "there is no device numbered ", raw_.backend, ":", raw_.index);
  }
  return *backend;
}

std::string Device::name() const {
  return index() == 0 ? backend().name : text(backend().name, ":", index());
}

}  // namespace keyrail
