#include "named_call.hpp"

#include <keyrail/discovery.hpp>
#include <keyrail/subclass.hpp>

#include <algorithm>

namespace keyrail::names {
namespace {

void set_names(kr_tensor* tensor, std::span<const Name> names) {
  check(api().tensor_set_names(tensor, names.data(), names.size()));
}

// A result that someone else holds, as an argument that came back is, gets a handle of its own.
void name_tensor(kr_tensor*& tensor, bool is_written, std::span<const Name> names) {
  if (tensor == nullptr || tensor->ndim != names.size()) {
    return;
  }
  if (!is_written && __atomic_load_n(&tensor->references, __ATOMIC_ACQUIRE) > 1) {
    const Tensor& shared = Tensor::borrow(tensor);
    if (std::ranges::equal(DimNames(shared), names)) {
      return;
    }
    api().tensor_release(std::exchange(tensor, wrap_like(shared, shared).release()));
  }
  set_names(tensor, names);
}

}  // namespace

std::vector<Tensor> NamedCall::tensors_in(const kr_value& value) {
  if (value.kind == KR_KIND_TENSOR_LIST) {
    return unbox<std::vector<Tensor>>(value);
  }
  std::vector<Tensor> tensors;
  for (const kr_value& item :
       value.kind == KR_KIND_LIST ? unbox<List<kr_value>>(value) : std::span(&value, 1)) {
    tensors.push_back(item.kind == KR_KIND_TENSOR ? unbox<Tensor>(item) : Tensor());
  }
  return tensors;
}

kr_value NamedCall::argument(std::string_view name) const {
  for (size_t i = 0; i < plan_.op->argument_count; ++i) {
    if (plan_.op->arguments[i]->name == name) {
      return args_[i];
    }
  }
  return {};
}

bool NamedCall::flag(std::string_view name) const {
  const kr_value value = argument(name);
  return value.kind == KR_KIND_BOOL && value.as.integer != 0;
}

Dims NamedCall::dims(size_t i, int64_t rank) const {
  Dims dims;
  if (i < plan_.dims.size() && rank > 0) {
    const kr_value& value = args_[plan_.dims[i]];
    if (value.kind == KR_KIND_INT || value.kind == KR_KIND_BOOL) {
      dims.push_back(value.as.integer);
    } else if (value.kind == KR_KIND_INT_LIST) {
      dims = unbox<IntList>(value);
    }
  }
  for (int64_t& dim : dims) {
    dim = wrap_dim(dim, rank);
  }
  return dims;
}

void NamedCall::run() {
  if (!std::exchange(has_run_, true)) {
    check(api().proceed(raw_, args_, slots_));
  }
}

bool NamedCall::run_by_parts() {
  for (const uint32_t i : plan_.inputs) {
    for (const Tensor& tensor : tensors_in(args_[i])) {
      // A wrapper may take the operator whole.
      if (tensor && (tensor.raw()->keys & KR_KEY_WRAPPER) != 0) {
        return false;
      }
    }
  }
  const Tensor& self = input(0);
  const kr_dtype_set dtypes = self ? KR_DTYPE_BIT(self.raw()->dtype) : KR_ALL_DTYPES;
  if (route(Operator(plan_.op), raw_->device, dtypes).kind == RouteKind::decomposed) {
    const kr_status status = api().decompose(raw_, args_, slots_);
    check(status);
    has_run_ = status == KR_OK;
  }
  return has_run_;
}

const Tensor& NamedCall::result() {
  run();
  return unbox<Tensor>(*slots_);
}

void NamedCall::give(DimNames names) {
  for (const uint32_t i : plan_.outs) {
    if (args_[i].kind == KR_KIND_TENSOR && args_[i].as.tensor != nullptr &&
        args_[i].as.tensor->ndim == names.size()) {
      broadcast(names, DimNames(unbox<Tensor>(args_[i])));
    }
  }
  settle(names);
  run();
  for (size_t i = 0; i < plan_.op->result_count; ++i) {
    name(i, names);
  }
}

bool NamedCall::give_as_they_are(const Tensor& source) {
  if (!source || source.raw()->names == nullptr || !plan_.outs.empty()) {
    return false;
  }
  const DimNames names(source);
  run();
  for (size_t i = 0; i < plan_.op->result_count; ++i) {
    name(i, names);
  }
  return true;
}

void NamedCall::give(size_t result, DimNames names) {
  settle(names);
  if (result < plan_.op->result_count) {
    name(result, names);
  }
}

void NamedCall::give_none() {
  const Tensor& self = input(0);
  if (!self) {
    return run();
  }
  const Dims sizes = self.sizes();
  const Dims strides = self.strides();
  run();
  if (self.sizes() != sizes || self.strides() != strides) {
    set_names(self.raw(), {});
  }
}

// The slots are owned, so their lists may be written.
void NamedCall::name(size_t result, std::span<const Name> names) {
  kr_value& slot = slots_[result];
  const bool is_written = (plan_.op->results[result]->flags & KR_ARGUMENT_WRITTEN) != 0;
  if (slot.kind == KR_KIND_TENSOR) {
    name_tensor(slot.as.tensor, is_written, names);
  } else if (slot.kind == KR_KIND_TENSOR_LIST) {
    for (kr_tensor*& item : std::span(const_cast<kr_tensor**>(slot.as.tensors), slot.size)) {
      name_tensor(item, is_written, names);
    }
  }
}

}  // namespace keyrail::names
