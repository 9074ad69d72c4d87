#include "registry/published.hpp"

#include <algorithm>

#include "value.hpp"

namespace keyrail::core {

constinit std::array<std::atomic<const Backend*>, max_numbered> backends{};
constinit std::array<std::atomic<const Type*>, max_numbered> types{};
constinit std::atomic<const Steps*> steps = nullptr;

namespace {

const Routes* no_routes() {
  static const auto* const none = new Routes();
  return none;
}

bool is_written(const Parameter& parameter) { return (parameter.flags & KR_ARGUMENT_WRITTEN) != 0; }

bool is_tensor(const Parameter& parameter) {
  return parameter.type == "Tensor" || parameter.type == "Tensor?";
}

}  // namespace

Operator::Operator(const kr_operator_def& def, std::string plugin_name)
    : kr_operator{},
      routes(no_routes()),
      shape_rule(def.shape_rule),
      adapter(def.adapter),
      decomposition(def.decomposition),
      owner(std::move(plugin_name)),
      text(def.schema),
      parsed(parse_schema(text)) {
  const auto add_face = [&](const Parameter& parameter, uint64_t kinds) {
    faces_.push_back({sizeof(kr_argument), parameter.flags, parameter.name.c_str(),
                      parameter.type.c_str(), kinds, parameter.default_value()});
  };
  const std::vector<Parameter>& inputs = parsed.arguments;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool takes_number =
        (def.flags & KR_OP_TAKES_NUMBERS) != 0 && is_tensor(inputs[i]) && !is_written(inputs[i]);
    const uint64_t kinds = inputs[i].kinds | (takes_number ? number_kinds : 0);
    add_face(inputs[i], kinds);
    plain_kinds[i] = kinds & ~(kind_bit(KR_KIND_DTYPE) | kind_bit(KR_KIND_DEVICE) |
                               kind_bit(KR_KIND_TENSOR_LIST) | kind_bit(KR_KIND_LIST));
    written |= is_written(inputs[i]) ? 1U << i : 0;
    leading = inputs[i].name == "self" ? i : leading;
  }
  for (size_t i = 0; i < parsed.results.size(); ++i) {
    const Parameter& result = parsed.results[i];
    const auto source = std::find_if(inputs.begin(), inputs.end(), [&](const Parameter& input) {
      return is_written(result) && is_written(input) && input.alias == result.alias;
    });
    result_sources[i] = static_cast<int8_t>(source != inputs.end() ? source - inputs.begin() : -1);
    add_face(result, result.kinds);
  }
  gives_one_tensor = parsed.results.size() == 1 && is_tensor(parsed.results[0]);

  for (const kr_argument& face : faces_) {
    face_pointers_.push_back(&face);
  }
  static_cast<kr_operator&>(*this) = {.struct_size = sizeof(kr_operator),
                                      .flags = def.flags,
                                      .name = parsed.name.c_str(),
                                      .schema = text.c_str(),
                                      .plugin = owner.c_str(),
                                      .argument_count = static_cast<uint32_t>(inputs.size()),
                                      .result_count = static_cast<uint32_t>(parsed.results.size()),
                                      .arguments = face_pointers_.data(),
                                      .results = face_pointers_.data() + inputs.size()};
}

}  // namespace keyrail::core
