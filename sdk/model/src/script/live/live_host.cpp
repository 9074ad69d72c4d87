#include "live_host.hpp"

#include "hosting/script_arguments.hpp"
#include "hosting/script_results.hpp"
#include "trees.hpp"

namespace keyrail::script {
namespace {

using model::children_of;

HostObject read_object(const kr_tree& tree) {
  Fields fields(tree);
  return {.kind = static_cast<HostKind>(fields.value<int64_t>()),
          .name = fields.string(),
          .handle = static_cast<HostHandle>(fields.value<int64_t>()),
          .value = fields.next().value,
          .items = fields.objects(),
          .key = fields.string()};
}

std::optional<HostObject> read_optional(const ValueTree& answer) {
  return is_none(answer.raw()) ? std::nullopt : std::optional(read_object(answer.raw()));
}

bool is_module(const Datum& datum) {
  return datum.is(Kind::object) && datum.record().definition->kind == Class::Kind::module;
}

/// Writes to an object what a callback changed in its stand-in.
void apply(const kr_tree& changes, const Datum& object, model::ArgumentReader& reader) {
  for (const kr_tree& change : children_of(changes)) {
    const Class& definition = *object.record().definition;
    const auto name = unbox<std::string_view>(change.key);
    const std::optional<size_t> slot = definition.find_field(name);
    if (!slot) {
      fail(ErrorKind::type, "an ignored function gave ", definition.name, " the new attribute ",
           printable(name));
    }
    Datum& held = object.record().items[*slot];
    if (is_module(held)) {
      apply(change, held, reader);
    } else {
      held = reader.read(change, definition.fields[*slot].type,
                         text("the attribute ", printable(name)));
    }
  }
}

}  // namespace

Fields::Fields(const kr_tree& tuple) : rest_(children_of(tuple)) {}

const kr_tree& Fields::next() {
  if (rest_.empty()) {
    fail(ErrorKind::format, "the Python package and libkeyrail_model are of different versions");
  }
  return std::exchange(rest_, rest_.subspan(1)).front();
}

HostObject Fields::object() { return read_object(next()); }

std::vector<HostObject> Fields::objects() {
  const std::span<const kr_tree> items = children_of(next());
  std::vector<HostObject> objects(items.size());
  std::transform(items.begin(), items.end(), objects.begin(), read_object);
  return objects;
}

std::vector<std::string> Fields::strings() {
  const std::span<const kr_tree> items = children_of(next());
  std::vector<std::string> strings(items.size());
  std::transform(items.begin(), items.end(), strings.begin(),
                 [](const kr_tree& item) { return unbox<std::string_view>(item.value); });
  return strings;
}

ValueTree LiveHost::ask(std::string_view question, HostHandle handle,
                        std::vector<ValueTree> arguments) const {
  arguments.insert(arguments.begin(), {question, static_cast<int64_t>(handle)});
  const auto reply = [](void* asker, const kr_tree* given) {
    return guarded([&] { *static_cast<ValueTree*>(asker) = ValueTree::copy_of(*given); });
  };
  ValueTree answer;
  check(bridge_.ask(bridge_.user, &ValueTree::tuple(std::move(arguments)).raw(), reply, &answer));
  return answer;
}

std::optional<HostObject> LiveHost::global(HostHandle scope, std::string_view name) {
  return read_optional(ask("find", scope, {name}));
}

std::optional<HostObject> LiveHost::member(HostHandle owner, std::string_view name) {
  return read_optional(ask("member", owner, {name}));
}

HostFunction LiveHost::function(HostHandle handle) {
  const ValueTree answer = ask("source", handle);
  Fields fields(answer.raw());
  std::string file = fields.string();
  std::string source = fields.string();
  const ParsedSource parsed = parse_statements(std::move(file), std::move(source),
                                               static_cast<uint32_t>(fields.value<int64_t>()));
  const Tree& root = parsed.root();
  if (root.size() != 1 || !root[0].is(Syntax::function)) {
    fail_at(root.range, "expected a plain function here. Has the file changed since its import?");
  }
  return {.source = parsed,
          .definition = &root[0],
          .scope = static_cast<HostHandle>(fields.value<int64_t>()),
          .is_static = fields.value<bool>(),
          .is_class_method = fields.value<bool>(),
          .mark = static_cast<FunctionMark>(fields.value<int64_t>()),
          .defaults = fields.objects(),
          .annotations = fields.objects(),
          .overloads = fields.objects()};
}

HostType LiveHost::type(HostHandle handle) {
  const ValueTree answer = ask("type", handle);
  Fields fields(answer.raw());
  return {.kind = static_cast<HostTypeKind>(fields.value<int64_t>()),
          .name = fields.string(),
          .scope = static_cast<HostHandle>(fields.value<int64_t>()),
          .attributes = fields.objects(),
          .parameters = fields.strings(),
          .buffers = fields.strings(),
          .constants = fields.objects(),
          .methods = fields.objects(),
          .pre_hooks = fields.objects(),
          .hooks = fields.objects(),
          .bases = fields.strings()};
}

// The program owns both this host and the callback.
Callback LiveHost::callback(HostHandle function, const Procedure& signature) {
  return {[this, function, result = signature.result,
           what = text("the result of ", signature.name)](std::span<const Datum> arguments) {
    std::vector<ValueTree> values(arguments.size());
    std::vector<ValueTree> paths(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      values[i] = model::to_tree(arguments[i]);
      if (is_module(arguments[i])) {
        paths[i] = arguments[i].record().path;
      }
    }
    const ValueTree answer = ask(
        "call", function, {ValueTree::list(std::move(values)), ValueTree::list(std::move(paths))});
    Fields fields(answer.raw());
    model::ArgumentReader reader(device_);
    Datum given = reader.read(fields.next(), result, what);
    Fields changes(fields.next());
    for (const Datum& argument : arguments) {
      apply(changes.next(), argument, reader);
    }
    return given;
  }};
}

}  // namespace keyrail::script
