// bench, graph and the listings.
#include "listings.hpp"

namespace {

// Of a plugin that provides the device `name` from the file `name`.so.
std::string manifest_of(const std::string& name, const std::string& newline = "\n") {
  return kr::text("{", newline, R"("manifest_version": 1, "name": ")", name,
                  R"(", "version": "1.0.0", "abi": "1.0",)", newline, R"("library": ")", name,
                  R"(.so", "provides": {"devices": [")", name, "\"]}", newline, "}", newline);
}

}  // namespace

TEST_CASE("bench makes a first call and the timed ones, and saves the first one's outputs") {
  const ScratchFolder folder;
  const json figures = json::parse(output_of(
      {"bench", pt2("mlp"), saved("mlp.1.in"), "--json", "--runs", "7", "-o",
       folder / "out.safetensors", "--mode", "logging:level=function,file=" + folder / "log"}));

  for (const char* name : {"load_ms", "first_ms", "median_ms"}) {
    CHECK(figures.at(name).get<double>() > 0);
  }
  CHECK(figures.at("min_ms").get<double>() <= figures.at("median_ms").get<double>());
  CHECK(figures.at("runs").get<int>() == 7);
  constexpr size_t operators_in_mlp = 5;
  CHECK(lines_of(content_of(folder / "log")).size() == (1 + 7) * operators_in_mlp);
  check_same_tensors(folder / "out.safetensors", saved("mlp.1.out"));
}

TEST_CASE("long work shows a bar on a terminal, erased before the result, and none elsewhere") {
  const std::string screen = on_terminal({"bench", pt2("mlp")});
  CHECK(screen.starts_with("\rtiming ["));
  CHECK(screen.find("\r\x1b[Kload ") != std::string::npos);

  CHECK(output_of({"bench", pt2("mlp")}).starts_with("load "));
}

TEST_CASE("graph shows a model, even one that cannot run") {
  const std::string model = fixture("refused/unknown_operators.pt2");
  CHECK(output_of({"graph", model}).find("acme::blend") != std::string::npos);
  CHECK(json::parse(output_of({"graph", model, "--json"})).dump().find("acme::blend") !=
        std::string::npos);
}

TEST_CASE("graph shows a model before and after it is optimised, or says why it is not") {
  const std::string both = output_of({"graph", pt2("mlp")});
  const std::string before = output_of({"graph", pt2("mlp"), "--no-optimize"});
  CHECK(both.starts_with(before));
  CHECK(before.c_str() == Contains("aten::relu"));
  CHECK(both.substr(before.size()).find("aten::relu") == std::string::npos);
  CHECK(json::parse(output_of({"graph", pt2("mlp"), "--json"})).at("optimized").dump().c_str() ==
        Contains("fused::linear"));

  CHECK(output_of({"graph", pt2("cond")}).c_str() == Contains("depends on the elements"));
  const std::string script = fixture("pt/convnet.scripted.pt");
  CHECK(json::parse(output_of({"graph", script, "--json"})).contains("not_optimized"));
  CHECK(output_of({"graph", script, fixture("pt/convnet.in.safetensors")}).c_str() ==
        Contains("fused::convolution"));
}

TEST_CASE("a broken manifest is listed with its line and cause, and hides no other plugin") {
  const ScratchFolder folder;
  const std::string path = folder.write("broken.keyrail.json", "{\n\"name\": \"broken\",\n,}");

  const json listing = json::parse(output_of({"plugins", "--json"}, with_plugins_in(folder)));
  const json broken = entry_named(listing, "broken");
  CHECK(broken.at("status").get<std::string>() == "invalid");
  CHECK(broken.at("manifest").get<std::string>() == path);
  CHECK(broken.at("reason").get<std::string>().find("line 3") != std::string::npos);
  for (const char* name : {"aten", "cpu", "logging"}) {
    CHECK(entry_named(listing, name).at("status").get<std::string>() == "ok");
  }
  CHECK(output_of({"plugins"}, with_plugins_in(folder)).find("line 3") != std::string::npos);
  CHECK(output_of({"run", pt2("mlp")}, with_plugins_in(folder)).starts_with("tensor("));
}

TEST_CASE("plugins --no-probe loads no library, and devices shows why one does not load") {
  const ScratchFolder folder;
  folder.write("npu.keyrail.json", "\xef\xbb\xbf" + manifest_of("npu", "\r\n"));
  folder.write("npu.so", std::string(1000, 'x'));

  const json plugins =
      json::parse(output_of({"plugins", "--no-probe", "--json"}, with_plugins_in(folder)));
  CHECK(entry_named(plugins, "npu").at("status").get<std::string>() == "ok");

  const json devices = json::parse(output_of({"devices", "--json"}, with_plugins_in(folder)));
  CHECK(entry_named(devices, "cpu").at("status").get<std::string>() == "ok");
  CHECK(entry_named(devices, "npu").at("status").get<std::string>() == "unavailable");
  CHECK(entry_named(devices, "npu").at("reason").get<std::string>().find("ELF") !=
        std::string::npos);
  CHECK(output_of({"devices"}, with_plugins_in(folder)).find("ELF") != std::string::npos);
}

TEST_CASE("a file name that is not text stays data in both listings") {
  const ScratchFolder folder;
  folder.write("\x1b[2J\xff.keyrail.json", "");
  CHECK(json::accept(output_of({"plugins", "--json"}, with_plugins_in(folder))));
  const std::string table = output_of({"plugins"}, with_plugins_in(folder));
  CHECK(table.find("\\x1b[2J\\xff") != std::string::npos);
  CHECK(table.find('\x1b') == std::string::npos);
}

TEST_CASE("ops gives each operator's schema and route") {
  const json ops = json::parse(output_of({"ops", "--device", "cpu", "--json"}));
  json neg = entry_named(ops, "aten::neg");
  neg.erase("routes");
  CHECK(neg == json::parse(R"json({
    "name": "aten::neg", "schema": "aten::neg(Tensor self) -> Tensor",
    "primitive": true, "route": "native", "plugin": "cpu"})json"));
  CHECK(entry_named(ops, "aten::sum").at("route").get<std::string>() == "decomposed");

  const Words table = lines_of(output_of({"ops", "aten::bmm.o"}));
  REQUIRE(table.size() == 2);
  CHECK(table[1].find("aten::bmm.out(") != std::string::npos);
  CHECK(failure_of({"ops", "--device", "tpu"}) == Contains("cpu"));
}
