#include "locals.hpp"

namespace keyrail::script {

const Binding* Locals::find(std::string_view name) const {
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
    if (const auto found = frame->find(name); found != frame->end()) {
      return &found->second;
    }
  }
  return nullptr;
}

const Term* Locals::find_term(std::string_view name) const {
  const Binding* binding = find(name);
  return binding != nullptr && binding->sugar ? binding->sugar->term() : nullptr;
}

void Locals::assign(std::string_view name, SugarPtr sugar) {
  Binding binding{std::move(sugar)};
  if (const Term* given = binding.sugar->term()) {
    Term term = given->shared();
    term.name = name;
    const Binding* before = find(name);
    const bool is_within =
        before != nullptr && before->declared && is_subtype(term.type, *before->declared);
    binding.declared = is_within ? *before->declared : term.type;
    binding.sugar = sugar_of(std::move(term));
  }
  frames_.back()[name] = std::move(binding);
}

void Locals::forbid(std::string_view name, std::string problem) {
  frames_.back()[name] = {.problem = std::move(problem)};
}

void Locals::refine(const Refinements& refinements) {
  for (const Refinement& refinement : refinements) {
    const Term* held = find_term(refinement.name);
    // The test may be an old one, and the variable narrower by now.
    if (held != nullptr && held->id == refinement.id && is_subtype(refinement.type, held->type)) {
      assign(refinement.name, sugar_of(held->as(refinement.type)));
    }
  }
}

Frame Locals::close() {
  Frame frame = std::move(frames_.back());
  frames_.pop_back();
  return frame;
}

void Locals::adopt(Frame frame) {
  for (auto& [name, binding] : frame) {
    frames_.back()[name] = std::move(binding);
  }
}

}  // namespace keyrail::script
