// What a built-in is given, and the parts of their table.
#pragma once

#include "script/builtins.hpp"

#include <keyrail/scope.hpp>

namespace keyrail::script {

/// Where a value is during a run.
struct ValueSource {
  uint32_t index = 0;
  bool is_constant = false;
  /// Nothing reads the register afterwards, so its value may be taken.
  bool is_last = false;
};

/// What built-ins know of the run that calls them.
class Context {
 public:
  Context(Device device, const ScopeOptions& options) : device(device), scope(options) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  /// Its object is the first argument.
  virtual Datum call_method(const std::string& name, Data arguments);

  /// The model's.
  const Device device;
  Scope scope;
  /// The stream that the script chose, or None. It is waited for when its last owner goes.
  Datum stream;
};

/// What a device that a script names stands for: the model's own, since its author's machine is not
/// this one. Only `meta`, which is no place, means itself.
Device device_named(std::string_view name, Device own);

/// What the sources of a graph's steps refer to.
struct Activation {
  const Datum& operator[](ValueSource source) const {
    return (source.is_constant ? constants : registers)[source.index];
  }

  Datum* registers;
  const Datum* constants;
  /// NULL outside a run.
  const model::Graph* graph;
};

class Arguments {
 public:
  Arguments(std::span<const ValueSource> sources, const Activation& activation, Context& context,
            const model::Node* node)
      : sources_(sources), activation_(activation), context_(context), node_(node) {}

  size_t size() const { return sources_.size(); }
  const Datum& operator[](size_t index) const {
    if (index >= size()) [[unlikely]] {
      too_few();
    }
    return activation_[sources_[index]];
  }
  Context& context() const { return context_; }
  /// NULL outside a run.
  const model::Node* node() const { return node_; }
  /// Static types, or Any where they are not known.
  Type declared_input(size_t index) const;
  Type declared_output() const;

 private:
  [[noreturn]] void too_few() const;

  std::span<const ValueSource> sources_;
  Activation activation_;
  Context& context_;
  const model::Node* node_;
};

/// The value of Builtin::has_effect, for the tables.
inline constexpr bool effect = true;

template <auto action>
Datum returning_none(const Arguments& arguments) {
  action(arguments);
  return {};
}

std::span<const Builtin> number_builtins();
std::span<const Builtin> string_builtins();
std::span<const Builtin> sequence_builtins();
std::span<const Builtin> dict_builtins();
std::span<const Builtin> tensor_builtins();
std::span<const Builtin> environment_builtins();

/// The positions that `[start:end:step]` picks, from arguments 1 to 3.
struct Slice {
  Slice(const Arguments& arguments, size_t length);

  size_t operator[](int64_t index) const { return first + index * step; }

  int64_t first;
  int64_t step;
  int64_t count;
};

/// The length of `range(start, end, step)`.
int64_t range_length(int64_t start, int64_t end, int64_t step);
/// A negative index counts from the end. `what` is for the error: "list".
size_t wrap_index(int64_t index, size_t length, std::string_view what);
/// Rounded towards zero. Fails for what does not fit.
int64_t to_integer(double real);

}  // namespace keyrail::script
