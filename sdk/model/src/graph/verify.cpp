#include "verify.hpp"

#include "printing.hpp"

namespace keyrail::model {
namespace {

bool has_form(const Block& block, size_t parameters, size_t results) {
  return block.parameters.size() == parameters && block.results.size() == results;
}

bool is_well_formed(const Node& node) {
  const size_t inputs = node.inputs.size();
  const size_t outputs = node.outputs.size();
  const std::vector<Block>& blocks = node.blocks;
  switch (node.kind) {
    case NodeKind::call:
      return blocks.empty();
    case NodeKind::arithmetic: {
      const Arithmetic* operation = find_arithmetic(node.name);
      return blocks.empty() && operation != nullptr && inputs == operation->arity && outputs == 1;
    }
    case NodeKind::list:
      return blocks.empty() && outputs == 1;
    case NodeKind::unpack:
      return blocks.empty() && inputs == 1;
    case NodeKind::branch:
      return inputs == 1 && blocks.size() == 2 && has_form(blocks[0], 0, outputs) &&
             has_form(blocks[1], 0, outputs);
    case NodeKind::loop:
      return inputs == outputs && blocks.size() == 2 && has_form(blocks[0], inputs, 1) &&
             has_form(blocks[1], inputs, outputs);
    case NodeKind::scan:
      return node.carried < inputs && node.carried <= outputs && blocks.size() == 1 &&
             has_form(blocks[0], inputs, outputs);
    default:
      return false;
  }
}

}  // namespace

void verify(const Block& block) {
  for (const Node& node : block.nodes) {
    if (!is_well_formed(node)) {
      const std::string place = to_text(node.site);
      fail(ErrorKind::format, "the model is damaged: the inputs and outputs of its ",
           name_of(node.kind), " node do not fit", place.empty() ? "" : " at ", place);
    }
    for (const Block& inner : node.blocks) {
      verify(inner);
    }
  }
}

}  // namespace keyrail::model
