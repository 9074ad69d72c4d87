#include "devices/transfer.hpp"

#include "rules/geometry.hpp"

#include <keyrail/aten.hpp>

namespace keyrail::aten {
namespace {

void check_has_data(Device device) {
  if (!device.has_data()) {
    fail(ErrorKind::unsupported, "tensors on ", device, " have no elements to read");
  }
}

// Whether copying the source's bytes copies its elements.
bool is_laid_out_as(const Tensor& target, const Tensor& source) {
  return target.dtype() == source.dtype() && target.sizes() == source.sizes() &&
         has_strides(target, source.strides()) && is_dense(target);
}

void copy_bytes(const Tensor& target, const Tensor& source) {
  target.storage().copy_from(source.storage(), target.nbytes(), source.byte_offset(),
                             target.byte_offset());
}

void download(const Tensor& target, const Tensor& source) {
  if (is_laid_out_as(target, source)) {
    copy_bytes(target, source);
    source.device().synchronize();
  } else {
    copy_(target, host_mirror(source));
  }
}

// The target is dense. Whatever has to be converted or rearranged is, on the host.
void upload(const Tensor& target, const Tensor& source) {
  if (is_laid_out_as(target, source)) {
    copy_bytes(target, source);
    return;
  }
  const Tensor staged = Tensor::empty(target.sizes(), target.strides(), target.dtype());
  copy_bytes(target, copy_(staged, source));
}

}  // namespace

Storage start_download(const Storage& source, ByteRange range) {
  check_has_data(source.device());
  Storage copy = Storage::allocate(Device(), range.size());
  if (range.size() > 0) {
    copy.copy_from(source, range.size(), range.begin);
  }
  return copy;
}

Tensor host_mirror(const Tensor& tensor) {
  const Storage copy = start_download(tensor.storage(), byte_range(tensor));
  tensor.device().synchronize();
  return Tensor::over(copy, tensor.dtype(), tensor.sizes(), tensor.strides());
}

void copy_between_devices(const Tensor& target, const Tensor& source, bool non_blocking) {
  if (target.numel() == 0 || !target.device().has_data()) {
    return;
  }
  check_has_data(source.device());
  // A wrapper has no bytes to move. Its handler copies to or from a plain tensor on its own device.
  if (!source.storage()) {
    const Tensor plain = Tensor::empty(source.sizes(), source.dtype(), source.device());
    copy_(plain, source);
    return copy_between_devices(target, plain, non_blocking);
  }
  if (!target.storage()) {
    const Tensor plain = Tensor::empty(target.sizes(), target.dtype(), target.device());
    copy_between_devices(plain, source, non_blocking);
    copy_(target, plain);
    return;
  }
  if (target.device().is_host()) {
    download(target, source);
    return;
  }
  if (is_dense(target)) {
    upload(target, source);
  } else {
    const Tensor dense = Tensor::empty(target.sizes(), target.dtype(), target.device());
    upload(dense, source);
    copy_(target, dense);
  }
  if (!non_blocking) {
    target.device().synchronize();
  }
}

}  // namespace keyrail::aten
