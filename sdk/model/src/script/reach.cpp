#include "reach.hpp"

#include "passing_errors.hpp"

#include <set>

namespace keyrail::script {
namespace {

using Visit = std::function<bool(const Datum&, const std::string&)>;

// All under a long key would repeat it, so a step that would pass this is left out.
constexpr size_t max_path_length = 1024;

std::string longer_path(const std::string& path, std::string_view step) {
  if (path.size() + step.size() > max_path_length) {
    return path;
  }
  return text(path, path.empty() ? "" : ".", step);
}

void walk_within(const Datum& datum, const std::string& path, const Visit& visit,
                 std::set<const void*>& seen, size_t depth) {
  if (datum.identity() == nullptr || !seen.insert(datum.identity()).second || !visit(datum, path)) {
    return;
  }
  const auto descend = [&](const Datum& part, std::string_view step) {
    if (part.identity() != nullptr) {
      walk_within(part, longer_path(path, step), visit, seen, deeper(depth));
    }
  };
  if (datum.is(Kind::object)) {
    const Record& object = datum.record();
    for (size_t i = 0; i < object.items.size(); ++i) {
      descend(object.items[i], object.definition->fields[i].name);
    }
  } else if (datum.is(Kind::list) || datum.is(Kind::tuple)) {
    for (size_t i = 0; i < datum.items().size(); ++i) {
      descend(datum.items()[i], std::to_string(i));
    }
  } else if (datum.is(Kind::dict)) {
    for (const auto& [key, value] : datum.dict()) {
      descend(key, "key");
      descend(value, key.is(Kind::string) || key.is_number() ? to_text(key) : "value");
    }
  }
}

/// In the order in which they were first added, so that a saved file does not depend on addresses.
template <class T>
struct Distinct {
  void add(const T& item) {
    if (known.insert(item).second) {
      items.push_back(item);
    }
  }

  std::set<T> known;
  std::vector<T> items;
};

void add_classes(const Type& type, Distinct<ClassPtr>& classes) {
  if (type.is(TypeKind::object)) {
    classes.add(type.definition());
  }
  for (const Type& part : type.parts()) {
    add_classes(part, classes);
  }
}

// A class may have a method of that name that is not meant for this call, and does not compile.
const Procedure* try_method(Program& program, const ClassPtr& owner, const std::string& name) {
  try {
    return program.find_method(owner, name);
  } catch (const Error& error) {
    rethrow_if_passing(error);
    return nullptr;
  }
}

}  // namespace

std::vector<const Procedure*> with_callees(const std::vector<const Procedure*>& callers) {
  Distinct<const Procedure*> all;
  for (const Procedure* caller : callers) {
    all.add(caller);
  }
  for (size_t i = 0; i < all.items.size(); ++i) {
    model::for_each_node(all.items[i]->graph.body, [&](const model::Node& node) {
      if (node.callee != nullptr) {
        all.add(node.callee);
      }
    });
  }
  return std::move(all.items);
}

std::string_view chosen_method(const model::Node& node) {
  const bool orders = node.name.starts_with("aten::sort") || node.name == "prim::min.list" ||
                      node.name == "prim::max.list";
  if (node.kind == model::NodeKind::builtin && orders) {
    return "__lt__";
  }
  return node.kind == model::NodeKind::method ? std::string_view(node.name) : "";
}

void walk(const Datum& root, const Visit& visit) {
  std::set<const void*> seen;
  walk_within(root, "", visit, seen, 0);
}

Reach::Reach(const Bundle& bundle) {
  const std::lock_guard lock(bundle.program->mutex());
  Distinct<ClassPtr> classes;
  walk(bundle.root, [&](const Datum& datum, const std::string& /*path*/) {
    if (datum.is(Kind::object)) {
      classes.add(datum.record().definition);
    }
    return true;
  });
  procedures.reserve(bundle.entries.size());
  for (const Bundle::Entry& entry : bundle.entries) {
    procedures.push_back(entry.procedure);
  }

  std::set<std::string> names;
  std::set<std::pair<ClassPtr, std::string>> tried;
  for (size_t done = 0; done < procedures.size();) {
    for (procedures = with_callees(procedures); done < procedures.size(); ++done) {
      const model::Graph& graph = procedures[done]->graph;
      for (const model::Variable& variable : graph.variables) {
        add_classes(variable.type.declared.value_or(Type()), classes);
      }
      model::for_each_node(graph.body,
                           [&](const model::Node& node) { names.emplace(chosen_method(node)); });
    }
    names.erase("");
    for (const ClassPtr& owner : classes.items) {
      for (const std::string& name : names) {
        const bool is_new = tried.emplace(owner, name).second;
        if (const Procedure* found = is_new ? try_method(*bundle.program, owner, name) : nullptr) {
          methods.push_back({owner, name, found});
          procedures.push_back(found);
        }
      }
    }
  }
}

}  // namespace keyrail::script
