#include "testbench/tests/unit/reference/untimed_bench.h"

#include <array>
#include <numeric>
#include <span>

#include "isa/compiler/module.h"
#include "systemc/host/constant_bank.h"

namespace heddle::test {

UntimedBench::UntimedBench(const std::string& ptx, const Setup& setup) : services(memory, setup.heap_bytes) {
  Module module(ptx, "k.ptx");
  module.place_data(
      memory.allocate({.name = "data", .bytes = module.data_bytes(), .region = GlobalMemory::Region::kModule})
          .address);
  for (const Symbol& symbol : module.symbols()) memory.write(symbol.address, symbol.initial);

  std::vector<std::uint32_t> words(setup.words);
  std::iota(words.begin(), words.end(), 0);
  in = memory.allocate({.name = "in", .bytes = 4 * words.size(), .element_bytes = 4}).address;
  out = memory.allocate({.name = "out", .bytes = 4 * words.size(), .element_bytes = 4}).address;
  memory.write(in, std::as_bytes(std::span(words)));

  launch = {.kernel = module.compile("", setup.compile), .grid = {setup.blocks}, .block = {setup.threads}};
  const std::array arguments = {in, out};
  fill_constant_bank(launch, {.sm_count = 4, .services_address = services.address()},
                     std::as_bytes(std::span(arguments)));
  options.divergence =
      setup.compile.independent_scheduling ? Divergence::kIndependent : Divergence::kLockstep;
}

ReferenceCounts UntimedBench::run() { return run_reference(launch, memory, options); }

std::string UntimedBench::fault() {
  try {
    run();
  } catch (const KernelError& error) {
    return error.what();
  }
  return "";
}

std::vector<std::uint32_t> UntimedBench::output() const {
  std::vector<std::uint32_t> words(memory.find(out)->bytes / 4);
  memory.read(out, std::as_writable_bytes(std::span(words)));
  return words;
}

std::string UntimedBench::printed() {
  const auto read = [&](std::uint64_t address, std::span<std::byte> bytes) { memory.read(address, bytes); };
  const auto write = [&](std::uint64_t address, std::span<const std::byte> bytes) {
    memory.write(address, bytes);
  };
  return services.drain(read, write).text;
}

std::string kernel_with(const std::string& body, const std::string& declarations) {
  return ".version 8.8\n.target sm_90\n.address_size 64 " + declarations + R"(
.entry k(.param .u64 in, .param .u64 out) {
  .reg .b32 %r<8>, %t, %b, %slot; .reg .b64 %d<8>, %in, %out, %mine; .reg .pred %p<4>;
  .shared .align 16 .b8 box[512];
  ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x;
  mov.u32 %r0, %ntid.x; mad.lo.u32 %r0, %r0, %b, %t; mad.wide.u32 %mine, %r0, 4, %out;
  mov.u32 %slot, box; mad.lo.u32 %slot, %t, 4, %slot;
)" + body +
         "\n  ret;\n}\n";
}

}  // namespace heddle::test
