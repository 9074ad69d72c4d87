#include "function.hpp"

namespace keyrail::model {
namespace {

void collect_leaves(const Nesting& nesting, std::vector<const Nesting*>& leaves) {
  if (nesting.kind == KR_STRUCTURE_LEAF) {
    leaves.push_back(&nesting);
  }
  for (const Nesting& child : nesting.children) {
    collect_leaves(child, leaves);
  }
}

}  // namespace

std::vector<const Nesting*> leaves_of(const Nesting& nesting) {
  std::vector<const Nesting*> leaves;
  collect_leaves(nesting, leaves);
  return leaves;
}

}  // namespace keyrail::model
