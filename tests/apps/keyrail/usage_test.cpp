#include "command.hpp"

TEST_CASE("help names every subcommand, and each has its own") {
  const doctest::String help = output_of({"--help"}).c_str();
  for (const std::string name : {"run", "bench", "graph", "plugins", "devices", "ops", "inspect",
                                 "explain", "validate", "doctor", "replay"}) {
    CHECK(help == Contains(("\n  " + name + " ").c_str()));
    CHECK(output_of({name, "--help"}).find("Usage: keyrail " + name) != std::string::npos);
  }
}

TEST_CASE("the version is the core's") {
  CHECK(output_of({"--version"}) == kr::text("keyrail ", kr::api().version, "\n"));
}

TEST_CASE("wrong usage exits with 2 and says what is wrong") {
  const auto error_for = [](const Words& words) { return failure_of(words, 2); };
  CHECK(error_for({}) == Contains("subcommands: run, bench, graph, plugins, devices, ops"));
  CHECK(error_for({"walk\x1b"}) == Contains("there is no subcommand \"walk\\x1b\""));
  CHECK(error_for({"run"}) == Contains("MODEL is required\n  Run `keyrail run --help`"));
  CHECK(error_for({"run", pt2("mlp"), "--fast"}) == Contains("--fast"));
  CHECK(error_for({"run", pt2("mlp"), "--mode"}) == Contains("--mode"));
  CHECK(error_for({"run", pt2("mlp"), "--device", ""}) == Contains("--device"));
  CHECK(error_for({"run", pt2("mlp"), "--fallback", "never"}) == Contains("warn, allow or error"));
  CHECK(error_for({"run", pt2("mlp"), "-o", "out.txt"}) == Contains(".safetensors or .npy"));
  CHECK(error_for({"plugins", "devices"}) == Contains("devices"));
  for (const char* count : {"0", "-1", "1.5", "two", "4294967297"}) {
    CHECK(error_for({"run", pt2("mlp"), "--threads", count}) == Contains("a whole number"));
  }
}
