#include "builder.hpp"

#include "script/builtins.hpp"
#include "tidy.hpp"
#include "unit.hpp"

#include <algorithm>

namespace keyrail::script {

Builder::Builder(Unit& owner, HostHandle names, bool archived)
    : unit(owner), scope(names), is_archived(archived), blocks_(1) {}

Term Builder::constant(const Datum& datum) {
  const bool is_plain = datum.is_none() || datum.is_number();
  const std::pair key(datum.raw().kind, datum.is_none() ? 0 : datum.raw().as.integer);
  if (const auto found = numbers_.find(key); is_plain && found != numbers_.end()) {
    return {found->second, type_of(datum.raw())};
  }
  unit.take_step(at, datum.is(Kind::string) ? datum.string().size() : 0);
  Value value = to_value(datum);
  const Type type = type_of(value.raw());
  const VariableId id = graph_.add({.type = model::Type::of(type),
                                    .origin = model::Origin::constant,
                                    .value = std::move(value)});
  if (is_plain) {
    numbers_.emplace(key, id);
  }
  return {id, type};
}

Term Builder::constant(const Datum& datum, const Type& type) {
  if (type.is(TypeKind::either)) {
    for (const Type& alternative : type.parts()) {
      if (is_instance(datum, alternative)) {
        return constant(datum, alternative).as(type);
      }
    }
  }
  const auto part = [&](size_t i) { return i < type.parts().size() ? type.part(i) : Type(); };
  Terms items;
  switch (datum.kind()) {
    case Kind::list:
      for (const Datum& item : datum.items()) {
        items.push_back(constant(item, part(0)));
      }
      return list(std::move(items), part(0)).as(type);
    case Kind::tuple:
      for (const Datum& item : datum.items()) {
        items.push_back(constant(item, part(items.size())));
      }
      return tuple(std::move(items), datum.record().definition).as(type);
    case Kind::dict:
      for (const auto& [key, value] : datum.dict()) {
        items.push_back(constant(key, part(0)));
        items.push_back(constant(value, part(1)));
      }
      return dict(std::move(items), Type::dict(part(0), part(1))).as(type);
    case Kind::object:
      for (const Datum& item : datum.record().items) {
        items.push_back(constant(item));
      }
      return add(node(NodeKind::object, items), Type::of(datum.record().definition)).as(type);
    default:
      return constant(datum).as(type);
  }
}

std::optional<Datum> Builder::known(const Term& term) const {
  if (term.is(TypeKind::none)) {
    return Datum();
  }
  const model::Variable& variable = graph_.variables[term.id];
  if (variable.origin != model::Origin::constant || variable.type.declared != term.type ||
      term.is(TypeKind::tensor) || term.is(TypeKind::device)) {
    return std::nullopt;
  }
  return Datum::from(variable.value.raw());
}

std::optional<int64_t> Builder::known_integer(const Term& term) const {
  const std::optional<Datum> value = term.is(TypeKind::integer) ? known(term) : std::nullopt;
  return value ? std::optional(value->integer()) : std::nullopt;
}

Datum Builder::evaluate(const Term& term) const {
  Data values;
  values.reserve(graph_.variables.size());
  for (const model::Variable& variable : graph_.variables) {
    values.push_back(Datum::from(variable.value.raw()));
  }
  for (const Node& step : blocks_.front().block.nodes) {
    Data inputs;
    inputs.reserve(step.inputs.size());
    for (const model::Input& input : step.inputs) {
      inputs.push_back(values[input.variable]);
    }
    if (step.outputs.size() != 1) {
      fail("expected a constant");
    }
    Datum& result = values[step.outputs[0]];
    const ClassPtr& definition = graph_.variables[step.outputs[0]].type.declared->definition();
    if (step.kind == NodeKind::list) {
      result = Datum::new_list(std::move(inputs));
    } else if (step.kind == NodeKind::tuple) {
      result = Datum::new_tuple(std::move(inputs), definition);
    } else if (step.kind == NodeKind::object) {
      result = Datum::new_object(definition, std::move(inputs));
    } else if (step.kind == NodeKind::cast) {
      result = inputs[0];
    } else if (step.kind == NodeKind::dict) {
      result = Datum::new_dict();
      for (size_t i = 0; i < inputs.size(); i += 2) {
        result.dict().set(inputs[i], inputs[i + 1]);
      }
    } else if (step.kind == NodeKind::builtin && !find_builtin(step.name)->has_effect) {
      result = script::evaluate(*find_builtin(step.name), inputs);
    } else {
      fail("expected a constant");
    }
  }
  return values[term.id];
}

const Facts& Builder::facts(const Term& term) const {
  static const Facts none;
  const auto found = facts_.find(term.id);
  return found != facts_.end() ? found->second : none;
}

Term Builder::variable(const Type& type, std::string_view name) {
  unit.take_step(at, name.size());
  return {graph_.add({.name = std::string(name), .type = model::Type::of(type)}), type};
}

void Builder::set_type(const Term& variable, const Type& type) {
  graph_.variables[variable.id].type = model::Type::of(type);
}

void Builder::suggest_name(const Term& term, std::string_view name) {
  model::Variable& variable = graph_.variables[term.id];
  if (variable.origin == model::Origin::computed && variable.name.empty()) {
    unit.take_step(at, name.size());
    variable.name = name;
  }
}

VariableId Builder::use(const Term& term) {
  const Type declared = *graph_.variables[term.id].type.declared;
  if (declared == term.type || is_subtype(declared, term.type)) {
    return term.id;
  }
  return add(node(NodeKind::cast, {term.as(declared)}), term.type).id;
}

Node Builder::node(NodeKind kind, const Terms& inputs, std::string_view name) {
  unit.take_step(at, name.size() + at.file().size() + inputs.size() * sizeof(model::Input));
  Node made{.kind = kind,
            .name = std::string(name),
            .site = {.file = std::string(at.file()), .line = at.line()}};
  made.inputs.reserve(inputs.size());
  for (const Term& input : inputs) {
    made.inputs.push_back({use(input)});
  }
  return made;
}

void Builder::add(Node node) {
  if (!current().has_ended) {
    current().block.nodes.push_back(std::move(node));
  }
}

Term Builder::add(Node node, const Type& result) {
  Term output = variable(result);
  node.outputs.push_back(output.id);
  add(std::move(node));
  return output;
}

Term Builder::gather(NodeKind kind, Terms items, const Type& type) {
  Term result = add(node(kind, items), type);
  result.is_fresh = true;
  learn(result).items = std::move(items);
  return result;
}

Term Builder::tuple(Terms items, const ClassPtr& named) {
  std::vector<Type> types(items.size());
  std::ranges::transform(items, types.begin(), &Term::type);
  const Type type = named ? Type::of(named) : Type::tuple(std::move(types));
  return gather(NodeKind::tuple, std::move(items), type);
}

Term Builder::list(Terms items, const Type& item_type) {
  return gather(NodeKind::list, std::move(items), Type::list(item_type));
}

Term Builder::dict(Terms items, const Type& type) {
  return gather(NodeKind::dict, std::move(items), type);
}

Term Builder::slot(const Term& record, size_t index) {
  const bool is_tuple = record.is(TypeKind::tuple);
  const ClassPtr& definition = record.type.definition();
  const Type type = is_tuple ? record.type.part(index) : definition->fields[index].type;
  // A cast or a refinement may have given a literal the type of a tuple of another length.
  const std::optional<Terms>& items = facts(record).items;
  if (is_tuple && items && items->size() == record.type.parts().size()) {
    Term item = (*items)[index];
    item.type = type;
    item.name = {};
    item.is_fresh = item.is_fresh && record.is_fresh;
    return item;
  }
  Node get = node(NodeKind::get, {record}, definition ? definition->fields[index].name : "");
  get.index = static_cast<uint32_t>(index);
  return add(std::move(get), type);
}

Terms Builder::items(const Term& tuple) {
  Terms all(tuple.type.parts().size());
  for (size_t i = 0; i < all.size(); ++i) {
    all[i] = slot(tuple, i);
  }
  return all;
}

void Builder::exit(NodeKind kind, const Terms& inputs, std::string_view name) {
  add(node(kind, inputs, name));
  current().has_ended = true;
}

void Builder::exit_unless(const Term& condition, NodeKind kind, const Terms& inputs,
                          std::string_view name) {
  if (const std::optional<Datum> value = known(condition)) {
    if (!value->boolean()) {
      exit(kind, inputs, name);
    }
    return;
  }
  Node branch = node(NodeKind::branch, {condition});
  open();
  exit(kind, inputs, name);
  branch.blocks = {{}, close().block};
  add(std::move(branch));
}

void Builder::yield(const Term& term) {
  if (!current().has_ended && !current().is_doomed) {
    const VariableId result = use(term);
    current().block.results.push_back(result);
  }
}

Term Builder::doom() {
  current().is_doomed = true;
  const Term missing{
      graph_.add({.type = model::Type::of(TypeKind::none), .origin = model::Origin::constant}),
      TypeKind::tensor};
  learn(missing).is_missing = true;
  return missing;
}

bool Builder::is_reachable() const {
  const OpenBlock& block = blocks_.back();
  return !block.has_ended && !block.is_doomed && !block.is_cut_off;
}

void Builder::open() { blocks_.push_back({.is_cut_off = !is_reachable()}); }

OpenBlock Builder::close() {
  if (current().is_doomed) {
    exit(NodeKind::raise, {constant("this cannot be reached")}, "builtins.RuntimeError");
  }
  OpenBlock block = std::move(current());
  blocks_.pop_back();
  return block;
}

model::Graph Builder::finish() {
  graph_.body = close().block;
  tidy(graph_);
  return std::move(graph_);
}

}  // namespace keyrail::script
