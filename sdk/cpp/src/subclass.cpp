#include <keyrail/overrides.hpp>

#include <keyrail/each_tensor.hpp>
#include <keyrail/plugin.hpp>

#include "collector.hpp"

namespace keyrail {
namespace {

static_assert(sizeof(Field) == sizeof(kr_field));

Tensor read_only(const Tensor& x) {
  const Storage own = x.storage();
  if (!own || x.layout() != KR_LAYOUT_STRIDED) {
    return x;
  }
  const Storage lent = Storage::wrap(own.device(), own.handle(), own.nbytes(), KR_STORAGE_READ_ONLY,
                                     std::make_shared<Storage>(own));
  return Tensor::over(lent, x.dtype(), x.sizes(), x.strides(), x.storage_offset());
}

TensorType add_type_for(kr_plugin* plugin, const TypeOptions& options) {
  const kr_type_def def{.struct_size = sizeof(kr_type_def),
                        .base = options.base.number(),
                        .name = options.name.c_str(),
                        .override = options.override,
                        .dispatch = options.dispatch,
                        .operators = options.operators.data(),
                        .operator_count = options.operators.size()};
  uint32_t number = 0;
  check(api().add_type(plugin, &def, &number));
  return TensorType(number);
}

}  // namespace

TensorType TensorType::define(const TypeOptions& options) { return add_type_for(nullptr, options); }

TensorType Plugin::add_type(const TypeOptions& options) const {
  return add_type_for(raw_, options);
}

std::span<const kr_field> metadata_of(const Tensor& tensor) {
  const kr_field* fields = nullptr;
  const size_t count = subclass_api().metadata(tensor.raw(), &fields);
  return {fields, count};
}

const kr_value& metadata_of(const Tensor& tensor, std::string_view name) {
  for (const kr_field& field : metadata_of(tensor)) {
    if (field.name == name) {
      return field.value;
    }
  }
  fail(ErrorKind::not_found, "this ", TensorType::of(tensor).name(), " has no metadata \"",
       printable(name), "\"");
}

Tensor as_subclass(const Tensor& tensor, TensorType type, List<Field> fields) {
  kr_tensor* raw = nullptr;
  check(
      subclass_api().as_subclass(tensor.raw(), type.number(), fields.data(), fields.size(), &raw));
  return Tensor::adopt(raw);
}

Tensor wrap_like(const Tensor& tensor, const Tensor& like, List<Field> changes) {
  kr_tensor* raw = nullptr;
  check(subclass_api().wrap_like(tensor.raw(), like.raw(), changes.data(), changes.size(), &raw));
  return Tensor::adopt(raw);
}

Tensor make_wrapper(TensorType type, IntList sizes, IntList strides, DType dtype, Device device,
                    List<Field> fields) {
  kr_tensor_desc desc =
      detail::describe(sizes, strides.empty() ? nullptr : detail::matching_strides(sizes, strides),
                       dtype, device.raw());
  desc.type = type.number();
  kr_tensor* raw = nullptr;
  check(subclass_api().make_wrapper(&desc, fields.data(), fields.size(), &raw));
  return Tensor::adopt(raw);
}

Results call_unwrapped(const Call& call, TensorType type, Tensor (*unwrap)(const Tensor&)) {
  std::vector<kr_value> args(call.args().begin(), call.args().end());
  std::vector<Value> replacements;
  for (size_t i = 0; i < args.size(); ++i) {
    const kr_argument& parameter = *call.op().arguments()[i];
    const auto plain = [&](const Tensor& tensor) {
      if (!TensorType::of(tensor).derives_from(type)) {
        return tensor;
      }
      if ((parameter.flags & KR_ARGUMENT_WRITTEN) != 0) {
        fail(ErrorKind::unsupported, "cannot write to \"", parameter.name, "\": a tensor of type ",
             TensorType::of(tensor).name(), " is read-only");
      }
      // A write through a view would reach only the unwrapped copy, and be lost.
      const bool is_viewed = (parameter.flags & KR_ARGUMENT_ALIASED) != 0;
      return is_viewed ? read_only(unwrap(tensor)) : unwrap(tensor);
    };
    args[i] = replacements.emplace_back(map_tensors(args[i], plain)).raw();
  }
  return call.proceed(args);
}

std::vector<Operator> overridable_functions() {
  Collector<Operator> found;
  return found.finish(
      subclass_api().overridable_functions(Collector<Operator>::visit<to_operator>, &found));
}

Results default_override(Call& call, TensorType type) {
  const Tensor leading = leading_argument(call, type);
  return leading ? wrap_results(call.proceed(), leading) : call.decline();
}

Tensor leading_argument(const Call& call, TensorType type) {
  auto* found = const_cast<kr_tensor*>(
      subclass_api().leading_argument(type.number(), call.raw(), call.args().data()));
  return Tensor::borrow(found);
}

Results wrap_results(Results results, const Tensor& like) {
  check(subclass_api().wrap_results(like.raw(), results.data(), results.size()));
  return results;
}

}  // namespace keyrail
