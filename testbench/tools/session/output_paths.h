#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heddle {

// Whether the files that are at the paths must be opened to see what they are.
enum class Contents : std::uint8_t { kExamine, kKnown };

// Throws InputError for a path that cannot be written, is named twice, or holds what must not be lost: a file
// that this process has read or has as a standard stream, source code, a program, or the waveform of an
// earlier failure.
void check_outputs(const std::vector<std::string>& paths, Contents contents = Contents::kExamine);

// An output such as /dev/stdout opens its file anew and appends. If the shell has sent a standard stream to
// that file, the stream is made to append too, or what is printed would overwrite the output.
void share_standard_streams(const std::vector<std::string>& paths);

// Where CUDA process `number` of a command writes what was asked for as `path`: the first to "s.json", the
// second to "s.process2.json". A device, such as standard output, is shared.
std::string path_for_process(const std::string& path, std::uint32_t number);

// The files that exist under the names that later processes would give `path`.
std::vector<std::string> files_of_later_processes(const std::string& path);

}  // namespace heddle
