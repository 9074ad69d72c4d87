#include "binding.hpp"

#include "literal.hpp"

#include <algorithm>
#include <map>

namespace keyrail::cli {
namespace {

class Binder {
 public:
  explicit Binder(const Method& method) : slots_(method.inputs()), placed_(slots_.size()) {}

  Inputs bind(const std::vector<Argument>& arguments) {
    for (const Argument& argument : arguments) {
      count_ += leaves_of(argument.value).size();
    }
    for (const Argument& argument : arguments) {
      if (argument.name) {
        place_named(argument, *argument.name);
      }
    }
    find_tensor_places(arguments);
    for (const Argument& argument : arguments) {
      if (argument.position) {
        place_tensor(argument, *argument.position);
      }
    }
    for (const Argument& argument : arguments) {
      if (!argument.name && !argument.position) {
        place_by_kind(argument);
      }
    }
    fill_containers();
    // In the slot that it was likely meant for, a misfit gets an error that names both types.
    for (const Argument& argument : misfits_) {
      place(argument, first_free_slot(argument));
    }
    return collect();
  }

 private:
  bool has(size_t slot, uint32_t flag) const { return (slots_[slot]->flags & flag) != 0; }
  bool takes_tensor(size_t slot) const { return slots_[slot]->kind == KR_KIND_TENSOR; }
  std::string_view type_of(size_t slot) const { return slots_[slot]->type; }
  bool holds_tensors(size_t slot) const {
    return has(slot, KR_SLOT_NESTED) &&
           (type_of(slot).find("Tensor") != std::string::npos || type_of(slot) == "Any");
  }
  bool is_dict(size_t slot) const {
    return type_of(slot).starts_with("Dict[") || type_of(slot).starts_with("Optional[Dict[");
  }
  bool is_free(size_t slot) const { return !placed_[slot] && !contents_.contains(slot); }
  std::string path_of(size_t slot) const { return printable(slots_[slot]->path); }

  void place_named(const Argument& argument, const std::string& name) {
    const auto is_named = [&](const kr_slot* slot) {
      return name == slot->path || name == slot->key;
    };
    const bool names_slot = std::ranges::any_of(slots_, is_named);
    std::optional<size_t> dict;
    std::string key = name;
    for (size_t slot = slots_.size(); slot-- > 0 && !names_slot;) {
      const std::string opening = text(slots_[slot]->path, "['");
      if (is_dict(slot) && name.starts_with(opening) &&
          name.substr(opening.size()).ends_with("']")) {
        dict = slot;
        key = name.substr(opening.size(), name.size() - opening.size() - 2);
        break;
      }
      dict = is_dict(slot) && holds_tensors(slot) ? slot : dict;
    }
    if (!dict) {
      return place(argument, slot_named(argument));
    }
    const size_t index = contents_[*dict].size();
    contents_[*dict][index] = {list_of(std::array<Value, 2>{key, argument.value}), argument.source};
  }

  size_t slot_named(const Argument& argument) const {
    std::vector<size_t> by_key;
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
      if (*argument.name == slots_[slot]->path) {
        return slot;
      }
      if (!argument.name->empty() && *argument.name == slots_[slot]->key) {
        by_key.push_back(slot);
      }
    }
    if (by_key.empty()) {
      refuse(text(argument.source, " is not named after an input"),
             "Name the keys after these, or number them 0, 1, ...");
    }
    if (by_key.size() > 1) {
      refuse(text(argument.source, " could be ", path_of(by_key[0]), " or ", path_of(by_key[1])),
             "Use one of those as its key.");
    }
    return by_key.front();
  }

  // A list or a tuple has a place for each tensor that the other slots can spare.
  void find_tensor_places(const std::vector<Argument>& arguments) {
    int64_t spare = std::ranges::count_if(arguments, [](const Argument& argument) {
      return argument.value.is_tensor() && !argument.name;
    });
    std::optional<size_t> container;
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
      if (!container && holds_tensors(slot) && !is_dict(slot) && is_free(slot)) {
        container = slot;
      } else if (takes_tensor(slot)) {
        tensor_places_.push_back(slot);
        spare -= is_free(slot) && !(container && has(slot, KR_SLOT_HAS_DEFAULT)) ? 1 : 0;
      }
    }
    if (container && spare > 0) {
      tensor_places_.insert(std::ranges::lower_bound(tensor_places_, *container), spare,
                            *container);
    }
  }

  bool is_free_place(size_t index) const {
    const size_t slot = tensor_places_[index];
    return !placed_[slot] && !(contents_.contains(slot) && contents_.at(slot).contains(index));
  }

  void place_tensor(const Argument& argument, size_t index) {
    if (index >= tensor_places_.size()) {
      refuse_surplus(argument);
    }
    const size_t slot = tensor_places_[index];
    if (takes_tensor(slot)) {
      place(argument, slot);
    } else if (!contents_[slot].emplace(index, argument).second) {
      refuse(text("an item of ", path_of(slot), " is given twice, once by ", argument.source));
    }
  }

  // Whether a literal goes in this slot rather than pass it by.
  bool takes_literal(size_t slot, const Value& value) const {
    const bool is_for_tensors = takes_tensor(slot) || std::ranges::count(tensor_places_, slot) > 0;
    if (value.is_none() && has(slot, KR_SLOT_OPTIONAL)) {
      return true;
    }
    return !is_for_tensors &&
           (value.kind() == KR_KIND_LIST || !holds_tensors(slot) || is_either(slot));
  }
  bool is_either(size_t slot) const {
    return type_of(slot) == "Any" || type_of(slot).starts_with("Union[");
  }

  void place_by_kind(const Argument& argument) {
    const Value& value = argument.value;
    for (size_t index = 0; value.is_tensor() && index < tensor_places_.size(); ++index) {
      if (is_free_place(index)) {
        return place_tensor(argument, index);
      }
    }
    size_t slot = value.is_tensor() ? slots_.size() : 0;
    while (slot < slots_.size() && !(is_free(slot) && takes_literal(slot, value))) {
      ++slot;
    }
    if (value.kind() == KR_KIND_LIST && (slot == slots_.size() || !has(slot, KR_SLOT_NESTED))) {
      for (const kr_value& item : value.as<List<kr_value>>()) {
        place_by_kind({item, describe(item)});
      }
    } else if (slot < slots_.size()) {
      place(argument, slot);
    } else {
      misfits_.push_back(argument);
    }
  }

  void fill_containers() {
    for (const auto& [slot, items] : contents_) {
      std::vector<Value> values;
      std::vector<std::string> sources;
      for (const auto& [index, item] : items) {
        values.push_back(item.value);
        sources.push_back(item.source);
      }
      const bool is_bare = is_either(slot) && values.size() == 1;
      place({is_bare ? values.front() : list_of(values), text("[", sources, "]")}, slot);
    }
  }

  size_t first_free_slot(const Argument& argument) const {
    const auto free = std::ranges::find_if(placed_, [](const auto& given) { return !given; });
    if (free == placed_.end() || has_too_many()) {
      refuse_surplus(argument);
    }
    return free - placed_.begin();
  }

  void place(const Argument& argument, size_t slot) {
    if (const std::optional<Argument>& earlier = placed_[slot]) {
      refuse(text("the input ", path_of(slot), " is given twice, by ", earlier->source, " and by ",
                  argument.source));
    }
    placed_[slot] = argument;
  }

  Inputs collect() const {
    Inputs inputs;
    std::vector<std::string> missing;
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
      if (const std::optional<Argument>& given = placed_[slot]) {
        inputs.values.push_back(given->value);
        inputs.sources.push_back(text(path_of(slot), " = ", given->source));
      } else if (has(slot, KR_SLOT_HAS_DEFAULT)) {
        inputs.values.emplace_back(slots_[slot]->fixed_value);
      } else if (has(slot, KR_SLOT_FIXED)) {
        inputs.values.emplace_back();
      } else {
        missing.push_back(path_of(slot));
      }
    }
    if (!missing.empty()) {
      refuse(text(counts(), ": ", missing, missing.size() == 1 ? " is" : " are", " missing"));
    }
    return inputs;
  }

  bool has_too_many() const {
    const auto is_nested = [](const kr_slot* slot) { return (slot->flags & KR_SLOT_NESTED) != 0; };
    return count_ > slots_.size() && std::ranges::none_of(slots_, is_nested);
  }

  std::string counts() const {
    return text("expected ", slots_.size(), slots_.size() == 1 ? " argument" : " arguments",
                ", got ", count_);
  }

  [[noreturn]] void refuse_surplus(const Argument& argument) const {
    const std::string problem = text("there is no input for ", argument.source);
    refuse(has_too_many() ? text(counts(), ": ", problem) : problem);
  }

  [[noreturn]] void refuse(const std::string& problem, std::string_view advice = {}) const {
    std::vector<std::string> inputs;
    inputs.reserve(slots_.size());
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
      inputs.push_back(text(path_of(slot), ": ", printable(slots_[slot]->type)));
    }
    fail(ErrorKind::type, problem, "\n  the model takes (", inputs, ")",
         advice.empty() ? "" : "\n  ", advice);
  }

  std::span<const kr_slot* const> slots_;
  std::vector<std::optional<Argument>> placed_;
  /// The slot of each tensor that goes by its order.
  std::vector<size_t> tensor_places_;
  /// By slot: the items that were gathered for a script's list, tuple or dict, in order.
  std::map<size_t, std::map<size_t, Argument>> contents_;
  std::vector<Argument> misfits_;
  size_t count_ = 0;
};

}  // namespace

Inputs bind_arguments(const Method& method, const std::vector<Argument>& arguments) {
  return Binder(method).bind(arguments);
}

}  // namespace keyrail::cli
