#include "log_line.hpp"

#include <keyrail/subclass.hpp>

namespace keyrail::logging {
namespace {

Json to_json(const kr_value& value);

template <class Item>
Json array_of(List<Item> items) {
  std::vector<Json> converted;
  for (const Item& item : items) {
    converted.push_back(to_json(box(item)));
  }
  return Json::array(converted);
}

Json tensor_to_json(const Tensor& tensor) {
  Json::Members members = {{"dtype", name_of(tensor.dtype())},
                           {"sizes", array_of(tensor.sizes())},
                           {"device", tensor.device().name()}};
  if (const TensorType type = TensorType::of(tensor); type != TensorType()) {
    members.emplace_back("type", type.name());
  }
  if (tensor.has_names()) {
    std::vector<Json> names;
    for (const std::string& name : tensor.names()) {
      names.push_back(name.empty() ? Json() : Json(name));
    }
    members.emplace_back("names", Json::array(names));
  }
  return Json::object(members);
}

Json to_json(const kr_value& value) {
  switch (value.kind) {
    case KR_KIND_NONE:
      return {};
    case KR_KIND_BOOL:
      return unbox<bool>(value);
    case KR_KIND_INT:
      return unbox<int64_t>(value);
    case KR_KIND_FLOAT:
      return unbox<double>(value);
    case KR_KIND_STRING:
      return unbox<std::string_view>(value);
    case KR_KIND_TENSOR:
      return tensor_to_json(unbox<Tensor>(value));
    case KR_KIND_INT_LIST:
      return array_of(unbox<IntList>(value));
    case KR_KIND_FLOAT_LIST:
      return array_of(unbox<FloatList>(value));
    case KR_KIND_TENSOR_LIST:
      return array_of(unbox<TensorList>(value));
    case KR_KIND_LIST:
      return array_of(unbox<List<kr_value>>(value));
    default:
      return describe(value);
  }
}

}  // namespace

JsonLine::JsonLine(const Call& call)
    : members_{{"operator", call.op().name()}, {"device", call.device().name()}} {
  if (const kr_site* site = call.site()) {
    members_.insert(members_.end(),
                    {{"module", site->module_path}, {"file", site->file}, {"line", site->line}});
  }
  Json::Members args;
  for (size_t i = 0; i < call.args().size(); ++i) {
    const kr_argument& argument = *call.op().arguments()[i];
    if (!is_default(argument, call.args()[i])) {
      args.emplace_back(argument.name, to_json(call.args()[i]));
    }
  }
  members_.emplace_back("args", Json::object(args));
}

std::string JsonLine::finish(const Results& results) const {
  return with("results", array_of<kr_value>(std::span(results.begin(), results.end())));
}

std::string JsonLine::finish(const Error& error) const { return with("error", error.message()); }

std::string JsonLine::with(const char* key, const Json& value) const {
  Json::Members members = members_;
  members.emplace_back(key, value);
  return Json::object(members).text();
}

}  // namespace keyrail::logging
