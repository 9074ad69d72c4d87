#include "executor.hpp"

#include "graph/printing.hpp"
#include "layout.hpp"

#include <keyrail/operator.hpp>

#include <algorithm>

namespace keyrail::model {
namespace {

const Tensor& as_tensor(const kr_value& value) {
  return Tensor::borrow(detail::expect(value, KR_TENSOR).as.tensor);
}

bool is_true(const kr_value& value) {
  return (value.kind == KR_TENSOR ? as_tensor(value).item() : unbox<Scalar>(value)).to<bool>();
}

// Short lists, which are nearly all, are gathered on the stack.
template <class Item, class Read>
Value gather(kr_kind kind, size_t count, Read read) {
  constexpr size_t few = 16;
  std::array<Item, few> on_stack{};
  std::vector<Item> on_heap(count > few ? count : 0);
  Item* items = count > few ? on_heap.data() : on_stack.data();
  for (size_t i = 0; i < count; ++i) {
    items[i] = read(i);
  }
  kr_value list{kind, static_cast<uint32_t>(count), {}};
  if constexpr (std::same_as<Item, int64_t>) {
    list.as.ints = items;
  } else if constexpr (std::same_as<Item, kr_tensor*>) {
    list.as.tensors = items;
  } else {
    list.as.items = items;
  }
  return list;
}

}  // namespace

void Executor::run(kr_value* results) {
  const Routine& body = plan_.body;
  try {
    for (const Step& step : body.steps) {
      report();
      run(step);
      ++done_;
    }
  } catch (const Error& error) {
    const std::string place = current_ != nullptr ? to_text(current_->node->site) : "";
    if (place.empty()) {
      throw;
    }
    throw Error(error.kind(), text(error.message(), "\n  at ", place), error.plugin(), error.op());
  }
  scope_.set_site(nullptr);
  report();
  for (const Source& result : body.results) {
    *results++ = Value(read(result)).release();
  }
}

void Executor::report() const { progress_.report(KR_STAGE_RUN, done_, plan_.body.steps.size()); }

void Executor::enter(const Step& step) {
  current_ = &step;
  scope_.set_site(&step.site);
}

void Executor::free(const std::vector<Register>& dying) {
  for (const Register target : dying) {
    registers_[target] = Value();
  }
}

std::vector<Value> Executor::read_all(std::span<const Source> sources) const {
  std::vector<Value> values;
  values.reserve(sources.size());
  for (const Source& source : sources) {
    values.emplace_back(read(source));
  }
  return values;
}

void Executor::set_all(const std::vector<Register>& targets, std::span<Value> values) {
  for (size_t i = 0; i < targets.size(); ++i) {
    set(targets[i], std::move(values[i]));
  }
}

std::vector<Value> Executor::run(const Routine& routine, std::span<Value> arguments) {
  const Step& outer = *current_;
  set_all(routine.parameters, arguments);
  for (const Step& step : routine.steps) {
    run(step);
  }
  std::vector<Value> results = read_all(routine.results);
  free(routine.dying);
  enter(outer);
  return results;
}

void Executor::run(const Step& step) {
  enter(step);
  switch (step.action) {
    case Action::call:
      call(step, step.op);
      break;
    case Action::view:
      call(step, as_tensor(read(step.sources[0])).is_contiguous() ? step.op : step.copying_op);
      break;
    case Action::restore:
      set(step.targets[0], in_dim_order(registers_[step.targets[0]].tensor(), step.dim_order));
      break;
    case Action::arithmetic:
      compute(step);
      break;
    case Action::list:
      make_list(step);
      break;
    case Action::unpack:
      unpack(step);
      break;
    case Action::branch:
      branch(step);
      break;
    case Action::loop:
      loop(step);
      break;
    case Action::scan:
      scan(step);
      break;
    case Action::refuse:
      fail(ErrorKind::unsupported, "the model reached the unsupported operator ",
           printable(step.node->name), ": ", step.node->obstacle);
  }
  free(step.dying);
}

void Executor::call(const Step& step, const kr_operator* op) {
  kr_value arguments[KR_MAX_ARGUMENTS];
  const size_t count = step.sources.size();
  for (size_t i = 0; i < count; ++i) {
    arguments[i] = read(step.sources[i]);
  }
  Results results(op->result_count);
  check(api().call(op, arguments, count, results.data()));
  for (size_t i = 0; i < step.targets.size(); ++i) {
    set(step.targets[i], results.take(i));
  }
}

void Executor::compute(const Step& step) {
  Scalar operands[Arithmetic::max_arity];
  for (size_t i = 0; i < step.sources.size(); ++i) {
    operands[i] = unbox<Scalar>(read(step.sources[i]));
  }
  set(step.targets[0], step.arithmetic->apply(operands));
}

void Executor::make_list(const Step& step) {
  const size_t count = step.sources.size();
  const auto item = [&](size_t i) { return read(step.sources[i]); };
  const auto all_are = [&](kr_kind kind) {
    return std::all_of(step.sources.begin(), step.sources.end(),
                       [&](const Source& source) { return read(source).kind == kind; });
  };
  Value list;
  if (all_are(KR_TENSOR)) {
    list = gather<kr_tensor*>(KR_TENSOR_LIST, count, [&](size_t i) { return item(i).as.tensor; });
  } else if (all_are(KR_INT)) {
    list = gather<int64_t>(KR_INT_LIST, count, [&](size_t i) { return item(i).as.integer; });
  } else {
    list = gather<kr_value>(KR_LIST, count, item);
  }
  set(step.targets[0], std::move(list));
}

void Executor::unpack(const Step& step) {
  const TensorList tensors = unbox<TensorList>(read(step.sources[0]));
  if (tensors.size() != step.targets.size()) {
    fail(ErrorKind::value, "expected a list of ", step.targets.size(), " tensors, got ",
         tensors.size());
  }
  for (size_t i = 0; i < tensors.size(); ++i) {
    set(step.targets[i], tensors[i]);
  }
}

void Executor::branch(const Step& step) {
  std::vector<Value> results = run(step.routines[is_true(read(step.sources[0])) ? 0 : 1], {});
  set_all(step.targets, results);
}

void Executor::loop(const Step& step) {
  std::vector<Value> carried = read_all(step.sources);
  while (true) {
    std::vector<Value> copies = carried;
    if (!is_true(run(step.routines[0], copies)[0].raw())) {
      break;
    }
    carried = run(step.routines[1], carried);
    // A loop may never end, and this is the host's chance to stop it.
    report();
  }
  set_all(step.targets, carried);
}

void Executor::scan(const Step& step) {
  static const Operator select("aten::select.int");
  static const Operator stack("aten::stack");
  const size_t carried_count = step.node->carried;
  const std::span<const Source> sequences = std::span(step.sources).subspan(carried_count);
  const int64_t length = as_tensor(read(sequences[0])).size(0);
  for (const Source& source : sequences) {
    const Tensor& sequence = as_tensor(read(source));
    if (sequence.size(0) != length || length == 0) {
      fail(ErrorKind::value, "map and scan need one or more rows, and as many in each tensor: got ",
           as_tensor(read(sequences[0])), " and ", sequence);
    }
  }

  std::vector<Value> values = read_all(std::span(step.sources).first(carried_count));
  std::vector<std::vector<Tensor>> rows(step.targets.size() - carried_count);
  for (int64_t row = 0; row < length; ++row) {
    for (const Source& source : sequences) {
      values.emplace_back(select.call(read(source), 0, row));
    }
    values = run(step.routines[0], values);
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i].push_back(std::move(values[carried_count + i]).tensor());
    }
    values.resize(carried_count);
    report();
  }
  for (const std::vector<Tensor>& pieces : rows) {
    values.emplace_back(stack.call(TensorList(pieces)));
  }
  set_all(step.targets, values);
}

}  // namespace keyrail::model
