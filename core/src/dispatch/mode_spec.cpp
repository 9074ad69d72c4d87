#include "dispatch/mode_spec.hpp"

#include "failure.hpp"
#include "split.hpp"

namespace keyrail::core {

ModeSpec parse_mode_spec(std::string_view text) {
  const size_t colon = text.find(':');
  ModeSpec spec{std::string(trim(text.substr(0, colon))), {}};
  if (colon == std::string_view::npos) {
    return spec;
  }
  for (const std::string& option : split(text.substr(colon + 1), ',')) {
    const size_t equals = option.find('=');
    if (equals == std::string::npos) {
      raise(KR_ERROR_VALUE, "the option \"", option, "\" of the mode \"", spec.name,
            "\" has no value; write ", spec.name, ":key=value,...");
    }
    const std::string_view pair = option;
    spec.options[std::string(trim(pair.substr(0, equals)))] = trim(pair.substr(equals + 1));
  }
  return spec;
}

std::vector<std::string> split_mode_list(std::string_view text) {
  std::vector<std::string> specs;
  for (const std::string& piece : split(text, ',')) {
    const bool is_option = piece.find('=') < piece.find(':');
    if (is_option && !specs.empty()) {
      specs.back() += (specs.back().find(':') == std::string::npos ? ":" : ",") + piece;
    } else {
      specs.push_back(piece);
    }
  }
  return specs;
}

void complete_options(ModeSpec& spec, const std::vector<OptionSpec>& declared) {
  std::vector<std::string> names;
  for (const OptionSpec& option : declared) {
    names.push_back(option.name);
    const auto given = spec.options.find(option.name);
    if (given == spec.options.end()) {
      if (option.default_value) {
        spec.options[option.name] = *option.default_value;
      }
    } else if (!option.choices.empty() && !contains(option.choices, given->second)) {
      raise(KR_ERROR_VALUE, "the option \"", option.name, "\" of the mode \"", spec.name,
            "\" cannot be \"", given->second, "\"\n  its choices: ", option.choices);
    }
  }
  for (const auto& [name, value] : spec.options) {
    if (!contains(names, name)) {
      raise(KR_ERROR_VALUE, "the mode \"", spec.name, "\" has no option \"", name,
            "\"\n  its options: ", names);
    }
  }
}

}  // namespace keyrail::core
