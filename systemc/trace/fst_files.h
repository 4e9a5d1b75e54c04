#pragma once

#include <cstdio>
#include <string>

namespace heddle {

// A file in memory, for fstapi to write a waveform to.
class FstMemoryFile {
 public:
  FstMemoryFile();
  ~FstMemoryFile();
  FstMemoryFile(const FstMemoryFile&) = delete;
  FstMemoryFile& operator=(const FstMemoryFile&) = delete;

  // For fstWriterCreate, which fails if the file could not be made.
  std::string name() const { return std::to_string(descriptor_); }
  // Throws std::system_error.
  std::string contents() const;

 private:
  int descriptor_;
};

// What fstapi calls in place of fopen and tmpfile.
std::FILE* open_fst_file(const char* name, const char* mode);
std::FILE* open_fst_scratch();

}  // namespace heddle
