#include "testbench/tools/launch/launch_file.h"

#include <algorithm>

#include "systemc/host/io/output_file.h"
#include "systemc/host/io/process.h"
#include "testbench/tests/fuzz/fuzz_target.h"
#include "testbench/tools/launch/arguments.h"
#include "testbench/tools/launch/comparison.h"

namespace heddle {
namespace {

// With the files that the seeds name.
struct CaseFolder : TemporaryFolder {
  CaseFolder() {
    write_output(path() + "/kernel.ptx", "");
    write_output(path() + "/data.npy", npy_header(ElementType::kF32, 4) + std::string(16, '\1'));
  }
};

void fill_and_compare(const BufferSpec& buffer, const std::vector<Expectation>& expectations) {
  std::uint64_t elements[16] = {};
  const std::uint64_t count = std::min<std::uint64_t>(buffer.count.value_or(0), std::size(elements));
  generate(buffer.fill, buffer.type, 0, count, elements);
  for (const Expectation& expectation : expectations) {
    if (expectation.name != buffer.name) continue;
    Comparison comparison(expectation, buffer.type, count);
    comparison.add({reinterpret_cast<const char*>(elements), count * size_of(buffer.type)});
    comparison.failure();
  }
}

void encode(const LaunchSpec& launch) {
  static const ParameterInfo kinds[] = {{.type = "u32", .bytes = 4}, {.type = "f32", .bytes = 4},
                                        {.type = "u64", .bytes = 8}, {.type = "u64", .bytes = 8},
                                        {.type = "b8", .bytes = 24}, {.type = "u8", .bytes = 1},
                                        {.type = "b16", .bytes = 2}};
  FunctionInfo kernel;
  for (std::size_t index = 0; index < launch.arguments.size(); ++index)
    kernel.parameters.push_back(kinds[index % std::size(kinds)]);
  encode_arguments(launch, kernel, [](const TomlValue& name) { return name.string().size(); });
}

}  // namespace

void fuzz(std::string_view input) {
  static const CaseFolder folder;
  const std::string file = folder.path() + "/case.toml";
  const Case description = read_case(TomlValue::parse(input, file), file);
  for (const BufferSpec& buffer : description.buffers) fill_and_compare(buffer, description.expectations);
  for (const LaunchSpec& launch : description.launches) encode(launch);
}

}  // namespace heddle
