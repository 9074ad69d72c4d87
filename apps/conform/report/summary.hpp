// What the cases of one kernel, or one group of checks, come to.
#pragma once

#include "run/plan.hpp"

#include <span>

namespace keyrail::conform {

struct Summary {
  enum class Status { passed, failed, unchecked, skipped };

  const Subject& subject;
  std::span<const Step> steps;
  Status status = Status::passed;
  size_t passed = 0;
  size_t failed = 0;
  size_t declined = 0;
  /// Those of which a case ran.
  std::vector<std::string> dtypes = {};
  /// Why it is unchecked or skipped, or which dtypes were declined throughout.
  std::string note = {};
};

/// Of the subject whose steps end with the one at `last`.
Summary summarize(const Plan& plan, size_t last);

std::string_view name_of(Summary::Status status);
std::string_view name_of(Verdict::Kind kind);

}  // namespace keyrail::conform
