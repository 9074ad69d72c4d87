#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // The plugins and settings of whoever runs the tests must not reach them.
  for (const char* name : {"KEYRAIL_PLUGIN_PATH", "KEYRAIL_MODES", "KEYRAIL_DISABLE"}) {
    unsetenv(name);
  }
  setenv("XDG_DATA_HOME", "/nonexistent", 1);
  return doctest::Context(argc, argv).run();
}
