#include "isa/sass/linker.h"

#include <algorithm>
#include <deque>
#include <fmt/core.h>
#include <map>
#include <utility>

#include "isa/machine/control_bits.h"
#include "isa/sass/banks.h"
#include "isa/sass/flow.h"
#include "isa/sass/metadata.h"
#include "isa/sass/routines.h"
#include "isa/sass/rows.h"
#include "isa/sass/translate/translator.h"

namespace heddle::sass {
namespace {

constexpr unsigned kControlShift = 41;       // in the high half of an encoding
constexpr std::uint32_t kStackRegister = 1;  // by NVIDIA's calling convention

// Each instruction of a routine waits for the one before.
constexpr ControlBits kRoutineControl{.stall = 2, .write_counter = 5, .waits = 1U << 5};

std::vector<std::string_view> embedded_ptx_lines(const Listing& listing) {
  std::vector<std::string_view> lines;
  const Section* section = listing.find_section(".nv_debug_ptx_txt");
  if (section == nullptr) return lines;
  std::string_view text(reinterpret_cast<const char*>(section->bytes.data()), section->bytes.size());
  while (!text.empty()) lines.push_back(take_until(text, {"\0", 1}));
  return lines;
}

std::string with_single_blanks(std::string_view text) {
  std::string line;
  for (const char letter : text) {
    const bool blank = static_cast<unsigned char>(letter) <= ' ';
    if (!blank || !line.ends_with(' ')) line += blank ? ' ' : letter;
  }
  return line;
}

// The code is the kernel's section, then every function's if it calls any, and then the routines.
class Linker final : public Surroundings {
 public:
  Linker(const Module& module, std::string_view name)
      : module_(module),
        listing_(module.listing()),
        metadata_(read_metadata(listing_, name)),
        kernel_(metadata_.outline),
        banks_(module, kernel_),
        own_section_(listing_.find_label(name)->section),
        ptx_lines_(embedded_ptx_lines(listing_)) {}

  Kernel run(std::uint32_t stack_bytes) {
    check_externs();
    try {
      add_section(own_section_);
      read_section(own_section_);
      if (std::ranges::any_of(code_, [](const Translated& each) { return each.statement.has("ABS"); }))
        add_functions();
      translate_all();
      complete_flow(code_);
      add_missing_waits(code_);
      flatten_calls(code_);
      size_stack(stack_bytes);
      for (const Translated& each : code_) kernel_.code.push_back(each.instruction);
      const std::uint32_t declared = kernel_.registers;
      assign_rows(kernel_);
      kernel_.scratch_registers = kernel_.registers - declared;
    } catch (const RefusalAt& refusal) {
      throw error_at(refusal.pc, refusal.what());
    } catch (const Refusal& refusal) {
      throw error_at(pc_, refusal.what());
    }
    return std::move(kernel_);
  }

  std::uint64_t value_of(std::string_view expression) override {
    return evaluate(expression, [&](std::string_view name, SymbolUse use) -> std::uint64_t {
      const Label* label = listing_.find_label(name);
      if (label == nullptr || label->section != own_section_ || use == SymbolUse::kSectionOffset)
        return module_.value_of(name, use);
      return kFirstFunctionAddress - listing_.sections[own_section_].size + label->offset;
    });
  }

  std::uint32_t target_of(std::string_view expression) override {
    const std::uint64_t offset =
        evaluate(expression, [&](std::string_view name, SymbolUse use) -> std::uint64_t {
          if (const auto local = routine_labels_.find(name); local != routine_labels_.end())
            return std::uint64_t{local->second} * kInstructionBytes;
          const Label* label = listing_.find_label(name);
          if (label == nullptr) throw Refusal("the module does not define " + quote(name));
          if (use == SymbolUse::kSectionOffset) return label->offset;
          const auto first = first_pcs_.find(label->section);
          if (first == first_pcs_.end()) throw Refusal(quote(name) + " is no part of this kernel's code");
          return std::uint64_t{first->second} * kInstructionBytes + label->offset;
        });
    if (!expression.starts_with('`') || offset % kInstructionBytes != 0 || offset >= kFirstFunctionAddress)
      throw Refusal("expected a label, not " + quote(expression));
    return static_cast<std::uint32_t>(offset / kInstructionBytes);
  }

  std::uint32_t absolute_origin() override {
    return static_cast<std::uint32_t>(listing_.sections[own_section_].code.size() -
                                      kFirstFunctionAddress / kInstructionBytes);
  }

  std::uint32_t constant_offset(std::uint32_t bank, std::uint32_t offset, unsigned bytes) override {
    return banks_.offset_of(bank, offset, bytes);
  }

 private:
  // Where an instruction stands in the listing. Those of a routine have the place of the one that they serve.
  struct Place {
    const CodeLine* line;
    std::uint32_t section, offset;
  };

  InputError error_at(std::uint32_t pc, std::string_view cause) const {
    if (pc >= places_.size()) return listing_.error(0, fmt::format("kernel {}: {}", kernel_.name, cause));
    const Place& place = places_[pc];
    const std::uint32_t line = module_.is_in_library(place.section) ? 0 : place.line->line;
    return listing_.error(line, fmt::format("{}\n  at {}: {}", cause, address_text(place),
                                            quote(with_single_blanks(place.line->text))));
  }

  std::string address_text(const Place& place) const {
    std::string_view function = listing_.sections[place.section].name;
    take_prefix(function, ".text.");
    return fmt::format("{}+{:#06x}", function, place.offset);
  }

  void check_externs() const {
    for (const std::string_view name : metadata_.externs) {
      if (listing_.find_label(name) != nullptr || name.starts_with('.')) continue;
      throw listing_.error(0, fmt::format("kernel {} needs {}, which neither the module nor Heddle defines",
                                          kernel_.name, quote(name)));
    }
  }

  // Until it is read, each of its instructions is a trap.
  void add_section(std::uint32_t number) {
    first_pcs_[number] = code_.size();
    std::uint32_t offset = 0;
    for (const CodeLine& line : listing_.sections[number].code) {
      places_.push_back({&line, number, std::exchange(offset, offset + kInstructionBytes)});
      code_.push_back({.instruction = make_instruction(Opcode::kTrap, encode(TrapCause::kBadCall))});
    }
  }

  // Parses it, and notes the functions that it names.
  void read_section(std::uint32_t number) {
    pc_ = first_pcs_.at(number);
    for (const CodeLine& line : listing_.sections[number].code) {
      const Statement& statement = code_[pc_].statement = parse_statement(line.text);
      if (statement.mnemonic.empty()) throw Refusal("there is no instruction");
      for (const Argument& argument : statement.arguments) {
        if (argument.text.find('(') != std::string_view::npos) note_functions(argument.text);
        calls_by_pointer_ |= statement.mnemonic == "CALL" && argument.kind == Argument::Kind::kRegister;
      }
      ++pc_;
    }
  }

  // A warp starts with the kernel's count, and may ask for more.
  std::uint32_t most_registers() const {
    std::uint64_t most = kernel_.registers;
    for (const Translated& each : code_) {
      if (each.statement.mnemonic == "USETMAXREG" && !each.statement.arguments.empty())
        most = std::max(most, whole_number(each.statement.arguments.back().text).value_or(0));
    }
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(most, 255));
  }

  // The further ones are the routines'. The library's functions need no more than any kernel with calls has.
  static void check_registers(const Argument& argument, std::uint32_t registers) {
    const RegisterName& name = argument.base;
    if (name.of == RegisterName::Class::kPredicate && name.number >= kPredicatesInSet)
      throw Refusal("there is no register " + quote(argument.text));
    if (name.of == RegisterName::Class::kGeneral && name.number >= registers)
      throw Refusal(fmt::format("the kernel has only {} registers (EIATTR_REGCOUNT)", registers));
  }

  void note_functions(std::string_view expression) {
    evaluate(expression, [&](std::string_view name, SymbolUse) -> std::uint64_t {
      const Label* label = listing_.find_label(name);
      if (label != nullptr && std::ranges::binary_search(module_.function_sections(), label->section) &&
          std::ranges::count(named_, label->section) == 0) {
        named_.push_back(label->section);
      }
      return 0;
    });
  }

  // A function that the kernel cannot reach keeps its room, and may hold what Heddle does not support.
  void add_functions() {
    for (const std::uint32_t number : module_.function_sections()) add_section(number);
    bool has_pointers = false;
    for (std::size_t done = 0;; ++done) {
      if (calls_by_pointer_ && !std::exchange(has_pointers, true)) note_pointers();
      if (done == named_.size()) return;
      read_section(named_[done]);
    }
  }

  void note_pointers() {
    for (const Section& section : listing_.sections) {
      if (section.name.starts_with(".nv.info")) continue;
      for (const Relocation& relocation : section.relocations) note_functions(relocation.expression);
    }
  }

  void translate_all() {
    const std::uint32_t count = code_.size();
    if (listing_.sections[own_section_].code.empty()) throw Refusal("it has no instructions");
    RoutineOptions options{.first_scratch = most_registers()};
    for (const Translated& each : code_) {
      options.has_wide_atomics |= is_wide_atomic(each.statement);
      options.has_arrival_masks |= each.statement.has("TMASK");
      kernel_.has_wide_system_atomics |= is_wide_atomic(each.statement) && each.statement.has("SYS");
    }
    for (pc_ = 0; pc_ < count; ++pc_) {
      const CodeLine& line = *places_[pc_].line;
      kernel_.origins.push_back(origin_at(places_[pc_]));
      if (!code_[pc_].statement.mnemonic.empty()) translate_line(line, options);
      code_[pc_].instruction.origin = pc_;
    }
    // Nothing may run past the end.
    code_.push_back({.instruction = make_instruction(Opcode::kTrap, encode(TrapCause::kBadCall))});
    code_.back().instruction.origin = count - 1;
    for (Translated& each : code_) {
      if (each.statement.mnemonic.empty()) each.instruction.control = ControlBits{}.packed();
    }
  }

  void translate_line(const CodeLine& line, const RoutineOptions& options) {
    const Statement& statement = code_[pc_].statement;
    if (statement.guard) check_registers(*statement.guard, options.first_scratch);
    for (const Argument& argument : statement.arguments) check_registers(argument, options.first_scratch);
    ControlBits control = ControlBits::from(line.encoding[1] >> kControlShift);
    for (const unsigned counter : {control.write_counter, control.read_counter}) {
      if (counter == ControlBits::kCounters)
        throw Refusal("its control bits name a counter that does not exist");
    }
    Instruction instruction;
    if (auto routine = routine_for(code_[pc_].statement, options)) {
      instruction = make_instruction(Opcode::kBranch);
      instruction.target = code_.size();
      control.write_counter = control.read_counter = ControlBits::kNoCounter;
      add_routine(routine_texts_.emplace_back(std::move(*routine)));
    } else {
      instruction = translate(code_[pc_].statement, line.encoding[0], pc_, *this);
    }
    instruction.control = control.packed();
    code_[pc_].instruction = instruction;
    for (const std::string_view label : code_[pc_].statement.branch_targets)
      code_[pc_].indirect_targets.push_back(target_of(fmt::format("`({})", label)));
  }

  void add_routine(std::string_view text) {
    const std::uint32_t first = code_.size();
    routine_labels_[".L_back"] = pc_ + 1;
    while (!text.empty()) {
      const std::string_view line = trimmed(take_until(text, "\n"));
      if (line.ends_with(':')) {
        routine_labels_[line.substr(0, line.size() - 1)] = code_.size();
      } else if (!line.empty()) {
        code_.push_back({parse_statement(line)});
        places_.push_back(Place(places_[pc_]));
      }
    }
    for (std::uint32_t pc = first; pc < code_.size(); ++pc) {
      Instruction& instruction = code_[pc].instruction = translate(code_[pc].statement, 0, pc, *this);
      instruction.control = kRoutineControl.packed();
      instruction.origin = pc_;
    }
    routine_labels_.clear();
  }

  Origin origin_at(const Place& place) const {
    const CodeLine& line = *place.line;
    Origin origin{.ptx_line = line.ptx_line,
                  .source_file = std::string(line.source_file),
                  .source_line = line.source_line,
                  .sass_text = with_single_blanks(line.text),
                  .sass_address = address_text(place)};
    if (line.ptx_line - 1 < ptx_lines_.size()) origin.ptx_text = trimmed(ptx_lines_[line.ptx_line - 1]);
    if (module_.is_in_library(place.section)) origin.ptx_text = "call";
    return origin;
  }

  // The kernel loads the stack pointer and makes room for its frame. Any further change to it may be
  // recursion.
  void size_stack(std::uint32_t stack_bytes) {
    const auto moves_stack = [](const Translated& each) {
      return std::ranges::count(each.instruction.results,
                                Operand{.kind = Operand::Kind::kRegister, .value = kStackRegister}) != 0;
    };
    const bool grows = std::ranges::count_if(code_, moves_stack) > (metadata_.stack_bytes != 0 ? 2 : 1);
    kernel_.local_bytes =
        round_up(metadata_.stack_bytes + (grows ? round_up(stack_bytes, 16) : 0), grows ? 16 : 4);
  }

  const Module& module_;
  const Listing& listing_;
  Metadata metadata_;
  Kernel& kernel_;
  BankLayout banks_;
  std::uint32_t own_section_;
  std::vector<std::string_view> ptx_lines_;
  std::vector<Translated> code_;
  std::vector<Place> places_;
  std::map<std::uint32_t, std::uint32_t> first_pcs_;  // by section
  std::vector<std::uint32_t> named_;                  // sections of functions that it may call
  bool calls_by_pointer_ = false;
  std::uint32_t pc_ = 0;
  std::deque<std::string> routine_texts_;
  std::map<std::string_view, std::uint32_t> routine_labels_;
};

}  // namespace

Kernel link_kernel(const Module& module, std::string_view name, std::uint32_t stack_bytes) {
  return Linker(module, name).run(stack_bytes);
}

}  // namespace heddle::sass
