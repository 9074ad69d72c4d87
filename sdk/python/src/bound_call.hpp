// One attempt to call one overload with Python arguments.
#pragma once

#include "native_call.hpp"
#include "values.hpp"

namespace keyrail::python {

class BoundCall {
 public:
  BoundCall(const Signature& signature, Style style, Fit fit)
      : signature_(signature), style_(style), reader_(fit) {}

  /// False if the arguments do not fit this overload.
  bool bind(const Arguments& arguments);
  /// After bind has failed: why, for the user.
  std::string misfit() const;
  /// After bind has succeeded. Handlers at the function level are shown `function`.
  nb::object run(PyObject* function, const Arguments& arguments);

 private:
  enum class Misfit : uint8_t { too_many, unknown_keyword, given_twice, missing, wrong_type, out };

  bool place_and_read(const Arguments& arguments);
  bool place_positional(std::span<PyObject* const> positional);
  bool place_keyword(PyObject* name, PyObject* object);
  bool place_outputs(PyObject* out);
  bool place(size_t index, PyObject* object);
  bool read(size_t index);
  bool refuse(Misfit why, size_t index = 0);
  bool may_take_long() const;
  nb::object results_object(Results& results) const;
  nb::object result_object(kr_value& slot) const;

  const Signature& signature_;
  Style style_;
  ValueReader reader_;
  /// Bit `i` is set when `objects_[i]` is.
  uint64_t given_ = 0;
  PyObject* objects_[KR_MAX_ARGUMENTS];
  kr_value values_[KR_MAX_ARGUMENTS];
  /// Spread sizes, which stand for the last positional parameter.
  std::span<PyObject* const> varargs_;
  /// What `names=` gave a factory.
  PyObject* names_ = Py_None;
  Misfit misfit_ = Misfit::missing;
  size_t misfit_index_ = 0;
  PyObject* unknown_keyword_ = nullptr;
};

}  // namespace keyrail::python
