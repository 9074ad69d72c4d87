#include "table.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

/// Reads one line of Builtin::signatures.
class SignatureReader {
 public:
  explicit SignatureReader(std::string_view line) : rest_(line) {}

  Signature read(const Builtin& builtin) {
    Signature signature{&builtin, {}, {}, {}};
    bool is_keyword_only = false;
    for (skip("("); !skip(")"); skip(",")) {
      const bool is_rest = skip("*");
      const std::string name(word());
      if (!skip(":")) {
        is_keyword_only = true;
      } else if (is_rest) {
        signature.rest = type();
      } else {
        signature.parameters.push_back({name, type(), default_value(), is_keyword_only});
      }
    }
    skip("->");
    signature.result = type();
    return signature;
  }

 private:
  bool skip(std::string_view mark) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    const bool found = rest_.starts_with(mark);
    rest_.remove_prefix(found ? mark.size() : 0);
    return found;
  }

  std::string_view until(std::string_view marks) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(marks));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view word() {
    skip("");
    return until(" ,:[])");
  }

  Type type() {
    const std::string_view name = word();
    std::vector<Type> parts;
    for (bool more = skip("["); more; more = skip(",") || !skip("]")) {
      parts.push_back(type());
    }
    if (name == "Optional") {
      return Type::optional(parts.at(0));
    }
    const std::optional<TypeKind> kind = name == "None" ? TypeKind::none : find_type_kind(name);
    return kind ? Type::with_parts(*kind, std::move(parts)) : Type::variable(std::string(name));
  }

  std::optional<Datum> default_value() {
    if (!skip("=")) {
      return std::nullopt;
    }
    if (skip("'")) {
      Datum string = until("'");
      skip("'");
      return string;
    }
    const std::string literal(word());
    if (literal == "True" || literal == "False") {
      return literal == "True";
    }
    return literal == "None" ? Datum() : Datum(static_cast<int64_t>(std::stoll(literal)));
  }

  std::string_view rest_;
};

// Sorted by name.
const std::vector<const Builtin*>& all_builtins() {
  static const auto* const all = [] {
    std::vector<const Builtin*> sorted;
    for (const auto& part : {number_builtins(), string_builtins(), sequence_builtins(),
                             dict_builtins(), tensor_builtins(), environment_builtins()}) {
      std::ranges::transform(part, std::back_inserter(sorted), [](auto& one) { return &one; });
    }
    std::ranges::sort(sorted, {}, &Builtin::name);
    return new auto(std::move(sorted));
  }();
  return *all;
}

std::vector<Signature> read_signatures(std::string_view name) {
  std::vector<Signature> signatures;
  for (const Builtin* builtin : all_builtins()) {
    if (builtin->name.substr(0, builtin->name.find('.')) != name) {
      continue;
    }
    for (std::string_view rest = builtin->signatures; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      signatures.push_back(SignatureReader(line).read(*builtin));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
  }
  return signatures;
}

}  // namespace

const std::vector<Signature>& signatures_of(std::string_view name) {
  static const auto* const none = new std::vector<Signature>();
  static auto* const known = new std::map<std::string, std::vector<Signature>, std::less<>>();
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (const auto found = known->find(name); found != known->end()) {
    return found->second;
  }
  std::vector<Signature> signatures = read_signatures(name);
  return signatures.empty() ? *none : (*known)[std::string(name)] = std::move(signatures);
}

std::span<const Builtin* const> list_builtins() { return all_builtins(); }

const Builtin* find_builtin(std::string_view name) {
  const auto found = std::ranges::lower_bound(all_builtins(), name, {}, &Builtin::name);
  return found != all_builtins().end() && (*found)->name == name ? *found : nullptr;
}

Datum evaluate(const Builtin& builtin, std::span<const Datum> arguments) {
  std::vector<ValueSource> sources(arguments.size());
  for (uint32_t i = 0; i < sources.size(); ++i) {
    sources[i] = {i, true};
  }
  Context context(Device(), {});
  return builtin.function({sources, {nullptr, arguments.data(), nullptr}, context, nullptr});
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the override moves from it
Datum Context::call_method(const std::string& name, Data /*arguments*/) {
  fail(ErrorKind::runtime, "the method ", name, " cannot be called outside a run");
}

Device device_named(std::string_view name, Device own) {
  return name == "meta" ? Device("meta") : own;
}

Type Arguments::declared_input(size_t index) const {
  if (node_ == nullptr) {
    return {};
  }
  return activation_.graph->variables[node_->inputs.at(index).variable].type.declared.value_or(
      Type());
}

Type Arguments::declared_output() const {
  if (node_ == nullptr || node_->outputs.empty()) {
    return {};
  }
  return activation_.graph->variables[node_->outputs[0]].type.declared.value_or(Type());
}

void Arguments::too_few() const {
  fail(ErrorKind::type, node_ != nullptr ? printable(node_->name) : "a built-in",
       " needs more than ", size(), " arguments");
}

int64_t range_length(int64_t start, int64_t end, int64_t step) {
  if (step == 0) {
    fail(ErrorKind::value, "the step of a range or a slice must not be zero");
  }
  if (step > 0 ? start >= end : start <= end) {
    return 0;
  }
  const auto magnitude = [&](uint64_t signed_bits) {
    return step > 0 ? signed_bits : -signed_bits;
  };
  const uint64_t span = magnitude(static_cast<uint64_t>(end) - static_cast<uint64_t>(start));
  return static_cast<int64_t>(std::min<uint64_t>((span - 1) / magnitude(step) + 1, INT64_MAX));
}

Slice::Slice(const Arguments& arguments, size_t length) : step(arguments[3].integer()) {
  const auto size = static_cast<int64_t>(length);
  const int64_t lowest = step < 0 ? -1 : 0;
  const auto bound = [&](const Datum& given, bool defaults_low) {
    if (given.is_none()) {
      return defaults_low ? lowest : lowest + size;
    }
    const int64_t index = given.integer();
    return std::clamp(index < 0 ? index + size : index, lowest, lowest + size);
  };
  first = bound(arguments[1], step > 0);
  count = range_length(first, bound(arguments[2], step < 0), step);
}

size_t wrap_index(int64_t index, size_t length, std::string_view what) {
  const auto size = static_cast<int64_t>(length);
  if (index < -size || index >= size) {
    fail(ErrorKind::index, what, " index out of range: ", index, " for a length of ", length);
  }
  return index < 0 ? index + size : index;
}

int64_t to_integer(double real) {
  if (!(real >= -0x1p63 && real < 0x1p63)) {
    fail(ErrorKind::value, "cannot convert the float ", real, " to a 64-bit integer");
  }
  return static_cast<int64_t>(real);
}

}  // namespace keyrail::script
