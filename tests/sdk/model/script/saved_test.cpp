#include "script/saved.hpp"

#include "files/mapped_file.hpp"
#include "files/safetensors.hpp"
#include "graph_builder.hpp"
#include "support/scratch_folder.hpp"

#include <cmath>

namespace keyrail::script {
namespace {

constexpr const char* version_1 = KEYRAIL_FIXTURES "/saved/version_1.safetensors";

TensorFile content_at(const std::string& path) {
  return files::read_safetensors(files::map_file(path));
}

void write(const std::string& path, const TensorFile& content) {
  files::AtomicFile file(path);
  files::write_safetensors(file, content.tensors, content.metadata);
  file.commit();
}

Datum call(const Bundle& bundle, const std::string& name, Data arguments,
           const model::Settings& settings = {}) {
  const auto entry = std::ranges::find(bundle.entries, name, &Bundle::Entry::name);
  if (entry == bundle.entries.end()) {
    fail(ErrorKind::not_found, "there is no entry ", name);
  }
  arguments.insert(arguments.begin(), bundle.root);
  return Machine(bundle.program, settings).run(*entry->procedure, std::move(arguments));
}

struct Trip {
  Data through_file(const std::vector<std::string>& fields, Data slots) const {
    save_bundle({std::make_shared<Program>(),
                 Datum::new_object(module_class("M", fields), std::move(slots))},
                path);
    return load_bundle(path).root.record().items;
  }

  ScratchFolder folder;
  std::string path = folder / "saved.safetensors";
};

TEST_CASE_FIXTURE(Trip, "values come back exactly, and what was shared still is") {
  const std::string bytes("\xff\0\n\"", 4);
  const Datum list = Datum::new_list({-0.0, NAN, -INFINITY, 0.1, INT64_MIN, true, Datum()});
  const Datum dict = Datum::new_dict();
  dict.dict().set("z", list);
  dict.dict().set(Datum::new_tuple({1, "é"}), bytes);
  const Data slots = through_file({"list", "dict"}, {list, dict});
  CHECK(to_text(slots[1]) == to_text(dict));
  CHECK(std::signbit(slots[0].list()[0].real()));
  CHECK(slots[1].dict().find("z")->identity() == slots[0].identity());
}

TEST_CASE_FIXTURE(Trip, "weights are ordinary entries, and views that overlap still do") {
  const Tensor flat = Tensor::of<float>({0, 1, 2, 3, 4, 5});
  const Tensor ring = Tensor::of<float>({0, 1, 2, 3});
  const Data slots =
      through_file({"weight", "tied", "bias", "ring", "tail"},
                   {flat.restrided({2, 2}, {1, 2}, 0), flat.restrided({2, 2}, {1, 2}, 0),
                    flat.restrided({2}, {1}, 4), ring, ring.restrided({2}, {1}, 2)});
  const FileTensors entries = content_at(path).tensors;
  CHECK(entries.size() == 3);
  CHECK(entries.at("weight").to_vector<float>() == std::vector<float>{0, 2, 1, 3});
  CHECK(entries.at("bias").to_vector<float>() == std::vector<float>{4, 5});
  CHECK(slots[0].tensor().bytes() == slots[1].tensor().bytes());
  slots[3].tensor().data<float>()[3] = 9;
  CHECK(slots[4].tensor().to_vector<float>() == std::vector<float>{2, 9});
}

TEST_CASE_FIXTURE(Trip, "what cannot be saved is refused, and the old file stays") {
  folder.write("saved.safetensors", "old");
  const auto program = std::make_shared<Program>();
  GraphBuilder f(*program, "f", 0);
  f.add(NodeKind::callback, "plot", {}).callback = std::make_shared<Callback>();
  CHECK(error_of([&] {
          save_bundle({program, {}, {{"forward", &f.procedure}}}, path);
        }) == Contains("f calls 'plot', which runs in Python"));

  const Datum cycle = Datum::new_list({});
  cycle.list().push_back(cycle);
  CHECK(error_of([&] { through_file({"cycle"}, {cycle}); }) == Contains("holds itself"));
  cycle.list().clear();
  CHECK(content_of(path) == "old");
  CHECK(folder.names().size() == 1);
}

// The expected values follow from the source in tests/fixtures/make_saved.py.
void check_version_1(const Bundle& bundle) {
  const Tensor input = Tensor::of<float>({1, -2});
  CHECK(call(bundle, "forward", {input, 2.0}).tensor().to_vector<float>() ==
        std::vector<float>{0, 22});
  CHECK(call(bundle, "forward", {input, 1.0}).tensor().to_vector<float>() ==
        std::vector<float>{0, 12});
  CHECK(to_text(call(bundle, "report", {Datum::new_list({"b", "", "a", "stop", "c"})})) ==
        "({B: 1, A: 3}, LOUD 2 [in, out] 6.)");
  CHECK(error_of([&] {
          call(bundle, "forward", {input, -1.0});
        }) == Contains("builtins.ValueError: the gain -1. is negative"));
}

TEST_CASE_FIXTURE(Trip, "a file of format version 1 runs, and does so again once saved anew") {
  save_bundle(load_bundle(version_1), path);
  check_version_1(load_bundle(version_1));
  check_version_1(load_bundle(path));
}

TEST_CASE_FIXTURE(Trip, "a later version of the format is refused by its number") {
  TensorFile content = content_at(version_1);
  content.metadata["keyrail.format"] = "2";
  write(path, content);
  CHECK(error_of([&] { load_bundle(path); }) == Contains("format version 2"));
}

TEST_CASE_FIXTURE(Trip, "a program with one wrong number is refused, fails or runs") {
  TensorFile content = content_at(version_1);
  std::string& program = content.metadata["keyrail.program"];
  int reports = 0;
  model::Settings settings{};
  settings.progress.user = &reports;
  settings.progress.function = [](void* count, kr_model_stage, uint64_t, uint64_t) {
    return guarded([&] {
      if (++*static_cast<int*>(count) > 1000) {
        fail(ErrorKind::runtime, "it does not end");
      }
    });
  };
  size_t refused = 0;
  size_t digits = 0;
  for (char& c : program) {
    if (c < '0' || c > '9' || ++digits % 3 != 0) {
      continue;
    }
    const char right = std::exchange(c, static_cast<char>('0' + (c - '0' + 1 + digits % 7) % 10));
    write(path, content);
    c = right;
    reports = 0;
    const auto attempt = [&] {
      const Bundle bundle = load_bundle(path);
      call(bundle, "forward", {Tensor::of<float>({1, -2}), 2.0}, settings);
      call(bundle, "report", {Datum::new_list({"b", "", "stop"})}, settings);
    };
    refused += error_of(attempt) == Contains("damaged") ? 1 : 0;
  }
  CHECK(refused > 50);
}

}  // namespace
}  // namespace keyrail::script
