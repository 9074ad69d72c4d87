#include "binding.hpp"

#include <algorithm>

namespace keyrail::cli {
namespace {

class Binder {
 public:
  Binder(const Method& method, const std::vector<Argument>& arguments)
      : slots_(method.inputs()), arguments_(arguments), placed_(slots_.size(), nullptr) {}

  Inputs bind() {
    for (const Argument& argument : arguments_) {
      if (argument.name) {
        place(argument, slot_named(argument));
      } else if (argument.position) {
        place(argument, slot_at(argument));
      }
    }
    std::vector<const Argument*> misfits;
    for (const Argument& argument : arguments_) {
      if (!argument.name && !argument.position && !place_by_kind(argument)) {
        misfits.push_back(&argument);
      }
    }
    // In the slot that it was likely meant for, a misfit gets an error that names both types.
    for (const Argument* argument : misfits) {
      place(*argument, first_free_slot(*argument));
    }
    return collect();
  }

 private:
  bool takes_tensor(size_t slot) const { return slots_[slot]->kind == KR_TENSOR; }
  bool is_fixed(size_t slot) const { return (slots_[slot]->flags & KR_SLOT_FIXED) != 0; }
  std::string path_of(size_t slot) const { return printable(slots_[slot]->path); }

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

  size_t slot_at(const Argument& argument) const {
    size_t tensors = 0;
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
      if (takes_tensor(slot) && tensors++ == *argument.position) {
        return slot;
      }
    }
    refuse_surplus(argument);
  }

  bool place_by_kind(const Argument& argument) {
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
      if (placed_[slot] == nullptr && takes_tensor(slot) == argument.value.is_tensor()) {
        place(argument, slot);
        return true;
      }
    }
    return false;
  }

  size_t first_free_slot(const Argument& argument) const {
    const auto free = std::find(placed_.begin(), placed_.end(), nullptr);
    if (free == placed_.end() || arguments_.size() > slots_.size()) {
      refuse_surplus(argument);
    }
    return free - placed_.begin();
  }

  void place(const Argument& argument, size_t slot) {
    if (placed_[slot] != nullptr) {
      refuse(text("the input ", path_of(slot), " is given twice, by ", placed_[slot]->source,
                  " and by ", argument.source));
    }
    placed_[slot] = &argument;
  }

  Inputs collect() const {
    Inputs inputs;
    std::vector<std::string> missing;
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
      if (placed_[slot] != nullptr) {
        inputs.values.push_back(placed_[slot]->value);
        inputs.sources.push_back(text(path_of(slot), " = ", placed_[slot]->source));
      } else if (is_fixed(slot)) {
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

  std::string counts() const {
    return text("expected ", slots_.size(), slots_.size() == 1 ? " argument" : " arguments",
                ", got ", arguments_.size());
  }

  [[noreturn]] void refuse_surplus(const Argument& argument) const {
    const std::string problem = text("there is no input for ", argument.source);
    refuse(arguments_.size() > slots_.size() ? text(counts(), ": ", problem) : problem);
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
  const std::vector<Argument>& arguments_;
  std::vector<const Argument*> placed_;
};

}  // namespace

Inputs bind_arguments(const Method& method, const std::vector<Argument>& arguments) {
  return Binder(method, arguments).bind();
}

}  // namespace keyrail::cli
