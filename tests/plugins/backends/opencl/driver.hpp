// Stands between the plugin and the OpenCL driver, to watch it and to play a lesser one.
#pragma once

#include <string>

#include "support/checks.hpp"

struct Driver {
  int programs_compiled = 0;
  /// The buffers that exist may not exceed this. As on many GPUs, that shows only at their use.
  uint64_t capacity = UINT64_MAX;
  uint64_t bytes_in_buffers = 0;
  bool refuses_launches = false;

  // These are true if the variable of that name, in capitals after DRIVER_, is set.
  bool lacks_float64;
  bool lacks_compiler;
  bool is_newer;
  bool refuses_binaries;
  bool breaks_sources;
};

Driver& driver();

/// If the machine has no OpenCL platform, the program exits with 77, which CTest reports as a skip.
kr::Device device();

/// Runs a test case that is otherwise skipped in a new process, and gives all that it printed.
/// `settings` are "NAME=value". It must pass.
doctest::String output_of_case(const std::string& name, const std::vector<std::string>& settings);

/// Holds back all later work on a stream of the device, until it is opened or dies.
class Gate {
 public:
  explicit Gate(kr_stream stream = nullptr);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open(); }

  void open();

 private:
  kr_event event_;
};
