#include <algorithm>
#include <fmt/core.h>

#include "isa/compiler/module.h"
#include "isa/machine/disassemble.h"
#include "isa/machine/encoding.h"

namespace heddle {
namespace {

constexpr std::size_t kAddressWidth = 5, kCodeWidth = 62;

std::string on_one_line(const std::string& text) {
  std::string line;
  for (const char letter : text) {
    const bool blank = static_cast<unsigned char>(letter) <= ' ';
    if (!blank || !line.ends_with(' ')) line += blank ? ' ' : letter;
  }
  return line;
}

}  // namespace

std::string listing(const Kernel& kernel, bool with_words) {
  using std::to_string;
  std::string text = "kernel " + kernel.name + "\n  " + to_string(kernel.code.size()) + " instructions, " +
                     to_string(kernel.registers) + " registers, " + to_string(kernel.predicates) +
                     " predicates, " + to_string(kernel.uniform_registers) + " uniform registers\n  " +
                     to_string(kernel.parameter_bytes) + " bytes of parameters, " +
                     to_string(kernel.shared_bytes) + " of shared memory, " + to_string(kernel.local_bytes) +
                     " of local memory a thread\n\n";
  std::uint32_t shown = 0;
  for (std::size_t pc = 0; pc < kernel.code.size(); ++pc) {
    const Instruction& instruction = kernel.code[pc];
    std::string line = to_string(pc);
    line.insert(0, kAddressWidth - std::min(kAddressWidth, line.size()), ' ');
    line += "  " + disassemble(instruction, kernel);
    if (const Origin& origin = kernel.origins[instruction.origin];
        origin.ptx_line != 0 && instruction.origin != shown) {
      line.resize(std::max(line.size(), kCodeWidth), ' ');
      line += "  // " + to_string(origin.ptx_line) + ": " + on_one_line(origin.ptx_text);
    }
    shown = instruction.origin;
    if (with_words) {
      const InstructionWord word = encode_instruction(instruction, register_counts(kernel));
      line.insert(line.find("  ", kAddressWidth), fmt::format("  {:016x}_{:016x}", word.high, word.low));
    }
    text += line + '\n';
  }
  return text;
}

}  // namespace heddle
