#include "known_names.hpp"

#include "script/lowering/calls.hpp"
#include "sequences.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace keyrail::script {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;

// Functions that stand for an operator or a built-in, though their names do not say which.
constexpr Spelling aliases[] = {{"builtins.print", "prim::Print"},
                                {"builtins.id", "prim::id"},
                                {"builtins.all", "aten::all"},
                                {"builtins.any", "aten::any"},
                                {"builtins.bin", "aten::bin"},
                                {"builtins.chr", "aten::chr"},
                                {"builtins.divmod", "aten::divmod"},
                                {"builtins.hash", "aten::hash"},
                                {"builtins.hex", "aten::hex"},
                                {"builtins.oct", "aten::oct"},
                                {"builtins.ord", "aten::ord"},
                                {"builtins.pow", "aten::pow"},
                                {"builtins.round", "aten::round"},
                                {"builtins.sorted", "aten::sorted"},
                                {"math.remainder", "aten::mathremainder"},
                                {"torch._list_with_default", "aten::list_with_default"},
                                {"torch._no_grad_embedding_renorm_", "aten::embedding_renorm_"},
                                {"torch._no_grad_fill_", "aten::fill_"},
                                {"torch._no_grad_normal_", "aten::normal_"},
                                {"torch._no_grad_uniform_", "aten::uniform_"},
                                {"torch._no_grad_zero_", "aten::zero_"},
                                {"torch._unwrap_optional", "aten::_unwrap_optional"},
                                {"torch.backward", "aten::backward"},
                                {"torch.manual_seed", "aten::manual_seed"},
                                {"torch.set_grad_enabled", "aten::set_grad_enabled"}};

// Those of torch.functional whose Python differs from the operator of the same name.
constexpr std::string_view written_in_python[] = {
    "cdist", "istft", "lu", "norm", "stft", "tensordot", "unique", "unique_consecutive"};

// The names of the archives' dialect, which are also what scripts commonly import.
constexpr Spelling dialect[] = {{"torch", "torch"},
                                {"ops", "torch.ops"},
                                {"math", "math"},
                                {"Tensor", "torch.Tensor"},
                                {"Device", "torch.device"},
                                {"Stream", "cuda.Stream"},
                                {"Generator", "torch.Generator"},
                                {"Future", "torch.Future"},
                                {"NoneType", "builtins.NoneType"},
                                {"number", "torch.Number"},
                                {"annotate", "torch.annotate"},
                                {"fork", "torch.fork"},
                                {"unchecked_cast", "torch.unchecked_cast"},
                                {"uninitialized", "torch.uninitialized"}};

constexpr std::string_view builtin_exceptions[] = {
    "ArithmeticError", "AssertionError", "AttributeError",      "Exception",     "IndexError",
    "KeyError",        "LookupError",    "NotImplementedError", "OverflowError", "RuntimeError",
    "TypeError",       "ValueError",     "ZeroDivisionError"};

std::optional<std::string_view> find_in(std::span<const Spelling> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Spelling::first);
  return found != table.end() ? std::optional(found->second) : std::nullopt;
}

bool has_meaning(std::string_view short_name) {
  return find_intrinsic(short_name) != nullptr || find_in(aliases, short_name) ||
         find_plain_type(short_name) || is_generic_type(short_name);
}

// All that is under these is an operator, so the host need not be asked.
bool is_closed(std::string_view name) {
  return name.starts_with("torch.ops.") || name.starts_with("torch._VF.") ||
         name.starts_with("torch.cuda.") || name == "torch.ops" || name == "torch._VF";
}

// Empty if it cannot be one.
std::string operator_for(std::string_view name, std::string_view short_name) {
  constexpr std::string_view ops = "torch.ops.";
  if (name.starts_with(ops)) {
    const std::string_view rest = name.substr(ops.size());
    const size_t dot = rest.find('.');
    return dot != std::string::npos ? text(rest.substr(0, dot), "::", rest.substr(dot + 1)) : "";
  }
  if (const std::optional<std::string_view> alias = find_in(aliases, short_name)) {
    return std::string(*alias);
  }
  const std::string_view last = last_name(name);
  for (const std::string_view family : {"linalg", "fft", "special"}) {
    if (name == text("torch.", family, ".", last) && !last.starts_with(text(family, "_"))) {
      return text("aten::", family, "_", last);
    }
  }
  if (short_name.starts_with("cuda.")) {
    return text("cuda::", last);
  }
  return name.starts_with("torch.") || name.starts_with("math.") ? text("aten::", last) : "";
}

std::optional<double> math_constant(std::string_view name) {
  static constexpr std::pair<std::string_view, double> constants[] = {{"pi", std::numbers::pi},
                                                                      {"tau", 2 * std::numbers::pi},
                                                                      {"e", std::numbers::e},
                                                                      {"inf", INFINITY},
                                                                      {"nan", NAN}};
  for (const auto& [spelling, value] : constants) {
    if (spelling == name) {
      return value;
    }
  }
  return std::nullopt;
}

class Named : public Sugar {
 public:
  Named(std::string name, std::optional<HostHandle> members)
      : name_(std::move(name)), short_name_(short_name_of(name_)), members_(members) {}

  std::string describe() const override {
    constexpr std::string_view implied = "builtins.";
    return printable(name_.starts_with(implied) ? name_.substr(implied.size()) : name_);
  }
  std::string_view name() const override { return name_; }
  bool is_static() const override { return true; }

  Annotation annotation(Builder& builder) const override {
    if (const std::optional<Type> type = find_plain_type(short_name_)) {
      return {*type};
    }
    if (is_generic_type(short_name_)) {
      builder.fail(describe(), " needs the types of its items, as in List[int]");
    }
    return Sugar::annotation(builder);
  }

  SugarPtr item(Builder& builder, const Sugar& index,
                const std::optional<Type>& expected) const override {
    return is_generic_type(short_name_) ? subscript_type(builder, short_name_, index)
                                        : Sugar::item(builder, index, expected);
  }

  SugarPtr find_attribute(Builder& builder, std::string_view name) const override {
    std::string whole = text(name_, ".", name);
    if (const std::optional<double> value = name_ == "math" ? math_constant(name) : std::nullopt) {
      return sugar_of(builder.constant(*value));
    }
    if (!members_ || is_closed(whole) || has_meaning(short_name_of(whole))) {
      return named_sugar(std::move(whole));
    }
    const std::optional<HostObject> member = builder.unit.host().member(*members_, name);
    return member ? sugar_of(builder, *member) : nullptr;
  }

  std::optional<Type> expects(Builder& builder, const Call& so_far) const override {
    const bool has_type = short_name_ == "torch.annotate" && so_far.arguments.size() == 1;
    return has_type ? std::optional(so_far.arguments[0].sugar->annotation(builder).type)
                    : std::nullopt;
  }

  SugarPtr call(Builder& builder, const Call& call) const override {
    if (const Intrinsic intrinsic = find_intrinsic(short_name_)) {
      return intrinsic(builder, call);
    }
    const std::string op = operator_for(name_, short_name_);
    if (op.empty()) {
      builder.fail(describe(), " cannot be called in a script");
    }
    return sugar_of(call_operator(builder, op, call.actuals(builder)));
  }

 private:
  std::string name_;
  std::string short_name_;
  std::optional<HostHandle> members_;
};

}  // namespace

std::string short_name_of(std::string_view name) {
  static constexpr Spelling packages[] = {{"torch.ops.prim.", "prim."},
                                          {"torch.ops.", "ops."},
                                          {"torch.cuda.", "cuda."},
                                          {"torch.classes.cuda.", "cuda."},
                                          {"__torch__.torch.classes.cuda.", "cuda."},
                                          {"torch.", "torch."},
                                          {"typing_extensions.", "typing."},
                                          {"_warnings.", "warnings."}};
  for (const auto& [prefix, package] : packages) {
    if (name.starts_with(prefix)) {
      return text(package, last_name(name));
    }
  }
  return std::string(name);
}

SugarPtr named_sugar(std::string name, std::optional<HostHandle> members) {
  return std::make_shared<Named>(std::move(name), members);
}

bool is_known_name(std::string_view name) {
  const std::string_view last = last_name(name);
  const std::string_view package = name.substr(0, name.size() - last.size());
  const bool is_operator = package == "torch." || name == "torch.autograd.grad" ||
                           (package == "torch.functional." && !last.starts_with('_'));
  return (is_operator && std::ranges::count(written_in_python, last) == 0) || is_closed(name) ||
         has_meaning(short_name_of(name));
}

SugarPtr predefined(Builder& builder, std::string_view name) {
  if (const std::optional<std::string_view> meaning = find_in(dialect, name)) {
    return named_sugar(std::string(*meaning));
  }
  for (const std::string_view package : {"builtins.", "typing."}) {
    if (std::string whole = text(package, name); has_meaning(whole)) {
      return named_sugar(std::move(whole));
    }
  }
  if (name == "inf" || name == "nan") {
    return sugar_of(builder.constant(*math_constant(name)));
  }
  if (name == "Ellipsis") {
    return std::make_shared<EllipsisSugar>();
  }
  if (std::ranges::count(builtin_exceptions, name) > 0) {
    return sugar_of(builder, {.kind = HostKind::exception, .name = text("builtins.", name)});
  }
  return nullptr;
}

}  // namespace keyrail::script
