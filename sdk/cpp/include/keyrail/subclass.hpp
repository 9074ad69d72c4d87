// Tensor subclasses: types, their metadata, and wrappers. <keyrail/subclass.h> has the details.
#pragma once

#include <keyrail/subclass.h>
#include <keyrail/closure.hpp>

#include <string>
#include <vector>

namespace keyrail {

/// The C function table under this header and <keyrail/overrides.hpp>.
inline const kr_subclass_api& subclass_api() {
  static const void* const table = api().extension(KR_SUBCLASS_EXTENSION);
  return *static_cast<const kr_subclass_api*>(table);
}

struct TypeOptions;

/// A subclass of Tensor. The default one is that of plain tensors. A plain value: the type and its
/// name live as long as the process.
class TensorType {
 public:
  TensorType() = default;
  explicit TensorType(uint32_t number) : number_(number) {}
  /// A plugin's type. Loads the plugin.
  explicit TensorType(const std::string& name) { check(api().find_type(name.c_str(), &number_)); }
  static TensorType of(const Tensor& tensor) { return TensorType(tensor.raw()->type); }
  /// A new type of the host's own. A plugin uses Plugin::add_type.
  static TensorType define(const TypeOptions& options);

  uint32_t number() const { return number_; }
  std::string_view name() const { return number_ != 0 ? api().type(number_)->name : "Tensor"; }
  bool is_wrapper() const { return number_ != 0 && api().type(number_)->dispatch.function; }
  /// True for the type itself too.
  bool derives_from(TensorType base) const {
    return subclass_api().derives_from(number_, base.number_) != 0;
  }

  friend bool operator==(TensorType left, TensorType right) = default;

 private:
  uint32_t number_ = 0;
};

/// kr_type_def describes each of these. Make the closures with `closure(function)`. One that is
/// left empty is inherited, and a type that ends up with neither only marks its tensors.
struct TypeOptions {
  std::string name;
  TensorType base = {};
  kr_closure override = {};
  kr_closure dispatch = {};
  std::vector<const char*> operators = {};
};

/// An item of metadata as an argument, which borrows its name and value:
/// `{{"unit", "metre"}}`.
struct Field : kr_field {
  template <class T>
  Field(const char* field_name, const T& content) : kr_field{field_name, box(content)} {}
};

/// Borrowed from the tensor, as is each value below.
std::span<const kr_field> metadata_of(const Tensor& tensor);
/// One field's value. Fails if there is none of that name.
const kr_value& metadata_of(const Tensor& tensor, std::string_view name);
template <class T>
decltype(auto) metadata_of(const Tensor& tensor, std::string_view name) {
  return unbox<T>(metadata_of(tensor, name));
}

/// A new handle on the same storage. Metadata carries over between a type and its bases.
Tensor as_subclass(const Tensor& tensor, TensorType type, List<Field> fields = {});
/// A new handle on the same storage, with the type and metadata of `like`.
Tensor wrap_like(const Tensor& tensor, const Tensor& like, List<Field> changes = {});

/// A tensor of a wrapper type, which has these fields in place of a storage. Empty strides are
/// row-major.
Tensor make_wrapper(TensorType type, IntList sizes, IntList strides, DType dtype, Device device,
                    List<Field> fields);
/// For a wrapper's `dispatch`: calls the operator again, with `unwrap(x)` for each argument `x` of
/// that type or one derived from it. Fails if the operator writes to such an argument.
Results call_unwrapped(const Call& call, TensorType type, Tensor (*unwrap)(const Tensor&));

}  // namespace keyrail
