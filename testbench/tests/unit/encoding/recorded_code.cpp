#include "testbench/tests/unit/encoding/recorded_code.h"

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "isa/compiler/module.h"
#include "isa/support/error.h"
#include "systemc/config/compile_options.h"
#include "systemc/config/gpu_config.h"

namespace heddle::test {

void for_each_recorded_kernel(const std::string& preset, const std::function<void(const Kernel&)>& visit) {
  const CompileOptions options = compile_options(load_gpu(preset).sm);
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(SOURCE_ROOT "/testbench/data")) {
    if (entry.path().extension() == ".ptx") files.insert(entry.path());
  }
  for (const std::filesystem::path& file : files) {
    std::ostringstream text;
    text << std::ifstream(file).rdbuf();
    Module module(text.str(), file);
    for (const std::string& name : module.kernel_names()) {
      try {
        visit(*module.compile(name, options));
      } catch (const InputError&) {
        continue;  // it needs a unit that this GPU lacks
      }
    }
  }
}

}  // namespace heddle::test
