// Bounds on the time and the memory of one input.
#pragma once

namespace keyrail::fuzz {

/// While it lives, it is a finding to take too much processor time, or for a parser to ask for a
/// huge block. A model that runs is refused large blocks instead.
class Bounds {
 public:
  Bounds();
  Bounds(const Bounds&) = delete;
  Bounds& operator=(const Bounds&) = delete;
  ~Bounds();
};

}  // namespace keyrail::fuzz
