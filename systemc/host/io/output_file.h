#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <sys/types.h>

#include "isa/support/error.h"

namespace heddle {

// A file cannot be written, which says nothing about the run's inputs.
class OutputError : public InputError {
 public:
  using InputError::InputError;
};

// A file that is never seen half-written. Its bytes go to a temporary file beside it, which publish() or
// commit() renames. Devices and pipes are written directly.
//
// A failure, a full disk too, throws OutputError. Later writes are then dropped, since they may come from
// code that is unwinding, and publish() and commit() throw it again. In a forked child nothing is written at
// all.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::string& path() const { return path_; }
  bool is_stream() const { return target_.empty(); }

  // Not buffered.
  void write(std::string_view bytes);
  // Replaces the first bytes. A device or a pipe keeps those that it has.
  void rewrite_start(std::string_view bytes);
  // Puts the unfinished file in its place, with an `ending` that makes it valid. Later writes go in before
  // that ending, so the file is valid between any two calls. A device or a pipe gets no such ending.
  void publish(std::string_view ending = {});
  void commit(std::string_view ending = {});
  // As a write that fails with this errno, for a writer that could not make its bytes.
  void refuse(int error);

 private:
  bool writes() const;
  bool put(std::string_view bytes, std::uint64_t offset) const;
  void set_ending(std::string_view ending);
  void name_temporary(const std::function<bool(const char*)>& create);
  void move_into_place();
  [[noreturn]] void fail();

  std::string path_;
  std::string target_;  // path_ with its links followed; empty for a stream
  std::string temporary_;
  int descriptor_ = -1, error_ = 0;
  pid_t owner_;
  std::uint64_t size_ = 0;  // without the ending
  std::string ending_;
  bool in_place_ = false;
};

void write_output(const std::string& path, std::string_view content);

// Whether the path is a device, a pipe or a file that the shell holds open, which a rename must not replace.
bool is_stream(const std::string& path);

// Throws now what writing `path` later would throw. It leaves `path` alone, and removes the temporary files
// that killed runs left beside it.
void check_writable(const std::string& path);

// Creates the folder and its parents, checks that files can be made in it, and clears it in the same way.
void make_output_folder(const std::string& path);

}  // namespace heddle
