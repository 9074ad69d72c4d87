// Functions that the compiler carries out itself, since they work on types or on sugared values.
#include "known_names.hpp"
#include "module_views.hpp"
#include "script/lowering/calls.hpp"
#include "script/lowering/refinement.hpp"
#include "sequences.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

Term only_value(Builder& builder, const Call& call, std::string_view callee) {
  return call.positional(builder, callee, 1, 1)[0]->value(builder);
}

std::string constant_string(Builder& builder, const Sugar& sugar, std::string_view what) {
  const std::optional<Datum> known = builder.known(sugar.value(builder));
  if (!known || !known->is(Kind::string)) {
    builder.fail(what, " must be a constant string");
  }
  return known->string();
}

SugarPtr none(Builder& builder) { return sugar_of(builder.constant(Datum())); }

template <bool answer>
SugarPtr always(Builder& builder, const Call& /*call*/) {
  return sugar_of(builder.constant(answer));
}

SugarPtr do_nothing(Builder& builder, const Call& /*call*/) { return none(builder); }

// An object's own method, or else the operator.
SugarPtr through(Builder& builder, const Term& term, std::string_view method, std::string_view op) {
  const std::optional<Term> own = call_if_defined(builder, term, method, {});
  return sugar_of(own ? *own : apply(builder, op, {term}));
}

SugarPtr call_int(Builder& builder, const Call& call) {
  const Term term = only_value(builder, call, "int");
  return term.is(TypeKind::integer) ? sugar_of(term)
                                    : through(builder, term, "__int__", "aten::Int");
}

SugarPtr call_float(Builder& builder, const Call& call) {
  const Term term = only_value(builder, call, "float");
  return term.is(TypeKind::real) ? sugar_of(term)
                                 : through(builder, term, "__float__", "aten::Float");
}

SugarPtr call_bool(Builder& builder, const Call& call) {
  return sugar_of(truth(builder, only_value(builder, call, "bool")));
}

SugarPtr call_str(Builder& builder, const Call& call) {
  return through(builder, only_value(builder, call, "str"), "__str__", "aten::str");
}

SugarPtr call_abs(Builder& builder, const Call& call) {
  const Term term = only_value(builder, call, "abs");
  return through(builder, term, "__abs__", term.is(TypeKind::tensor) ? "aten::abs" : "prim::abs");
}

SugarPtr call_len(Builder& builder, const Call& call) {
  const SugarPtr given = call.positional(builder, "len", 1, 1)[0];
  const Term* term = given->term();
  if (term != nullptr && !term->is(TypeKind::tuple) &&
      !(term->is(TypeKind::object) && container_sugar(builder, *term))) {
    return through(builder, *term, "__len__", "aten::len");
  }
  const Iteration iteration = given->iterate(builder);
  return sugar_of(iteration.unrolled
                      ? builder.constant(std::ssize(*iteration.unrolled))
                      : apply(builder, "prim::max", {iteration.length, builder.constant(0)}));
}

SugarPtr call_list(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "list", 0, 1);
  if (given.empty()) {
    return sugar_of(builder.list({}, TypeKind::tensor));
  }
  const Term* term = given[0]->term();
  const bool is_direct =
      term != nullptr && (term->is(TypeKind::list) || term->is(TypeKind::string));
  return sugar_of(is_direct ? apply(builder, "aten::list", {*term})
                            : collect(builder, given[0]->iterate(builder)));
}

SugarPtr call_tuple(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "tuple", 0, 1);
  return tuple_sugar(builder, given.empty() ? given : given[0]->static_items(builder));
}

SugarPtr call_dict(Builder& builder, const Call& call) {
  const Actuals actuals = call.actuals(builder);
  if (!actuals.empty() && actuals[0].keyword.empty()) {
    return sugar_of(call_operator(builder, "aten::dict", actuals));
  }
  Terms items;
  for (const Actual& actual : actuals) {
    items.push_back(builder.constant(actual.keyword));
    items.push_back(actual.term);
  }
  return sugar_of(dict_of(builder, std::move(items)));
}

template <bool is_max>
SugarPtr call_extreme(Builder& builder, const Call& call) {
  const std::string_view op = is_max ? "prim::max" : "prim::min";
  const Sugars given = call.positional(builder, op.substr(op.rfind(':') + 1), 1, SIZE_MAX);
  if (given.size() == 1) {
    return sugar_of(apply(builder, op, {given[0]->value(builder)}));
  }
  Term best = given[0]->value(builder);
  for (const SugarPtr& other : std::span(given).subspan(1)) {
    best = apply(builder, op, {best, other->value(builder)});
  }
  return sugar_of(best);
}

SugarPtr call_sum(Builder& builder, const Call& call) {
  const Term items = only_value(builder, call, "sum");
  const bool is_container = items.is(TypeKind::list) || items.is(TypeKind::tuple);
  if (is_container && std::ranges::count(items.type.parts(), TypeKind::tensor, &Type::kind) > 0) {
    builder.fail("sum() adds numbers. For tensors, use a loop or torch.stack(items).sum(0)");
  }
  return sugar_of(apply(builder, "aten::sum", {items}));
}

// torch.nn's `_pair` and its kin.
template <uint32_t count>
SugarPtr call_repeat(Builder& builder, const Call& call) {
  return sugar_of(convert(builder, only_value(builder, call, "_ntuple"),
                          Type::list(TypeKind::integer), "the argument", {.broadcast = count}));
}

SugarPtr call_getattr(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "getattr", 2, 3);
  const std::string name = constant_string(builder, *given[1], "the name given to getattr");
  return given.size() == 2 || given[0]->has_attribute(builder, name)
             ? given[0]->attribute(builder, name)
             : given[2];
}

SugarPtr call_setattr(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "setattr", 3, 3);
  const std::string name = constant_string(builder, *given[1], "the name given to setattr");
  given[0]->set_attribute(builder, name, given[2]->value(builder));
  return none(builder);
}

SugarPtr call_hasattr(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "hasattr", 2, 2);
  const std::string name = constant_string(builder, *given[1], "the name given to hasattr");
  return sugar_of(builder.constant(given[0]->has_attribute(builder, name)));
}

void flatten_classes(Builder& builder, const SugarPtr& classes, Sugars& flat) {
  if (dynamic_cast<const SequenceSugar*>(classes.get()) == nullptr) {
    flat.push_back(classes);
    return;
  }
  for (const SugarPtr& item : classes->static_items(builder)) {
    flatten_classes(builder, item, flat);
  }
}

bool may_be_instance_of_class(const Type& type) {
  return type.definition() || type.is(TypeKind::any) ||
         (type.is(TypeKind::either) && std::ranges::any_of(type.parts(), may_be_instance_of_class));
}

SugarPtr call_isinstance(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "isinstance", 2, 2);
  const Term term = given[0]->value(builder);
  Sugars classes;
  flatten_classes(builder, given[1], classes);
  const ClassInfo* info = builder.unit.find_info(term.type.definition());
  const bool is_module = info != nullptr && info->is_module();
  std::vector<Type> types;
  std::vector<TypeKind> kinds;
  for (const SugarPtr& tested : classes) {
    const std::string short_name = short_name_of(tested->name());
    const bool is_host_class = !short_name.empty() && !find_plain_type(short_name);
    if (const std::optional<TypeKind> kind = find_container_kind(short_name)) {
      kinds.push_back(*kind);
    } else if (is_host_class && is_module) {
      // A module's type is finer than its class, so they are compared by name.
      if (tested->name() == info->described.name ||
          std::ranges::count(info->described.bases, tested->name()) > 0) {
        types.push_back(term.type);
      }
    } else if (!is_host_class || may_be_instance_of_class(term.type)) {
      types.push_back(tested->annotation(builder).type);
    }
  }
  return sugar_of(test_instance(builder, term, types, kinds));
}

SugarPtr call_is_tensor(Builder& builder, const Call& call) {
  return sugar_of(
      test_instance(builder, only_value(builder, call, "is_tensor"), {TypeKind::tensor}));
}

SugarPtr call_annotate(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "annotate", 2, 2);
  const Type type = given[0]->annotation(builder).type;
  return sugar_of(convert(builder, given[1]->value(builder), type, "the value").as(type));
}

SugarPtr call_unchecked_cast(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "unchecked_cast", 2, 2);
  return sugar_of(given[1]->value(builder).as(given[0]->annotation(builder).type));
}

SugarPtr call_uninitialized(Builder& builder, const Call& call) {
  const Type type = call.positional(builder, "uninitialized", 1, 1)[0]->annotation(builder).type;
  return sugar_of(builder.constant(Datum()).as(type));
}

// Forked work runs at once.
SugarPtr call_fork(Builder& builder, const Call& call) {
  if (call.arguments.empty()) {
    builder.fail("fork() needs something to call");
  }
  const Call rest{{call.arguments.begin() + 1, call.arguments.end()}};
  const Term result = call.arguments[0].sugar->call(builder, rest)->value(builder);
  return sugar_of(result.as(Type::future(result.type)));
}

SugarPtr call_wait(Builder& builder, const Call& call) {
  const Term future = only_value(builder, call, "wait");
  if (!future.is(TypeKind::future)) {
    builder.fail("wait() takes a Future, not ", future.type);
  }
  return sugar_of(future.as(future.type.part(0)));
}

SugarPtr call_raise(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "RaiseException", 1, 2);
  const bool has_class = given.size() > 1 && !given[1]->value(builder).is(TypeKind::none);
  const Term message = convert(builder, given[0]->value(builder), TypeKind::string, "the message");
  builder.exit(
      NodeKind::raise, {message},
      has_class ? constant_string(builder, *given[1], "the class") : "builtins.RuntimeError");
  return none(builder);
}

SugarPtr call_assert(Builder& builder, const Call& call) {
  const Sugars given = call.positional(builder, "_assert", 2, 2);
  const Term message = convert(builder, given[1]->value(builder), TypeKind::string, "the message");
  builder.exit_unless(truth(builder, given[0]->value(builder)), NodeKind::raise, {message},
                      "builtins.AssertionError");
  return none(builder);
}

// Its category and stack level are passed over.
SugarPtr call_warn(Builder& builder, const Call& call) {
  if (call.arguments.empty()) {
    builder.fail("warn() needs a message");
  }
  return sugar_of(apply(builder, "aten::warn", {call.arguments[0].sugar->value(builder)}));
}

class ContextSugar : public Sugar {
 public:
  explicit ContextSugar(std::optional<Term> stream = {}) : stream_(std::move(stream)) {}

  std::string describe() const override { return "a context manager"; }

  std::pair<SugarPtr, std::function<void(Builder&)>> enter(Builder& builder) const override {
    if (!stream_) {
      return {none(builder), nullptr};
    }
    const Term before = apply(builder, "cuda::current_stream", {});
    apply(builder, "cuda::set_stream", {*stream_});
    return {none(builder),
            [before](Builder& inside) { apply(inside, "cuda::set_stream", {before}); }};
  }

 private:
  std::optional<Term> stream_;
};

// Nothing records gradients or profiles by a script's labels, and a script sees one device.
SugarPtr idle_context(Builder& /*builder*/, const Call& /*call*/) {
  return std::make_shared<ContextSugar>();
}

// It is always off, and code that needs full precision often says so.
SugarPtr autocast_context(Builder& builder, const Call& call) {
  const auto flag =
      std::ranges::find(call.arguments, std::string_view("enabled"), &Argument::keyword);
  const std::optional<Datum> is_on =
      flag != call.arguments.end() ? builder.known(flag->sugar->value(builder)) : std::nullopt;
  if (!is_on || !is_on->is(Kind::boolean) || is_on->boolean()) {
    builder.fail("a script can only turn autocast off, with enabled=False. Cast its weights and ",
                 "inputs instead");
  }
  return std::make_shared<ContextSugar>();
}

SugarPtr stream_context(Builder& builder, const Call& call) {
  const Term stream = only_value(builder, call, "stream");
  return stream.is(TypeKind::none) ? std::make_shared<ContextSugar>()
                                   : std::make_shared<ContextSugar>(
                                         convert(builder, stream, TypeKind::stream, "the stream"));
}

constexpr std::pair<std::string_view, Intrinsic> intrinsics[] = {
    {"builtins.abs", call_abs},
    {"builtins.bool", call_bool},
    {"builtins.dict", call_dict},
    {"builtins.enumerate", call_enumerate},
    {"builtins.float", call_float},
    {"builtins.getattr", call_getattr},
    {"builtins.hasattr", call_hasattr},
    {"builtins.int", call_int},
    {"builtins.isinstance", call_isinstance},
    {"builtins.len", call_len},
    {"builtins.list", call_list},
    {"builtins.max", call_extreme<true>},
    {"builtins.min", call_extreme<false>},
    {"builtins.range", call_range},
    {"builtins.reversed", call_reversed},
    {"builtins.setattr", call_setattr},
    {"builtins.slice", call_slice},
    {"builtins.str", call_str},
    {"builtins.sum", call_sum},
    {"builtins.tuple", call_tuple},
    {"builtins.zip", call_zip},
    {"collections.OrderedDict", call_dict},
    {"typing.cast", call_annotate},
    {"warnings.warn", call_warn},

    {"prim.RaiseException", call_raise},
    {"torch._assert", call_assert},
    {"torch._fork", call_fork},
    {"torch._wait", call_wait},
    {"torch._single", call_repeat<1>},
    {"torch._pair", call_repeat<2>},
    {"torch._triple", call_repeat<3>},
    {"torch._quadruple", call_repeat<4>},
    {"torch.annotate", call_annotate},
    {"torch.fork", call_fork},
    {"torch.is_tensor", call_is_tensor},
    {"torch.isinstance", call_isinstance},
    {"torch.unchecked_cast", call_unchecked_cast},
    {"torch.uninitialized", call_uninitialized},
    {"torch.wait", call_wait},

    {"torch.is_scripting", always<true>},
    {"torch.is_tracing", always<false>},
    {"torch.is_compiling", always<false>},
    {"torch.is_exporting", always<false>},
    {"torch.is_in_onnx_export", always<false>},
    {"torch.is_dynamo_compiling", always<false>},
    {"torch._get_tracing_state", always<false>},
    // Overrides are the dispatcher's work, operator by operator.
    {"torch.has_torch_function", always<false>},
    {"torch.has_torch_function_unary", always<false>},
    {"torch.has_torch_function_variadic", always<false>},
    {"torch._has_torch_function", always<false>},
    {"torch._has_torch_function_unary", always<false>},
    {"torch._has_torch_function_variadic", always<false>},
    // Attention's fast path is for nested tensors.
    {"torch.get_fastpath_enabled", always<false>},
    {"torch._log_api_usage_once", do_nothing},
    {"torch.assert_int_or_pair", do_nothing},

    {"torch.no_grad", idle_context},
    {"torch.inference_mode", idle_context},
    {"torch.record_function", idle_context},
    {"torch.autocast", autocast_context},
    {"cuda.autocast", autocast_context},
    {"cuda.device", idle_context},
    {"cuda.stream", stream_context}};

}  // namespace

Intrinsic find_intrinsic(std::string_view short_name) {
  for (const auto& [name, intrinsic] : intrinsics) {
    if (name == short_name) {
      return intrinsic;
    }
  }
  return nullptr;
}

}  // namespace keyrail::script
