#include "format.hpp"

#include <algorithm>
#include <cctype>

namespace keyrail::files {
namespace {

using namespace std::string_view_literals;

bool is_zip(std::string_view file) {
  return file.starts_with("PK\3\4") || file.starts_with("PK\5\6");
}

// A 64-bit length, whose upper half no real header needs, and then JSON.
bool is_safetensors(std::string_view file) {
  return file.size() > 8 && file.substr(4, 5) == "\0\0\0\0{"sv;
}

// Before it wrote zip files, torch.save began with a pickle of this number.
bool is_legacy_checkpoint(std::string_view file) {
  constexpr auto magic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"sv;
  return file.starts_with('\x80') && file.substr(0, 32).find(magic) != std::string_view::npos;
}

// ONNX has no signature. Its protobuf starts with field 1, a small version, then one of 2 to 8.
bool is_onnx(std::string_view file) {
  constexpr auto next_tags = "\x12\x1a\x22\x28\x32\x3a\x42"sv;
  return file.size() > 2 && file[0] == '\x08' && file[1] > 0 && file[1] < 32 &&
         next_tags.find(file[2]) != std::string_view::npos;
}

bool is_html(std::string_view file) {
  std::string start(file.substr(0, 256));
  for (char& letter : start) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  start.erase(0, start.find_first_not_of(" \t\r\n\xef\xbb\xbf"));
  return start.starts_with("<!doctype html") || start.starts_with("<html");
}

// Completes "this is ...".
std::string_view description_of(Format format) {
  switch (format) {
    case Format::pt2:
      return "a model from torch.export";
    case Format::early_pt2:
      return "a torch.export archive in the layout of PyTorch 2.7 and earlier";
    case Format::torchscript:
      return "a TorchScript archive from torch.jit.save";
    case Format::checkpoint:
      return "a checkpoint from torch.save";
    case Format::npy:
      return "a NumPy array";
    case Format::npz:
      return "a NumPy .npz archive";
    case Format::safetensors:
      return "a safetensors file";
    case Format::onnx:
      return "an ONNX model";
    case Format::gguf:
      return "a GGUF model";
    case Format::lfs_pointer:
      return "a Git LFS pointer";
    case Format::html:
      return "an HTML page";
    case Format::other_zip:
      return "a zip archive that PyTorch did not write";
    case Format::unknown:
      break;
  }
  return "a file of an unknown kind";
}

// For files that are wrong wherever they are given.
std::string_view general_advice(Format format) {
  switch (format) {
    case Format::lfs_pointer:
      return "Fetch the file that it stands for with `git lfs pull`.";
    case Format::html:
      return "The download saved a web page: fetch the file from its direct link.";
    case Format::other_zip:
      return "If the file that you want is inside, unpack it first.";
    default:
      return {};
  }
}

std::string model_advice(Format format) {
  constexpr auto export_call =
      "\n    torch.export.save(torch.export.export(model.eval(), example_inputs), \"model.pt2\")"sv;
  switch (format) {
    case Format::checkpoint:
      return text("It holds weights but no program. Load it in PyTorch, and export the model:",
                  export_call);
    case Format::early_pt2:
      return text("Export the model again with a newer PyTorch:", export_call);
    case Format::npy:
    case Format::npz:
      return "It holds data but no program. Give the model first, and its inputs after it.";
    case Format::safetensors:
      return text(
          "It holds tensors but no program. If they are inputs, give the model first.",
          "\n  If they are weights, load them in PyTorch, and export the model:", export_call);
    default:
      return text("Export the model from PyTorch:", export_call);
  }
}

std::string_view tensor_advice(Format format) {
  switch (format) {
    case Format::npz:
      return "Unzip it to get a .npy file for each array.";
    case Format::checkpoint:
      return "Load it in PyTorch, and save its tensors with safetensors.torch.save_file.";
    default:
      return "Save the data with numpy.save or safetensors.torch.save_file.";
  }
}

[[noreturn]] void refuse(Format format, std::string_view wanted, std::string_view advice) {
  const std::string_view general = general_advice(format);
  fail(ErrorKind::format, "this is ", description_of(format), ", not ", wanted, "\n  ",
       general.empty() ? advice : general);
}

}  // namespace

Format format_of(const Bytes& file) {
  const std::string_view content = file.text();
  if (is_zip(content)) {
    return format_of(ZipArchive(file));
  }
  if (content.starts_with("\x93NUMPY")) {
    return Format::npy;
  }
  if (is_safetensors(content)) {
    return Format::safetensors;
  }
  if (is_legacy_checkpoint(content)) {
    return Format::checkpoint;
  }
  if (content.starts_with("GGUF")) {
    return Format::gguf;
  }
  if (content.starts_with("version https://git-lfs")) {
    return Format::lfs_pointer;
  }
  if (is_html(content)) {
    return Format::html;
  }
  return is_onnx(content) ? Format::onnx : Format::unknown;
}

Format format_of(const ZipArchive& archive) {
  if (archive.contains("archive_format")) {
    return Format::pt2;
  }
  if (archive.contains("serialized_exported_program.json")) {
    return Format::early_pt2;
  }
  if (archive.contains("data.pkl")) {
    return archive.contains("constants.pkl") ? Format::torchscript : Format::checkpoint;
  }
  const std::vector<std::string> names = archive.names();
  const auto is_array = [](const std::string& name) { return name.ends_with(".npy"); };
  const bool only_arrays = !names.empty() && std::all_of(names.begin(), names.end(), is_array);
  return only_arrays ? Format::npz : Format::other_zip;
}

void refuse_as_model(Format format) {
  refuse(format, format == Format::early_pt2 ? "the current one" : "a .pt2 or TorchScript model",
         model_advice(format));
}

void refuse_as_tensors(Format format) {
  refuse(format, "a .npy or .safetensors file", tensor_advice(format));
}

ZipArchive open_model(const Bytes& file) {
  if (!is_zip(file.text())) {
    refuse_as_model(format_of(file));
  }
  ZipArchive archive(file);
  if (const Format format = format_of(archive);
      format != Format::pt2 && format != Format::torchscript) {
    refuse_as_model(format);
  }
  return archive;
}

}  // namespace keyrail::files
