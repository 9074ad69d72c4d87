#include "passes.hpp"

namespace keyrail::model {

void optimize(Trace& /*trace*/, Folds& /*folds*/) {}

}  // namespace keyrail::model
