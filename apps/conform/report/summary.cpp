#include "report/summary.hpp"

#include <keyrail/inspect.hpp>

#include <algorithm>

namespace keyrail::conform {
namespace {

using Kind = Verdict::Kind;

std::string why_unchecked(std::span<const Step> steps) {
  const auto first = [&](Kind kind) {
    return std::ranges::find(steps, kind, [](const Step& step) { return step.verdict.kind; });
  };
  if (first(Kind::declined) != steps.end()) {
    return "it declined every case";
  }
  if (const auto outranked = first(Kind::outranked); outranked != steps.end()) {
    return outranked->verdict.detail + ", unless KEYRAIL_DISABLE names that one";
  }
  if (first(Kind::converted) != steps.end()) {
    return "no case reached it";
  }
  const auto usual = std::ranges::find(steps, DType::float32, &Step::dtype);
  return (usual != steps.end() ? *usual : steps.front()).verdict.detail;
}

}  // namespace

Summary summarize(const Plan& plan, size_t last) {
  size_t first = last;
  while (first > 0 && plan.steps[first - 1].subject == plan.steps[last].subject) {
    --first;
  }
  Summary summary{plan.subjects[plan.steps[last].subject],
                  std::span(plan.steps).subspan(first, last + 1 - first)};
  kr_dtype_set ran = 0;
  kr_dtype_set declined = 0;
  for (const Step& step : summary.steps) {
    const Kind kind = step.verdict.kind;
    summary.passed += kind == Kind::passed ? 1 : 0;
    summary.failed += kind == Kind::failed ? 1 : 0;
    summary.declined += kind == Kind::declined ? 1 : 0;
    ran |= kind == Kind::passed || kind == Kind::failed ? dtype_set({step.dtype}) : 0;
    declined |= kind == Kind::declined ? dtype_set({step.dtype}) : 0;
  }

  const auto names_in = [&](kr_dtype_set set) {
    std::vector<std::string> names;
    for (const DType dtype : dtypes_in(set & summary.subject.dtypes)) {
      names.push_back(text(dtype));
    }
    return names;
  };
  summary.dtypes = names_in(ran);
  if (summary.failed > 0) {
    summary.status = Summary::Status::failed;
  } else if (summary.passed == 0) {
    summary.status =
        summary.subject.is_kernel() ? Summary::Status::unchecked : Summary::Status::skipped;
    summary.note = why_unchecked(summary.steps);
  } else if ((declined & ~ran) != 0) {
    summary.note = text("it declined every case of ", names_in(declined & ~ran));
  }
  return summary;
}

std::string_view name_of(Summary::Status status) {
  constexpr std::array<std::string_view, 4> names = {"passed", "failed", "unchecked", "skipped"};
  return names.at(static_cast<size_t>(status));
}

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 7> names = {
      "passed", "failed", "declined", "outranked", "converted", "no case", "skipped"};
  return names.at(static_cast<size_t>(kind));
}

}  // namespace keyrail::conform
