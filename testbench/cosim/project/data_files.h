#pragma once

#include <set>
#include <string>

namespace heddle {

// The strings in preprocessed Verilog that may name a file that it reads as it runs. Empty if it reads none.
std::set<std::string> data_file_names(const std::string& verilog);

// The files that those strings name, and the memory images among the project's files. Not all of the
// project's files, which may also hold the outputs.
std::set<std::string> data_files(const std::set<std::string>& names,
                                 const std::set<std::string>& project_files);

}  // namespace heddle
