// The mode "acme". It counts the kernels that run while it is entered.
#include <keyrail/mode_options.hpp>
#include <keyrail/plugin.hpp>

#include <cstdio>

namespace kr = keyrail;

namespace {

class Counter : public kr::Mode {
 public:
  // `options` are those of the manifest, with its defaults filled in.
  explicit Counter(const kr::ModeOptions& options)
      : limit_(kr::amount_option(options, "limit").value_or(0)) {}

  // Level::function sees calls as they were written.
  kr::Level level() const override { return kr::Level::dispatch; }

  // Sees each call, one thread at a time. It may pass the call on, return results itself, or fail.
  // `call.op()` and `call.args()` say what was called.
  kr::Results handle(kr::Call& call) override {
    if (limit_ != 0 && calls_ >= limit_) {
      kr::fail(kr::ErrorKind::runtime, "the limit on calls was reached");
    }
    ++calls_;
    return call.proceed();
  }

  void leave() override { std::fputs(kr::text("acme: ", calls_, " calls\n").c_str(), stderr); }

 private:
  double limit_;
  int64_t calls_ = 0;
};

}  // namespace

KEYRAIL_PLUGIN(plugin) { plugin.add_mode<Counter>("acme"); }
