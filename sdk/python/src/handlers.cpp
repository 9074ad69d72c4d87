#include "handlers.hpp"

#include <keyrail/mode_stack.hpp>

#include <unordered_map>

#include "in_python.hpp"
#include "overrides.hpp"
#include "tensor_object.hpp"
#include "values.hpp"

namespace keyrail::python {
namespace {

// ---- A call from the core, as Python objects ----

struct KnownOperator {
  nb::object function;
  Signature signature;
  std::vector<Parameter> results;
};

const KnownOperator& known(const kr_operator* op) {
  static auto* const all = new std::unordered_map<const kr_operator*, KnownOperator>();
  if (const auto found = all->find(op); found != all->end()) {
    return found->second;
  }
  KnownOperator made{
      nb::module_::import_("keyrail._ops").attr("overload")(op->name, nb::capsule(op)),
      Signature(Operator(op), Style::schema),
      {}};
  for (const kr_argument* result : Operator(op).results()) {
    made.results.emplace_back(result, Style::schema);
  }
  return all->emplace(op, std::move(made)).first->second;
}

bool is_default(const Parameter& parameter, const kr_value& value) {
  const kr_value& usual = parameter.argument->default_value;
  if (!parameter.is(KR_ARGUMENT_HAS_DEFAULT) || value.kind != usual.kind) {
    return false;
  }
  if (value.kind < KR_KIND_DEVICE) {
    return value.kind == KR_KIND_NONE || value.as.integer == usual.as.integer;
  }
  return (value.kind == KR_KIND_STRING || value.kind == KR_KIND_INT_LIST) &&
         describe(value) == describe(usual);
}

// As in PyTorch, arguments that are at their defaults are left out where they can be.
PythonCall call_of(const kr_operator* op, const kr_value* values) {
  const KnownOperator& about = known(op);
  const std::vector<Parameter>& parameters = about.signature.parameters;
  size_t count = about.signature.positions.size();
  while (count > 0 && is_default(parameters[count - 1], values[count - 1])) {
    --count;
  }
  nb::object args = owned(PyTuple_New(static_cast<Py_ssize_t>(count)));
  nb::dict kwargs;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (i < count) {
      PyTuple_SET_ITEM(args.ptr(), i, object_of(parameters[i], values[i]).release().ptr());
    } else if (!is_default(parameters[i], values[i])) {
      kwargs[nb::handle(parameters[i].keywords[0])] = object_of(parameters[i], values[i]);
    }
  }
  return {about.function, std::move(args), std::move(kwargs)};
}

void store_results(const kr_operator* op, nb::handle result, kr_value* slots) {
  const std::vector<Parameter>& expected = known(op).results;
  PyObject* only = result.ptr();
  std::span<PyObject* const> items(&only, result.is_none() && expected.empty() ? 0 : 1);
  if (expected.size() > 1 && is_sequence(only)) {
    items = items_of(result);
  }
  ValueReader reader(Fit::exact);
  std::array<kr_value, KR_MAX_RESULTS> values{};
  bool fits = items.size() == expected.size();
  for (size_t i = 0; fits && i < items.size(); ++i) {
    fits = reader.read(expected[i], items[i], values[i]);
  }
  if (!fits) {
    const std::string_view schema = op->schema;
    fail(ErrorKind::type, "the handler returned a ", Py_TYPE(only)->tp_name,
         ", but the operator gives ", schema.substr(schema.rfind("-> ") + 3));
  }
  for (size_t i = 0; i < items.size(); ++i) {
    store(slots[i], Value(values[i]));
  }
}

// ---- One handler's turn ----

class Turn {
 public:
  Turn(const kr_call* raw, const kr_value* args, kr_level level)
      : op_(raw->op), written_(as_written(args, level)), call_(python_call(args)) {}

  const PythonCall& call() const { return call_; }
  bool is_stand_in() const { return written_.result != nullptr; }

  kr_status finish(const nb::object& result, kr_value* slots) const {
    if (result.is(Py_NotImplemented)) {
      return KR_DECLINED;
    }
    if (is_stand_in()) {
      *written_.result = result;
      store(*slots, is_tensor(result) ? held_tensor(result) : Tensor());
    } else {
      store_results(op_, result, slots);
    }
    return KR_OK;
  }

 private:
  NativeCall::Written as_written(const kr_value* args, kr_level level) const {
    const NativeCall* native = NativeCall::innermost();
    const bool matches = level == KR_LEVEL_FUNCTION && native != nullptr &&
                         native->written.op == op_ &&
                         (native->written.values == args || native->written.result != nullptr);
    return matches ? native->written : NativeCall::Written();
  }

  PythonCall python_call(const kr_value* args) const {
    if (written_.function == nullptr) {
      return call_of(op_, args);
    }
    return is_stand_in() ? *written_.call
                         : PythonCall(written_.function, NativeCall::innermost()->arguments());
  }

  const kr_operator* op_;
  NativeCall::Written written_;
  PythonCall call_;
};

template <kr_level level>
kr_status serve_mode(void* reference, const kr_call* call, const kr_value* args, kr_value* slots) {
  return in_python([&] {
    const nb::object owner = nb::handle(static_cast<PyObject*>(reference))();
    if (owner.is_none()) {
      fail(ErrorKind::unavailable, "the mode's Python object no longer exists");
    }
    const Turn turn(call, args, level);
    nb::object result = turn.call().show(owner, level, turn.call().candidates(level));
    if (result.is(Py_NotImplemented) && turn.is_stand_in()) {
      result = serve_declined(turn.call(), owner);
    }
    return turn.finish(result, slots);
  });
}

template <kr_level level>
kr_status serve_type(void* cls, const kr_call* call, const kr_value* args, kr_value* slots) {
  return in_python([&]() -> kr_status {
    const Turn turn(call, args, level);
    const std::vector<nb::object> candidates = turn.call().candidates(level);
    for (const nb::object& candidate : candidates) {
      if (candidate.type().ptr() == cls) {
        return turn.finish(turn.call().show(candidate, level, candidates), slots);
      }
    }
    return KR_DECLINED;
  });
}

kr_status serve_body(void* /*state*/, const kr_call* call, const kr_value* args, kr_value* slots) {
  return in_python([&] {
    const Turn turn(call, args, KR_LEVEL_FUNCTION);
    if (!turn.is_stand_in()) {
      fail(ErrorKind::unsupported, "a Python function can be passed on only by its own thread");
    }
    return turn.finish(turn.call().run(), slots);
  });
}

}  // namespace

kr_mode_instance mode_instance(nb::handle owner, kr_level level, bool thread_safe) {
  auto instance = sized<kr_mode_instance>();
  instance.flags = thread_safe ? KR_MODE_THREAD_SAFE : 0;
  instance.level = level;
  instance.handler = {
      level == KR_LEVEL_FUNCTION ? serve_mode<KR_LEVEL_FUNCTION> : serve_mode<KR_LEVEL_DISPATCH>,
      owned(PyWeakref_NewRef(owner.ptr(), nullptr)).release().ptr()};
  instance.destroy = release_object;
  return instance;
}

bool current_function_mode_is_pythons() {
  kr_mode* mode = nullptr;
  api().mode_stack(KR_LEVEL_FUNCTION, &mode, 1);
  return mode != nullptr && modes_api().state(mode, serve_mode<KR_LEVEL_FUNCTION>) != nullptr;
}

kr_closure type_handler(nb::handle cls, kr_level level) {
  return {
      level == KR_LEVEL_FUNCTION ? serve_type<KR_LEVEL_FUNCTION> : serve_type<KR_LEVEL_DISPATCH>,
      cls.ptr()};
}

kr_closure stand_in_body() { return {serve_body, nullptr}; }

}  // namespace keyrail::python
