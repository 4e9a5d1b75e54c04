#include "testbench/tools/cudart/program_file.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <elf.h>
#include <fstream>
#include <span>

namespace heddle {
namespace {

constexpr std::uint64_t kMaxTableBytes = 64 << 20;

// Empty unless the file holds it all.
template <class T>
std::vector<T> read_table(std::ifstream& file, std::uint64_t offset, std::uint64_t bytes) {
  std::vector<T> items(std::min(bytes, kMaxTableBytes) / sizeof(T));
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(items.size() * sizeof(T)));
  if (!file) items.clear();
  return items;
}

std::string string_at(std::span<const char> strings, std::uint64_t offset) {
  if (offset >= strings.size()) return "";
  return {&strings[offset], strnlen(&strings[offset], strings.size() - offset)};
}

}  // namespace

ProgramFile inspect_program(const std::string& path) {
  ProgramFile program;
  std::ifstream file(path, std::ios::binary);
  const auto header = read_table<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
      header[0].e_ident[EI_CLASS] != ELFCLASS64) {
    return program;
  }
  const auto sections =
      read_table<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  const auto strings_of = [&](std::size_t index) {
    if (index >= sections.size()) return std::vector<char>();
    return read_table<char>(file, sections[index].sh_offset, sections[index].sh_size);
  };

  const std::vector<char> section_names = strings_of(header[0].e_shstrndx);
  for (const Elf64_Shdr& section : sections) {
    if (string_at(section_names, section.sh_name) == ".nvFatBinSegment") program.has_kernels = true;
    if (section.sh_type != SHT_DYNAMIC) continue;
    const std::vector<char> strings = strings_of(section.sh_link);
    for (const Elf64_Dyn& entry : read_table<Elf64_Dyn>(file, section.sh_offset, section.sh_size)) {
      if (entry.d_tag == DT_NEEDED) program.libraries.push_back(string_at(strings, entry.d_un.d_val));
      if (entry.d_tag == DT_RPATH) program.has_rpath = true;
    }
  }
  return program;
}

}  // namespace heddle
