// What people write on one line: schemas, modes with their options, and the command's literals.
#include "dispatch/mode_spec.hpp"
#include "failure.hpp"
#include "inputs.hpp"
#include "literal.hpp"
#include "registry/schema.hpp"

#include <keyrail/inspect.hpp>

#include <set>

namespace keyrail::fuzz {
namespace {

// This program has its own copy of the core's parsers, and so of their last error.
template <class Body>
auto in_core(const Body& body) {
  try {
    return body();
  } catch (const core::Failure&) {
    fail(ErrorKind::value, core::last_error()->message);
  }
}

void run_schema(std::string_view input) {
  const core::Schema schema = in_core([&] { return core::parse_schema(input); });
  if (!core::agree(schema, schema)) {
    report_finding("a schema does not agree with itself");
  }
  for (const core::Parameter& argument : schema.arguments) {
    argument.is_default(argument.default_value());
    describe(argument.default_value());
  }
}

Strings schema_seeds() {
  std::set<std::string> schemas;
  for (const KernelInfo& kernel : kernels_of(Device())) {
    schemas.emplace(kernel.op.schema());
  }
  return {schemas.begin(), schemas.end()};
}

void run_option(std::string_view input) {
  if (const std::optional<Value> literal = cli::parse_nested_literal(input)) {
    describe(literal->raw());
    cli::leaves_of(*literal);
    return;
  }
  in_core([&] {
    for (const std::string& mode : core::split_mode_list(input)) {
      core::ModeSpec spec = core::parse_mode_spec(mode);
      core::complete_options(spec,
                             {{"level", {"function", "dispatch"}, "dispatch"}, {"file", {}, {}}});
    }
  });
}

Strings option_seeds() {
  return {"logging:level=function,file=calls.log,profiler", "compare", "-1_000", "0x1f",
          R"([(1, 2.5e3), {'a\n': None, "b": [True, False]}])"};
}

}  // namespace

const Target schema_target = {
    "schema", Shape::words, run_schema, schema_seeds,
    "Tensor int SymInt bool SymBool float SymFloat Scalar ScalarType Device DeviceIndex Layout "
    "MemoryFormat str Dimname Generator Any contiguous_format Mean long None True nan inf default "
    "(a!) (a->*) [] [2] ? ?[] =[] =[1,2] ='a' -> * ::"};

const Target option_target = {"option", Shape::words, run_option, option_seeds,
                              "None True False 0x 0o 0b inf nan 1e999 level= file= dispatch"};

}  // namespace keyrail::fuzz
