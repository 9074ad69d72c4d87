#include "exported_model.hpp"

#include "files/torch_save.hpp"
#include "loaded_method.hpp"
#include "pt2/reader.hpp"

namespace keyrail::model {
namespace {

class ExportedModel : public kr_model {
 public:
  ExportedModel(Function forward, const Settings& settings, ExtraFiles extra_files)
      : kr_model(settings, std::make_shared<ExtraFiles>(std::move(extra_files))),
        forward_(std::move(forward), *this) {}

  explicit ExportedModel(const ExportedModel* original)
      : kr_model(original->settings(), original->extra_files()),
        forward_(original->forward_, *this) {}

  std::vector<std::string> method_names() const override { return {forward_.name}; }

  const CallableMethod* find_method(std::string_view name) override {
    return name == forward_.name ? &forward_ : nullptr;
  }

  std::unique_ptr<kr_model> clone() const override { return std::make_unique<ExportedModel>(this); }

  ValueTree attribute(std::string_view path) const override { refuse_attribute(path); }
  void set_attribute(std::string_view path, const kr_tree& /*value*/) override {
    refuse_attribute(path);
  }

  void save(const std::string& /*path*/) const override {
    fail(ErrorKind::unsupported, "only scripts can be saved, and this model is from torch.export");
  }

 private:
  [[noreturn]] static void refuse_attribute(std::string_view path) {
    fail(ErrorKind::not_found, "the model has no attribute '", printable(path),
         "': only scripts have attributes, and this is from torch.export");
  }

  LoadedMethod forward_;
};

}  // namespace

std::unique_ptr<kr_model> load_exported(files::ZipArchive archive, const Settings& settings) {
  ExtraFiles extra_files = files::read_extra_files(archive);
  return std::make_unique<ExportedModel>(read_pt2(std::move(archive)), settings,
                                         std::move(extra_files));
}

}  // namespace keyrail::model
