#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace heddle {

inline constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20;

// The bytes of a file or pipe. Throws InputError if it cannot be read or holds more than `max_bytes`.
std::string read_input(const std::string& path, std::uint64_t max_bytes);

// Records that a tool read this file for us. read_input records its own.
void note_input(const std::string& path);
// Whether this process has read the file, under any name.
bool is_input(const std::string& path);

// `path` as seen from the folder that holds `file`. An absolute path stays as it is.
std::string path_beside(const std::string& file, const std::string& path);

std::string absolute_path(const std::string& path);
bool path_exists(const std::string& path);
// Whether both lead to one place, which need not exist yet.
bool same_file(const std::string& a, const std::string& b);
bool is_file(const std::string& path);
bool is_folder(const std::string& path);

// Runs a tool that returns the files that it read, and runs it again if one was edited meanwhile. So what it
// made is from the files as they now are.
void repeat_if_edited(const std::function<std::vector<std::string>()>& tool);

// "dir/Saxpy.PTX" has the stem "Saxpy" and the extension ".ptx".
std::string file_stem(const std::string& path);
std::string file_extension(const std::string& path);

}  // namespace heddle
