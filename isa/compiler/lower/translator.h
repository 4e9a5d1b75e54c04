#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "isa/compiler/lower/context.h"
#include "isa/compiler/lower/emitter.h"
#include "isa/compiler/lower/qualifiers.h"
#include "isa/compiler/names.h"

namespace heddle::lower {

struct Address {
  Space space = Space::kGeneric;
  WordPair base;
  std::int32_t offset = 0;
};

// Translates one function: a kernel, a called function, or one inlined copy. The module has been checked.
// translator.cpp walks the body, operands.cpp resolves operands, and calls.cpp passes arguments.
class Translator final : public Emitter {
 public:
  Translator(Context& context, Cursor& cursor, Callee callee);

  void translate_procedure();

  const CompileOptions& options() const override { return context_.options; }
  Words read(const ptx::Operand& operand, ptx::Type type) override;
  Words write(const ptx::Operand& operand, ptx::Type type) override;
  void access_memory(Access access, const ptx::Operand& address, Operand extra_bytes,
                     const Words& data) override;
  [[noreturn]] void fail(const std::string& cause) const override;

  Context& context() { return context_; }
  bool knows_clusters() const { return context_.program.kernel.knows_clusters; }
  bool is_kernel() const { return function_.is_kernel; }

  // Of the instruction that is being translated.
  const ptx::Instruction& instruction() const { return *instruction_; }
  const ptx::Operand& operand(std::size_t index) const;
  std::size_t operand_count() const { return instruction_->operands.size(); }

  Operand read_word(const ptx::Operand& operand) { return read(operand, ptx::kWordType)[0]; }
  Operand read_predicate(const ptx::Operand& operand) { return read(operand, ptx::kPredicateType)[0]; }
  // Writes the first operand.
  void set_result(ptx::Type type, Operand value) { copy(write(operand(0), type)[0], value); }
  // A narrower register is extended with zeros.
  WordPair read_pointer(const ptx::Operand& operand);
  void write_pointer(const ptx::Operand& operand, ptx::Type type, WordPair pointer);
  // The declaration of the register or variable that an operand names, or null.
  const ptx::Variable* variable_of(const ptx::Operand& operand) const { return find(operand.name).variable; }
  // Of a vector in braces or in a register; 0 for any other operand.
  unsigned elements_of(const ptx::Operand& operand) const;
  // A generic access to a named variable takes that variable's space.
  Address read_address(const ptx::Operand& operand, Space space);
  // Likewise, for an access that may be shared::cluster. That becomes a generic one, which reaches other
  // blocks.
  Address read_access_address(const ptx::Operand& operand, Space space);
  // A shared address in one word, offset included. It may be written as a generic one.
  Operand read_shared_word(const ptx::Operand& operand);
  WordPair in_own_block(Operand offset);
  // Waits for the warp's other lanes, even at another such place, and gives a mask of them all.
  Operand gather_warp();

  // The words of the .param variable that an address names, unless it is in memory or a pointer.
  struct ParameterWords {
    Operand first;  // a register or a constant, which the others follow
    std::uint64_t byte = 0;
    Operand word(unsigned index) const;
  };
  std::optional<ParameterWords> find_parameter(const ptx::Operand& address, unsigned bytes);
  // A copy that happens when the instruction ends, under its guard.
  void assign(Operand target, Operand source) { assignments_.push_back({target, source}); }

  void lower_indexed_branch();
  void lower_call();

 private:
  struct Assignment {
    Operand target, source;
    enum class Change : std::uint8_t { kNone, kExtend, kSignWord } change = Change::kNone;
    ptx::Type type = ptx::kWordType;
  };
  struct RegisterKey {
    const ptx::Variable* variable;
    std::uint32_t index;
    bool operator==(const RegisterKey&) const = default;
  };
  struct RegisterHash {
    std::size_t operator()(const RegisterKey& key) const {
      return std::hash<const void*>()(key.variable) * 1021 + key.index;
    }
  };
  struct RegisterElements {
    Operand first;
    unsigned count = 1, words = 1, bits = 32;
  };

  std::vector<Operand> translate_function(const std::vector<Operand>& arguments);
  void translate_body();
  void refuse_if_unsupported() const;
  void pad();
  void translate_guarded(Operand guard);
  void translate_instruction();
  void lower_branch(Operand condition);
  void converge();
  std::size_t finish_assignments();
  std::uint32_t add_origin(const ptx::Instruction& instruction);
  Label label_named(std::string_view name);

  Names::Meaning find(std::string_view name) const { return names_.find(*instruction_, name); }
  Operand first_register(const ptx::Variable& variable, std::uint32_t index);
  RegisterElements find_register(const ptx::Operand& operand, const Names::Meaning& meaning);
  void read_into(Words& words, const ptx::Operand& operand, ptx::Type type);
  void write_into(Words& words, const ptx::Operand& operand, ptx::Type type);
  void push(Words& words, Operand word) const;
  WordPair named_value(const ptx::Operand& operand);
  Address address_of(const ptx::Variable& variable);
  std::optional<std::uint32_t> kernel_parameter_offset(const ptx::Variable& variable) const;

  void place_locals();
  void place_local(const ptx::Variable& variable);
  void store_variable(const ptx::Variable& variable, std::uint32_t index, const Operand* words);
  void load_variable(const ptx::Variable& variable, std::uint32_t index, std::vector<Operand>& words);
  std::vector<Operand> read_arguments(const ptx::Operand* list, const std::vector<ptx::Variable>& parameters);
  std::vector<Operand> call_procedure(Operand target, std::uint32_t procedure,
                                      const std::vector<Operand>& arguments, std::size_t result_words);
  Operand find_pointer_target(const ptx::Operand& pointer, std::size_t argument_words,
                              std::size_t result_words);
  void send_overflow(const std::vector<Operand>& words, std::size_t in_registers);
  void receive_overflow(std::vector<Operand>& words, std::size_t total);

  Context& context_;
  const LinkedModule& module_;
  const ptx::Function& function_;
  const Names names_;
  const ptx::Instruction* instruction_ = nullptr;
  std::unordered_map<RegisterKey, Operand, RegisterHash> registers_;
  std::unordered_map<const ptx::Variable*, std::int32_t> frame_offsets_;
  std::vector<ir::BlockId> labels_;  // the block that starts at each instruction, if one does
  std::vector<Assignment> assignments_;
};

// What %tid.x, %clock64 and the like hold.
WordPair read_special_register(Translator& translator, const ptx::Operand& operand);
Operand read_cluster_register(Translator& translator, const ptx::Operand& operand);

// Each translates the instructions of one family, and returns false for any other.
bool lower_move(Translator& translator, Qualifiers& qualifiers);
bool lower_memory(Translator& translator, Qualifiers& qualifiers);
bool lower_atomic(Translator& translator, Qualifiers& qualifiers);
bool lower_control(Translator& translator, Qualifiers& qualifiers);
bool lower_asynchronous(Translator& translator, Qualifiers& qualifiers);
bool lower_mbarrier(Translator& translator, Qualifiers& qualifiers);
bool lower_bulk_copy(Translator& translator, Qualifiers& qualifiers);
bool lower_tensor_map(Translator& translator, Qualifiers& qualifiers);
bool lower_cluster(Translator& translator, Qualifiers& qualifiers);
bool lower_warpgroup(Translator& translator, Qualifiers& qualifiers);

}  // namespace heddle::lower
