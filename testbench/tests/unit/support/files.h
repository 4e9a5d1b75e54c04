#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace heddle::test {

std::filesystem::path source_path(const std::filesystem::path& relative);
std::filesystem::path build_path(const std::filesystem::path& relative);
std::string read_file(const std::filesystem::path& path);

// A fresh folder, removed with all that is in it when the test ends.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace heddle::test
