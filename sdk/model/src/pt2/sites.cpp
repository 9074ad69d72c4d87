#include "sites.hpp"

#include <charconv>

namespace keyrail::model {
namespace {

constexpr size_t npos = std::string_view::npos;
// One node of an export can become many, and each gets a copy of its site.
constexpr size_t max_path_length = 512;

// The stack reads "key,path,class;key,path,class".
std::string innermost_module(std::string_view stack) {
  const std::string_view entry = stack.substr(stack.rfind(';') + 1);
  const size_t first = entry.find(',');
  const size_t last = entry.rfind(',');
  if (first == last || entry.starts_with("_empty_nn_module_stack")) {
    return {};
  }
  return std::string(entry.substr(first + 1, last - first - 1).substr(0, max_path_length));
}

// Code that it generates has names such as "<eval_with_key>.3".
bool is_in_pytorch(std::string_view file) {
  return file.starts_with("<eval_with_key>") || file.starts_with("torch/") ||
         file.find("/torch/") != npos || file.find("\\torch\\") != npos;
}

// Each frame starts with a line such as `File "model.py", line 12, in forward`.
void read_source_line(std::string_view trace, Site& site) {
  constexpr std::string_view opening = "File \"";
  constexpr std::string_view closing = "\", line ";
  bool found_own_code = false;
  for (size_t start = trace.find(opening); start != npos; start = trace.find(opening)) {
    trace.remove_prefix(start + opening.size());
    const size_t end = trace.find(closing);
    if (end == npos) {
      return;
    }
    const std::string_view file = trace.substr(0, end);
    trace.remove_prefix(end + closing.size());
    if (!found_own_code || !is_in_pytorch(file)) {
      found_own_code = !is_in_pytorch(file);
      site.file = file.substr(0, max_path_length);
      std::from_chars(trace.data(), trace.data() + trace.size(), site.line);
    }
  }
}

}  // namespace

Site read_site(JsonView node, const Site& enclosing) {
  Site site;
  if (const std::optional<JsonView> metadata = node.find("metadata")) {
    if (const std::optional<JsonView> stack = metadata->find("nn_module_stack")) {
      site.module_path = innermost_module(stack->string());
    }
    if (const std::optional<JsonView> trace = metadata->find("stack_trace")) {
      read_source_line(trace->string(), site);
    }
  }
  if (site.module_path.empty()) {
    site.module_path = enclosing.module_path;
  }
  if (site.file.empty() || (is_in_pytorch(site.file) && !enclosing.file.empty())) {
    site.file = enclosing.file;
    site.line = enclosing.line;
  }
  return site;
}

}  // namespace keyrail::model
