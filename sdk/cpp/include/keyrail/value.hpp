// C++ types to and from the ABI's tagged values.
#pragma once

#include <keyrail/tensor.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace keyrail {

/// "Tensor", "int", "None" and so on. A constant.
std::string_view kind_name(kr_kind kind);

// ---- box: a value that borrows from its argument ----

namespace detail {

inline kr_value integer_value(kr_kind kind, int64_t integer) {
  return {.kind = kind, .size = 0, .as = {.integer = integer}};
}

inline uint32_t checked_size(size_t size) {
  if (size > UINT32_MAX) [[unlikely]] {
    fail(ErrorKind::value, "a string or list of ", size, " items is too long to pass");
  }
  return static_cast<uint32_t>(size);
}

}  // namespace detail

inline kr_value box(const kr_value& value) { return value; }
inline kr_value box(std::nullopt_t) { return {}; }
inline kr_value box(const Tensor& tensor) { return Operand(tensor).raw(); }
inline kr_value box(const Operand& operand) { return operand.raw(); }
inline kr_value box(Scalar number) { return number.raw(); }
inline kr_value box(DType dtype) {
  return detail::integer_value(KR_KIND_DTYPE, static_cast<int64_t>(dtype));
}
inline kr_value box(MemoryFormat format) {
  return detail::integer_value(KR_KIND_INT, static_cast<int64_t>(format));
}
inline kr_value box(Device device) { return {KR_KIND_DEVICE, 0, {.device = device.raw()}}; }
inline kr_value box(std::string_view string) {
  return {KR_KIND_STRING, detail::checked_size(string.size()), {.string = string.data()}};
}
inline kr_value box(const char* string) { return box(std::string_view(string)); }
inline kr_value box(const std::string& string) { return box(std::string_view(string)); }
inline kr_value box(IntList items) {
  return {KR_KIND_INT_LIST, detail::checked_size(items.size()), {.ints = items.data()}};
}
inline kr_value box(FloatList items) {
  return {KR_KIND_FLOAT_LIST, detail::checked_size(items.size()), {.reals = items.data()}};
}
inline kr_value box(TensorList items) {
  const auto* tensors = reinterpret_cast<kr_tensor* const*>(items.data());
  return {KR_KIND_TENSOR_LIST, detail::checked_size(items.size()), {.tensors = tensors}};
}
inline kr_value box(List<kr_value> items) {
  return {KR_KIND_LIST, detail::checked_size(items.size()), {.items = items.data()}};
}

template <class T>
requires std::is_arithmetic_v<T> kr_value box(T number) { return Scalar(number).raw(); }

template <class T>
kr_value box(const std::optional<T>& value) {
  return value ? box(*value) : kr_value{};
}

// ---- unbox: reads a value as a T, or fails. Lists, strings and tensors stay borrowed. ----

namespace detail {

[[noreturn]] void wrong_kind(const kr_value& value, std::string_view expected);

inline const kr_value& expect(const kr_value& value, kr_kind kind) {
  if (value.kind != kind) [[unlikely]] {
    wrong_kind(value, kind_name(kind));
  }
  return value;
}

template <class T>
using As = std::type_identity<T>;

inline const kr_value& read(const kr_value& value, As<kr_value>) { return value; }
inline Operand read(const kr_value& value, As<Operand>) {
  // A kind from a later version must not pass for a number.
  if (value.kind > KR_KIND_LIST) [[unlikely]] {
    wrong_kind(value, "a tensor or a number");
  }
  return Operand(value);
}
inline const Tensor& read(const kr_value& value, As<Tensor>) {
  static constexpr kr_tensor* none = nullptr;
  return Tensor::borrow(value.kind == KR_KIND_NONE ? none
                                                   : expect(value, KR_KIND_TENSOR).as.tensor);
}
inline Scalar read(const kr_value& value, As<Scalar>) {
  if (value.kind != KR_KIND_INT && value.kind != KR_KIND_FLOAT && value.kind != KR_KIND_BOOL)
      [[unlikely]] {
    wrong_kind(value, "a number");
  }
  return Scalar(value);
}
inline bool read(const kr_value& value, As<bool>) {
  return expect(value, KR_KIND_BOOL).as.integer != 0;
}
inline int64_t read(const kr_value& value, As<int64_t>) {
  return expect(value, KR_KIND_INT).as.integer;
}
inline double read(const kr_value& value, As<double>) {
  return expect(value, KR_KIND_FLOAT).as.real;
}
inline DType read(const kr_value& value, As<DType>) {
  return static_cast<DType>(expect(value, KR_KIND_DTYPE).as.integer);
}
inline MemoryFormat read(const kr_value& value, As<MemoryFormat>) {
  return static_cast<MemoryFormat>(expect(value, KR_KIND_INT).as.integer);
}
inline Device read(const kr_value& value, As<Device>) {
  return expect(value, KR_KIND_DEVICE).as.device;
}
inline std::string_view read(const kr_value& value, As<std::string_view>) {
  return {expect(value, KR_KIND_STRING).as.string, value.size};
}
inline IntList read(const kr_value& value, As<IntList>) {
  return std::span(expect(value, KR_KIND_INT_LIST).as.ints, value.size);
}
inline FloatList read(const kr_value& value, As<FloatList>) {
  return std::span(expect(value, KR_KIND_FLOAT_LIST).as.reals, value.size);
}
inline TensorList read(const kr_value& value, As<TensorList>) {
  const auto* tensors =
      reinterpret_cast<const Tensor*>(expect(value, KR_KIND_TENSOR_LIST).as.tensors);
  return std::span(tensors, value.size);
}
inline List<kr_value> read(const kr_value& value, As<List<kr_value>>) {
  return std::span(expect(value, KR_KIND_LIST).as.items, value.size);
}

template <class T>
std::vector<T> read(const kr_value& value, As<std::vector<T>>) {
  const List<T> items = read(value, As<List<T>>{});
  return {items.begin(), items.end()};
}

template <class T>
std::optional<T> read(const kr_value& value, As<std::optional<T>>) {
  if (value.kind == KR_KIND_NONE) {
    return std::nullopt;
  }
  return read(value, As<T>{});
}

}  // namespace detail

template <class T>
decltype(auto) unbox(const kr_value& value) {
  return detail::read(value, detail::As<std::remove_cvref_t<T>>{});
}

/// An owned value of any kind. A copy has its own strings and lists, and shares the tensors.
class Value {
 public:
  Value() = default;
  Value(Tensor tensor) : raw_(box(tensor)) { tensor.release(); }
  /// A deep copy of anything that can be boxed.
  template <class T>
  requires(!std::same_as<T, Value>) && requires(const T& source) { box(source); }
  Value(const T& source) { copy(box(source)); }

  Value(const Value& other) { copy(other.raw_); }
  Value(Value&& other) noexcept : raw_(other.release()) {}
  Value& operator=(Value other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Value() {
    if (holds_memory(raw_)) {
      api().value_release(&raw_);
    }
  }

  /// Takes what a slot holds, and leaves it empty.
  static Value take(kr_value& slot) {
    Value value;
    value.raw_ = std::exchange(slot, kr_value{});
    return value;
  }
  /// Gives up ownership.
  kr_value release() { return std::exchange(raw_, kr_value{}); }

  const kr_value& raw() const { return raw_; }
  kr_kind kind() const { return raw_.kind; }
  bool is_none() const { return raw_.kind == KR_KIND_NONE; }
  bool is_tensor() const { return raw_.kind == KR_KIND_TENSOR; }

  /// Lists and strings borrow from this value.
  template <class T>
  decltype(auto) as() const {
    return unbox<T>(raw_);
  }
  const Tensor& tensor() const& {
    return Tensor::borrow(detail::expect(raw_, KR_KIND_TENSOR).as.tensor);
  }
  Tensor tensor() && {
    detail::expect(raw_, KR_KIND_TENSOR);
    return Tensor::adopt(release().as.tensor);
  }

 private:
  static bool holds_memory(const kr_value& value) { return value.kind >= KR_KIND_TENSOR; }

  void copy(const kr_value& source) {
    if (holds_memory(source)) {
      check(api().value_copy(&source, &raw_));
    } else {
      raw_ = source;
    }
  }

  kr_value raw_{};
};

kr_value box(const std::same_as<Value> auto& value) { return value.raw(); }

/// Replaces what a result slot holds.
inline void store(kr_value& slot, Value value) {
  const Value before = Value::take(slot);
  slot = value.release();
}

/// On one line, as Python would write it, with tensors as "float32[2, 3]".
std::string describe(const kr_value& value);

}  // namespace keyrail
