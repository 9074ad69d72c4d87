// keyrail-fuzz                        lists the targets
// keyrail-fuzz TARGET --seed FOLDER   writes its seeds and its dictionary there
// keyrail-fuzz TARGET ARGUMENT...     runs libFuzzer with these flags, folders or files
#include "bounds.hpp"
#include "inputs.hpp"
#include "mutator.hpp"

#include <keyrail/error.hpp>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>

using namespace keyrail::fuzz;

namespace {

const Target* target = nullptr;
Strings words;

void write_seeds(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder / "seeds");
  size_t count = 0;
  for (const std::string& seed : target->seeds()) {
    std::ofstream(folder / "seeds" / std::to_string(count++), std::ios::binary) << seed;
  }
  std::ofstream dictionary(folder / "dictionary");
  for (const std::string& word : words) {
    dictionary << '"' << std::hex << std::setfill('0');
    for (const unsigned char byte : word) {
      dictionary << "\\x" << std::setw(2) << int{byte};
    }
    dictionary << "\"\n";
  }
}

// Ends the process unless the arguments are for libFuzzer.
void read_command(const Strings& arguments) {
  if (arguments.empty()) {
    for (const Target* listed : all_targets()) {
      std::cout << listed->name << '\n';
    }
    std::exit(0);
  }
  const auto found = std::ranges::find(all_targets(), arguments[0], &Target::name);
  if (found == all_targets().end()) {
    std::cerr << "error: there is no such target. Give no argument for a list.\n";
    std::exit(2);
  }
  target = *found;
  words = split(target->words, ' ');
  if (arguments.size() == 3 && arguments[1] == "--seed") {
    write_seeds(arguments[2]);
    std::exit(0);
  }
}

size_t mutated(std::string_view input, std::string_view donor, unsigned seed, std::span<char> out) {
  std::string changed(input);
  Mutator(words, seed).mutate(target->shape, changed, donor);
  return changed.copy(out.data(), out.size());
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  read_command({*argv + 1, *argv + *argc});
  std::swap((*argv)[0], (*argv)[1]);
  --*argc;
  ++*argv;
  // At a limit on processor time, ask libFuzzer to finish its input and report.
  std::signal(SIGXCPU, [](int /*signal*/) { std::raise(SIGUSR1); });
  keyrail::api().set_warning_handler([](void* /*user*/, const char* /*message*/) {}, nullptr);
  return 0;
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const Bounds bounds;
  outcome_of(*target, {data, size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  return mutated({data, size}, {data, size}, seed, {data, max_size});
}

size_t LLVMFuzzerCustomCrossOver(const char* data, size_t size, const char* donor,
                                 size_t donor_size, char* out, size_t max_size, unsigned seed) {
  return mutated({data, size}, {donor, donor_size}, seed, {out, max_size});
}

[[gnu::visibility("default")]] const char* __asan_default_options() {
  // With libFuzzer, Clang links the C++ library ahead of the sanitizer. The stack that shows
  // use after return fills up in a long run, and then each call searches all of it.
  return "verify_asan_link_order=0:allocator_may_return_null=1:quarantine_size_mb=32:"
         "malloc_context_size=8:detect_stack_use_after_return=0";
}
}
// NOLINTEND(readability-identifier-naming)
