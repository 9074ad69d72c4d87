#include "commands.hpp"
#include "table.hpp"

#include <keyrail/discovery.hpp>

namespace keyrail::cli {
namespace {

// A namespace whose plugin cannot load gets a warning, and hides no other.
std::vector<Operator> operators_named(std::string_view part) {
  std::vector<Operator> found;
  for (const std::string& name_space : provided(Provision::operators)) {
    try {
      for (const Operator op : operators(name_space)) {
        if (op.name().find(part) != std::string_view::npos) {
          found.push_back(op);
        }
      }
    } catch (const Error& error) {
      warn(error.what());
    }
  }
  return found;
}

}  // namespace

void list_ops(const OpsOptions& options) {
  const Device device = options.device.empty() ? Device() : Device(options.device);
  std::vector<Json> items;
  std::vector<Row> rows = {{{"ROUTE", "PLUGIN", "PRIMITIVE", "SCHEMA"}}};
  for (const Operator op : operators_named(options.filter)) {
    const Route way = route(op, device);
    const bool primitive = op.is(KR_OP_PRIMITIVE);
    items.push_back(Json::object({{"name", op.name()},
                                  {"schema", op.schema()},
                                  {"primitive", primitive},
                                  {"route", name_of(way.kind)},
                                  {"plugin", way.plugin}}));
    rows.push_back(
        {{text(name_of(way.kind)), way.plugin, primitive ? "yes" : "", text(op.schema())}});
  }
  if (options.json) {
    print_json_array(items);
  } else {
    print_table(rows);
  }
}

}  // namespace keyrail::cli
