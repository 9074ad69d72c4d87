// Prints a line for each operator of our plugins: its schema, and what its kernels may rely on.
#include <keyrail/inspect.h>

#include <iostream>
#include <string>
#include <utility>
#include <vector>

namespace {

const kr_api& api = *kr_get_api();

bool has_shape_rule(const kr_operator* op) {
  const auto& inspect = *static_cast<const kr_inspect_api*>(api.extension(KR_INSPECT_EXTENSION));
  const auto note = [](void* found, const kr_step* step) {
    *static_cast<bool*>(found) |= step->kind == KR_STEP_SHAPE_RULE;
  };
  kr_device host{};
  bool found = false;
  api.find_device(nullptr, &host);
  inspect.list_steps(op, host, note, &found);
  return found;
}

void print(void* /*user*/, const kr_operator* op) {
  std::cout << op->schema << " |" << (has_shape_rule(op) ? " shape_rule" : "");
  for (const auto& [flag, word] :
       {std::pair(KR_OP_PRIMITIVE, " primitive"), std::pair(KR_OP_POINTWISE, " pointwise"),
        std::pair(KR_OP_TAKES_NUMBERS, " takes_numbers"),
        std::pair(KR_OP_DATA_DEPENDENT, " data_dependent")}) {
    std::cout << ((op->flags & flag) != 0 ? word : "");
  }
  std::cout << '\n';
}

}  // namespace

int main() {
  std::vector<std::string> spaces;
  const auto keep = [](void* list, const char* name) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
  };
  bool is_ok = api.ignore_environment() == KR_OK &&
               api.list_provided(KR_PROVIDES_OPERATORS, keep, &spaces) == KR_OK;
  for (const std::string& name : spaces) {
    is_ok = is_ok && api.list_operators(name.c_str(), print, nullptr) == KR_OK;
  }
  std::cerr << api.last_error()->message;
  return is_ok ? 0 : 1;
}
