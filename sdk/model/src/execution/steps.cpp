#include "steps.hpp"

#include "rehearsal.hpp"
#include "script/machine.hpp"

namespace keyrail::model {
namespace {

using script::Data;

Datum compute(const Activation& values, const Step& step) {
  Scalar operands[Arithmetic::max_arity];
  for (size_t i = 0; i < step.sources.size(); ++i) {
    operands[i] = values[step.sources[i]].number();
  }
  return step.arithmetic->apply(operands);
}

void unpack(const Activation& values, const Step& step) {
  const Data& items = values[step.sources[0]].items();
  if (items.size() != step.targets.size()) {
    fail(ErrorKind::value, "expected a list of ", step.targets.size(), " items, got ",
         items.size());
  }
  for (size_t i = 0; i < items.size(); ++i) {
    values.registers[step.targets[i]] = items[i];
  }
}

Datum make_dict(const Activation& values, const Step& step) {
  Datum dict = Datum::new_dict();
  for (size_t i = 0; i < step.sources.size(); i += 2) {
    dict.dict().set(values[step.sources[i]], take(values, step.sources[i + 1]));
  }
  return dict;
}

void set_slot(const Activation& values, const Step& step) {
  const Datum& object = values[step.sources[0]];
  // A dict may have a tuple or a member of an enumeration as its key.
  if (!object.is(script::Kind::object) ||
      object.record().definition->kind == script::Class::Kind::enumeration) {
    fail(ErrorKind::type, object.kind_name(), " cannot be changed");
  }
  slot_of(object, step.node->index) = take(values, step.sources[1]);
}

}  // namespace

Data take_all(const Activation& values, const Step& step) {
  Data items;
  items.reserve(step.sources.size());
  for (const ValueSource source : step.sources) {
    items.push_back(take(values, source));
  }
  return items;
}

void run_plain_node(const Activation& values, const Step& step) {
  const Node& node = *step.node;
  const auto output_class = [&] { return class_of(*values.graph, node.outputs[0]); };
  switch (node.kind) {
    case NodeKind::arithmetic:
      return store(values, step, compute(values, step));
    case NodeKind::list:
      return store(values, step, Datum::new_list(take_all(values, step)));
    case NodeKind::tuple:
      return store(values, step, Datum::new_tuple(take_all(values, step), output_class()));
    case NodeKind::object:
      return store(values, step, Datum::new_object(output_class(), take_all(values, step)));
    case NodeKind::dict:
      return store(values, step, make_dict(values, step));
    case NodeKind::test:
      return store(values, step, is_instance(values[step.sources[0]], node.tested));
    case NodeKind::callback:
      Rehearsal::rule_out("it calls back into its host");
      return store(values, step, node.callback->call(take_all(values, step)));
    case NodeKind::unpack:
      return unpack(values, step);
    case NodeKind::set:
      return set_slot(values, step);
    default:
      throw script::Raised(node.name, to_text(values[step.sources[0]]));
  }
}

}  // namespace keyrail::model
