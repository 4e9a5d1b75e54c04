#include "testbench/tools/launch/cuda_compiler.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fmt/core.h>
#include <iomanip>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "isa/ptx/parser.h"
#include "isa/support/error.h"
#include "systemc/config/embedded_file.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"
#include "systemc/host/io/output_file.h"

namespace heddle {

std::span<const EmbeddedFile> cuda_headers();

namespace {

// The first clang that can target sm_90, and a bound on the search for Debian's numbered ones.
constexpr int kOldestClang = 16, kNewestClang = 30;
constexpr std::string_view kLibclcFile = "nvptx64--nvidiacl.bc";
constexpr std::string_view kNeedsLibclc = "this maths function needs libclc";  // from cuda/heddle_libclc.h

std::string environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::string find_cuda_compiler(const std::string& source) {
  if (const std::string chosen = environment_text("HEDDLE_CUDA_COMPILER"); !chosen.empty())
    return chosen.find('/') == std::string::npos ? find_program(chosen).value_or(chosen) : chosen;
  std::vector<std::string> names = {"nvcc"};
  for (int version = kNewestClang; version >= kOldestClang; --version)
    names.push_back(fmt::format("clang++-{}", version));
  names.emplace_back("clang++");
  for (const std::string& name : names) {
    if (const std::optional<std::string> program = find_program(name)) return *program;
  }
  throw InputError(fmt::format(
      "{}: error: CUDA source needs nvcc or clang {} or later, and neither is on PATH\n"
      "  note: install one (on Debian 12: apt-get install clang-19 libclc-19), or give the kernel as PTX",
      source, kOldestClang));
}

// White space parts the flags, except within one that stands in double quotes.
CommandLine user_flags() {
  std::istringstream text(environment_text("HEDDLE_CUDA_FLAGS"));
  CommandLine flags;
  for (std::string flag; text >> std::quoted(flag);) flags.push_back(flag);
  return flags;
}

// Adds the files from which the compiler takes more flags, and those that they name in turn.
void find_options_files(const std::string& flags, std::vector<std::string>& files) {
  const auto add = [&](const std::string& name) {
    if (!is_file(name) || std::ranges::count(files, name) != 0) return;
    files.push_back(name);
    find_options_files(read_input(name, ptx::kMaxModuleBytes), files);
  };
  std::istringstream text(flags);
  bool names_files = false;
  for (std::string flag; text >> std::quoted(flag);) {
    for (const std::string& word : split(flag, '=')) {
      for (const std::string& part : split(word, ',')) {
        if (names_files || part.starts_with('@')) add(part.substr(names_files ? 0 : 1));
      }
      names_files = word == "--options-file" || word == "-optf" || word == "--config";
    }
  }
}

// libclc's bitcode, where the user or a distribution put it.
std::string find_maths_library(const std::string& source) {
  const std::string chosen = environment_text("HEDDLE_LIBCLC");
  const std::vector<std::string> usual = {"/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc",
                                          "/usr/local/share/clc"};
  const std::vector<std::string> folders = chosen.empty() ? usual : std::vector{chosen};
  for (const std::string& folder : folders) {
    if (const std::string path = fmt::format("{}/{}", folder, kLibclcFile); is_file(path)) return path;
  }
  throw InputError(fmt::format(
      "{}: error: through clang, this file's maths functions need libclc, and {} is not in {}\n"
      "  note: install the libclc of clang's version (on Debian 12: apt-get install libclc-19), or name its "
      "folder in HEDDLE_LIBCLC\n"
      "  note: HEDDLE_CUDA_FLAGS=--use_fast_math gives quick approximations of sinf, logf, powf and their "
      "like",
      source, kLibclcFile, join(folders)));
}

// The prerequisites of a rule for make. Both compilers escape spaces, but only clang escapes # and $.
std::vector<std::string> prerequisites(std::string_view rule, bool from_clang) {
  std::vector<std::string> names(1);
  for (rule.remove_prefix(rule.find(':') + 1); !rule.empty(); rule.remove_prefix(1)) {
    if (rule.starts_with("\\ ") || (from_clang && (rule.starts_with("\\#") || rule.starts_with("$$")))) {
      rule.remove_prefix(1);
      names.back() += rule.front();
    } else if (rule.front() == ' ' || rule.front() == '\n' || rule.starts_with("\\\n")) {
      names.emplace_back();
    } else {
      names.back() += rule.front();
    }
  }
  std::erase(names, "");
  return names;
}

}  // namespace

CudaCompiler::CudaCompiler(std::string source)
    : source_(std::move(source)),
      program_(find_cuda_compiler(source_)),
      is_clang_(file_stem(program_).find("clang") != std::string::npos) {}

std::string CudaCompiler::identity() const {
  std::string text = fmt::format("{}\n{}", program_, run_process({program_, "--version"}).output);
  for (const char* name :
       {"HEDDLE_CUDA_FLAGS", "HEDDLE_LIBCLC", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"})
    text += fmt::format("{}={}\n", name, environment_text(name));
  return text;
}

// The temporary folder shows in the debugging information, and nvcc puts a hash of it into the names that are
// private to "module.cu". Those are numbered instead.
std::string CudaCompiler::stable_text(const std::string& ptx) {
  const auto in_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  std::map<std::string, std::size_t> numbers;
  std::string text;
  for (const std::string& whole : split(ptx, '\n')) {
    const std::string line = trimmed(whole);
    if (line.starts_with(".file") || line.starts_with(".b8 ")) continue;
    for (auto next = line.begin(); next != line.end();) {
      const auto end = std::max(std::find_if_not(next, line.end(), in_name), next + 1);
      const std::string word(std::exchange(next, end), end);
      const bool is_private = word.find("_module_cu") != std::string::npos;
      text += is_private ? fmt::format("<{}>", numbers.emplace(word, numbers.size()).first->second) : word;
    }
    text += '\n';
  }
  return text;
}

CommandLine CudaCompiler::nvcc_command() const {
  CommandLine command = {program_, "-arch=sm_90", "-lineinfo", "-ptx"};
  for (const std::string& flag : user_flags()) command.push_back(flag);
  return command;
}

CommandLine CudaCompiler::clang_command(const std::string& folder, const std::string& maths_library) const {
  for (const EmbeddedFile& header : cuda_headers())
    write_output(fmt::format("{}/{}", folder, header.name), header.text);
  for (const char* alias : {"cuda.h", "cuda_runtime_api.h", "device_launch_parameters.h"})
    write_output(fmt::format("{}/{}", folder, alias), "");
  CommandLine command = {program_};
  const auto add = [&](const CommandLine& words) {
    command.insert(command.end(), words.begin(), words.end());
  };
  add({"-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90", "--cuda-feature=+ptx80"});
  add({"-std=c++17", "-O3", "-gline-directives-only", "-S"});
  // By default clang fuses multiplies and adds in the maths library too, which ruins its exact steps. Older
  // drivers do not know this value, so it goes past them, and the user's choice must follow it there.
  add({"-Xclang", "-ffp-contract=fast-honor-pragmas"});
  // An empty --cuda-path keeps a toolkit that happens to be installed from changing the result.
  add({"-nocudainc", "-nocudalib", "--cuda-path=" + folder, "-isystem", folder, "-include",
       "cuda_runtime.h"});
  if (!maths_library.empty()) {
    add({"-DHEDDLE_HAS_LIBCLC", "-Wno-linker-warnings", "-Xclang", "-mlink-builtin-bitcode", "-Xclang",
         maths_library});
  }
  for (const std::string& flag : user_flags()) {
    if (flag == "--use_fast_math" || flag == "-use_fast_math") {
      add({"-DHEDDLE_FAST_MATH", "-fgpu-flush-denormals-to-zero", "-mllvm", "-nvptx-prec-divf32=0", "-mllvm",
           "-nvptx-prec-sqrtf32=0"});
    } else if (flag.starts_with("-ffp-contract=")) {
      add({"-Xclang", flag});
    } else {
      add({flag});
    }
  }
  return command;
}

ModuleSource CudaCompiler::compile() const {
  const std::string source = absolute_path(source_);
  if (source.find_first_of("\"\r\n") != std::string::npos)
    throw InputError(source_ + ": error: the path of CUDA source cannot hold a double quote or a line break");
  // nvcc hands its input's name to a shell, so it sees the user's only in a file of ours.
  const TemporaryFolder folder;
  const std::string input = folder.path() + "/module.cu", output = folder.path() + "/module.ptx",
                    rule = folder.path() + "/module.d";
  write_output(input, "#include \"" + source + "\"\n");

  std::string maths_library;
  const auto run = [&] {
    CommandLine command = is_clang_ ? clang_command(folder.path(), maths_library) : nvcc_command();
    command.insert(command.end(), {"-MD", "-MF", rule, "-MT", "module", input, "-o", output});
    return run_process(command);
  };
  ProcessResult result = run();
  // Only a kernel that needs libclc gets it, since an older clang cannot read the bitcode of a newer one.
  if (result.status != 0 && result.output.find(kNeedsLibclc) != std::string::npos) {
    maths_library = find_maths_library(source_);
    result = run();
    result.output +=
        fmt::format("  note: {} must come from an LLVM no newer than this clang's", maths_library);
  }
  if (result.status != 0) {
    throw InputError(
        fmt::format("{}: error: {} cannot compile the file\n{}", source_, program_, trimmed(result.output)));
  }

  ModuleSource module{source_ + ".ptx", read_input(output, ptx::kMaxModuleBytes), {source}};
  std::vector<std::string> names = prerequisites(read_input(rule, ptx::kMaxModuleBytes), is_clang_);
  names.push_back(maths_library);
  std::vector<std::string> options_files;
  for (const char* name : {"HEDDLE_CUDA_FLAGS", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})
    find_options_files(environment_text(name), options_files);
  names.insert(names.end(), options_files.begin(), options_files.end());
  std::set<std::string> known = {source};
  for (const std::string& name : names) {
    if (!is_file(name)) continue;
    const std::string path = absolute_path(name);
    if (!path.starts_with(folder.path() + '/') && known.insert(path).second) module.files.push_back(path);
  }
  return module;
}

}  // namespace heddle
