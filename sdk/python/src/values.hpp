// Python objects to and from the ABI's values.
#pragma once

#include <forward_list>
#include <vector>

#include "signature.hpp"

namespace keyrail::python {

/// Overloads are tried twice: first for one whose types the arguments have, then for one that they
/// can be converted to, as a number can to a Tensor or a 0-d tensor to a number.
enum class Fit : uint8_t { exact, converted };

/// Reads the arguments of one call. What it makes stays valid as long as it does, without the GIL
/// too, provided that the caller holds the objects that it gave.
class ValueReader {
 public:
  explicit ValueReader(Fit fit) : fit_(fit) {}

  /// False if `object` does not fit the parameter.
  bool read(const Parameter& parameter, PyObject* object, kr_value& value);
  /// The same for a list's items.
  bool read_items(const Parameter& parameter, std::span<PyObject* const> items, kr_value& value);
  /// A tensor, a number, a string, None, a dtype, a device, or a list of these.
  bool read_any(PyObject* object, kr_value& value, int depth = 0);

  /// Whether a Python complex becomes a complex128 tensor, and not a complex64 one.
  void widen_complex() { complex_dtype_ = DType::complex128; }

 private:
  bool read_single(Type type, PyObject* object, kr_value& value);
  bool read_tensor(PyObject* object, kr_value& value);
  bool read_name(PyObject* object, kr_value& value);
  kr_value list_of(const std::vector<kr_value>& items, kr_kind kind);
  std::span<PyObject* const> snapshot(PyObject* sequence);
  int64_t* room_for_ints(size_t count);

  Fit fit_;
  DType complex_dtype_ = DType::complex64;
  size_t ints_used_ = 0;
  int64_t ints_[32];
  std::forward_list<std::vector<int64_t>> long_ints_;
  std::forward_list<std::vector<kr_value>> lists_;
  std::forward_list<std::vector<kr_tensor*>> tensor_lists_;
  std::forward_list<nb::object> kept_;
};

/// Lists stay lists.
nb::object object_of(const kr_value& value);
/// The same, but a layout or a memory format is not left a number.
nb::object object_of(const Parameter& parameter, const kr_value& value);

std::vector<int64_t> integers_from(const nb::tuple& numbers);

}  // namespace keyrail::python
