// The promise of KR_KERNEL_REAL_TIME. The plugin's allocator takes a lock, and so is counted too.
#include <keyrail/bind.h>
#include <keyrail/scope.hpp>

#include "../samples.hpp"
#include "support/stalls.hpp"

namespace {

using std::nullopt;
using Tensors = std::vector<Tensor>;

struct Observed {
  bool promises;
  uint64_t stalls;
};

Observed observe(const std::string& name, kr::List<kr_value> args) {
  const auto& bind = *static_cast<const kr_bind_api*>(kr::api().extension(KR_BIND_EXTENSION));
  const kr::Scope scope({.threads = 1});
  const kr::Operator op(name.find("::") != std::string::npos ? name : "aten::" + name);
  REQUIRE(args.size() == op.arguments().size());
  kr::Results results = op.call_boxed(args);
  kr_binding* binding = nullptr;
  REQUIRE(bind.bind(op.raw(), args.data(), results.data(), &binding) == KR_OK);
  kr_status status = KR_FAILED;
  const Stalls stalls = stalls_in([&] { status = bind.run(binding); });
  const Observed observed{(binding->flags & KR_KERNEL_REAL_TIME) != 0,
                          stalls.allocations + stalls.locks};
  bind.release(binding);
  CHECK(status == KR_OK);
  return observed;
}

// Checks that the kernel keeps the promise if it makes it, and says whether it does.
bool promises(const std::string& name, const auto&... args) {
  INFO(name);
  const Observed observed = observe(name, {kr::box(args)...});
  CHECK((observed.promises ? observed.stalls : 0) == 0);
  return observed.promises;
}

Tensor plain(const Ints& sizes, DType dtype = DType::float32, uint32_t flags = 0) {
  const Tensor like = Tensor::empty(sizes, dtype);
  const kr::Storage storage = kr::Storage::allocate({}, like.nbytes(), flags);
  std::memset(storage.handle(), 0, like.nbytes());
  return Tensor::over(storage, dtype, sizes, like.strides(), 0);
}

Tensor weight(const Ints& sizes) { return plain(sizes, DType::float32, KR_STORAGE_CONSTANT); }
Tensor turned(const Tensor& x) { return aten("transpose.int", x, -1, -2); }

}  // namespace

TEST_CASE("a kernel that copies its input is seen to, and promises nothing") {
  const Observed observed =
      observe("_softmax", {kr::box(plain({5, 7})), kr::box(0), kr::box(false)});
  CHECK_FALSE(observed.promises);
  CHECK(observed.stalls > 0);
}

TEST_CASE("pointwise work, copies, reductions and lookups keep the promise in any layout") {
  Samples samples(1);
  for (const DType dtype : {DType::float32, DType::bfloat16, DType::float64, DType::int64}) {
    for (int round = 0; round < 12; ++round) {
      Ints sizes = round == 0 ? Ints{300, 260} : samples.sizes();
      sizes = sizes.empty() || kr::product(sizes) == 0 ? Ints{1} : sizes;
      INFO(kr::name_of(dtype), sizes);
      const Tensor x = samples.whole(sizes, dtype, 1, 5);
      const Tensor y = samples.whole(samples.broadcastable_to(sizes), dtype, 1, 5);
      const Tensor index = samples.whole(sizes, DType::int64, 0, sizes[0] - 1);
      CHECK(promises("add.Tensor", x, y, 2));
      CHECK(promises("mul.Tensor", x, 3));
      CHECK(promises("div.Tensor_mode", x, y, "floor"));
      CHECK(promises("gt.Tensor", x, y));
      CHECK(promises("where.self", aten("gt.Tensor", x, y), x, y));
      CHECK(promises("copy_", plain(sizes), x, false));
      CHECK(promises("fill_.Scalar", x, 1));
      CHECK(promises("cat", Tensors{x, x}, -1));
      CHECK(promises("arange.start_step", 0, 2000, 1, dtype, nullopt, nullopt, nullopt));
      CHECK(promises("sum.dim_IntList", x, nullopt, false, nullopt));
      CHECK(promises("amax", x, Ints{0}, false));
      CHECK(promises("gather", x, 0, index, false));
      CHECK(promises("scatter_add", x, 0, index, x));
      CHECK(promises("index_select", x, -1, plain({3}, DType::int64)));
      promises("argmax", x, -1, false);
      promises("cumsum", x, 0, nullopt);
      if (kr::is_floating(dtype)) {
        CHECK(promises("tanh", x));
        CHECK(promises("mean.dim", x, Ints{-1}, true, nullopt));
      }
    }
  }
  const Tensor square = plain({260, 260});
  CHECK(promises("add.Tensor", square, turned(square), 1));
}

TEST_CASE("softmax and the norms promise for plain lines, and keep what they promise") {
  for (const DType dtype : {DType::float32, DType::float16}) {
    for (const bool is_turned : {false, true}) {
      const Tensor x = is_turned ? turned(plain({9, 9}, dtype)) : plain({9, 9}, dtype);
      const Tensor row = plain({9}, dtype);
      const bool is_plain = dtype == DType::float32 && !is_turned;
      CHECK(promises("_softmax", x, -1, false) == is_plain);
      CHECK(promises("_log_softmax", x, 1, false) == is_plain);
      CHECK(promises("argmax", x, 1, false) == is_plain);
      CHECK(promises("native_layer_norm", x, Ints{9}, row, row, 1e-5) == is_plain);
      CHECK(promises("rms_norm", x, Ints{9}, row, 1e-5) == is_plain);
      CHECK(promises("batch_norm", x, row, row, row, row, false, 0.1, 1e-5, false) ==
            (dtype == DType::float32));
    }
  }
}

TEST_CASE("float32 products, attention and recurrent cells keep the promise") {
  for (const int64_t rows : {1, 5, 20}) {
    const Tensor x = plain({rows, 33});
    const Tensor out = plain({rows, 70});
    for (const Tensor& w : {weight({70, 33}), plain({70, 33}), turned(plain({33, 70}))}) {
      CHECK(promises("linear", x, w, weight({70})));
      CHECK(promises("mm", x, turned(w)));
      CHECK(promises("addmm", out, x, turned(w), 1, 2));
      CHECK(promises("fused::linear", x, w, weight({70}), out, "gelu"));
      CHECK_FALSE(promises("addmm", out, x, turned(w), 3, 2));
    }
    CHECK(promises("bmm", plain({2, rows, 9}), turned(plain({2, 7, 9}))));

    const Tensor keys = plain({1, 2, 300, 64});
    for (const Tensor& mask : {Tensor(), plain({rows, 300}), plain({1, 300}, DType::boolean)}) {
      CHECK(promises("scaled_dot_product_attention", plain({1, 4, rows, 64}), keys, keys, mask, 0.0,
                     !mask, nullopt, true));
    }

    const Tensor state = plain({rows, 8});
    const Tensor states = plain({1, rows, 8});
    CHECK(promises("lstm_cell", x, Tensors{state, state}, weight({32, 33}), weight({32, 8}),
                   weight({32}), weight({32})));
    CHECK(promises("gru_cell", x, state, plain({24, 33}), plain({24, 8}), nullopt, nullopt));
    CHECK(promises("lstm.input", plain({rows, 500, 3}), Tensors{states, states},
                   Tensors{weight({32, 3}), weight({32, 8})}, false, 1, 0.0, false, false, true));
  }
  CHECK_FALSE(promises("mm", plain({3, 3}, DType::float16), plain({3, 3}, DType::float16)));
  CHECK_FALSE(promises("gru_cell", plain({900, 2}), plain({900, 8}), weight({24, 2}),
                       weight({24, 8}), nullopt, nullopt));
}

TEST_CASE("small convolutions and channels-last pooling keep the promise") {
  const auto convolves = [](const Tensor& x, const Tensor& w, const Tensor& residual,
                            int64_t groups) {
    const Tensor row = weight({w.size(0)});
    return promises("fused::convolution", x, w, row, row, residual, Ints{1}, Ints{1}, Ints{1},
                    groups, "silu");
  };
  const auto image = [](int64_t channels, int64_t side) {
    return aten("permute", plain({1, side, side, channels}), Ints{0, 3, 1, 2});
  };
  CHECK(convolves(plain({1, 129, 4}), weight({20, 129, 3}), plain({1, 20, 4}), 1));
  CHECK(convolves(plain({1, 3, 40, 40}), weight({20, 3, 3, 3}), Tensor(), 1));
  CHECK(convolves(image(20, 9), weight({20, 20, 3, 3}), image(20, 9), 1));
  CHECK(convolves(image(20, 9), weight({20, 1, 3, 3}), plain({1, 20, 9, 9}), 20));
  CHECK_FALSE(convolves(image(20, 9), plain({20, 20, 3, 3}), Tensor(), 1));
  CHECK_FALSE(convolves(image(64, 16), weight({64, 64, 3, 3}), Tensor(), 1));

  const Ints two = {2, 2};
  CHECK(promises("max_pool2d", image(20, 9), two, two, Ints{1, 1}, Ints{1, 1}, false));
  CHECK(promises("avg_pool2d", image(20, 9), two, two, Ints{1, 1}, true, true, nullopt));
}
