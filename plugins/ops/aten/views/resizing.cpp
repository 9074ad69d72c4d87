// Operators that give a tensor other sizes or another storage, for every holder of it.
#include "declarations.hpp"
#include "rules/geometry.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

using MaybeFormat = std::optional<MemoryFormat>;

Tensor assign(const Tensor& self, const Tensor& source) {
  self.assign(source);
  return self;
}

// A storage cannot grow. If it is too small the tensor moves, and other views stay behind.
Tensor resize_in_place(const Tensor& self, IntList sizes, MaybeFormat format) {
  if (!format && self.sizes() == sizes) {
    return self;
  }
  const Dims strides = strides_in_format(sizes, format.value_or(MemoryFormat::contiguous));
  const Storage storage = self.storage();
  const uint64_t offset = self.byte_offset();
  const uint64_t room = storage.nbytes() - std::min(offset, storage.nbytes());
  if (static_cast<uint64_t>(product(sizes)) <= room / self.element_size()) {
    return assign(self, self.restrided(sizes, strides, self.storage_offset()));
  }
  const Tensor grown = Tensor::empty(sizes, strides, self.dtype(), self.device());
  grown.storage().copy_from(storage, room, storage.nbytes() - room);
  return assign(self, grown);
}

Tensor resize_like(const Tensor& self, const Tensor& model, MaybeFormat format) {
  return resize_(self, model.sizes(),
                 format == MemoryFormat::preserve ? suggested_format(model) : format);
}

Tensor resized_copy(const Tensor& x, IntList sizes, MaybeFormat format) {
  return resize_(clone(x), sizes, format);
}

Tensor resized_copy_like(const Tensor& x, const Tensor& model, MaybeFormat format) {
  return resize_as_(clone(x), model, format);
}

Tensor become_view_of(const Tensor& self, const Tensor& source) {
  if (self.dtype() != source.dtype() || self.device() != source.device()) {
    fail(ErrorKind::value, "expected a source with the dtype and device of ", self, ", got ",
         source);
  }
  return assign(self, source);
}

}  // namespace

void declare_resizing(Declarations& ops) {
  ops.any_device(
      "resize_(Tensor(a!) self, SymInt[] size, *, MemoryFormat? memory_format=None) -> Tensor(a!)",
      resize_in_place);
  ops.any_device("set_.source_Tensor(Tensor(a!) self, Tensor source) -> Tensor(a!)",
                 become_view_of);
  ops.composite(
      "resize_as_(Tensor(a!) self, Tensor the_template, *, MemoryFormat? memory_format=None) -> "
      "Tensor(a!)",
      resize_like);
  ops.composite("resize(Tensor self, SymInt[] size, *, MemoryFormat? memory_format=None) -> Tensor",
                resized_copy)
      .with_out("out");
  ops.composite(
      "resize_as(Tensor self, Tensor the_template, *, MemoryFormat? memory_format=None) -> Tensor",
      resized_copy_like);
}

}  // namespace keyrail::aten
