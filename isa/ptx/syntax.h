#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/support/error.h"

// The syntax tree of a PTX module. Every string_view points into the module's own text. Types, modifiers and
// directives are held without their dot. Names are not resolved, and mnemonics are not checked.
namespace heddle::ptx {

struct Position {
  std::uint32_t line = 0, column = 0;  // from 1

  auto operator<=>(const Position&) const = default;
};

// What the last .loc said. `file` is a key of Module::source_files; line 0 means unknown.
struct SourceLine {
  std::uint32_t file = 0, line = 0;
};

struct Operand {
  enum class Kind : std::uint8_t {
    kName,     // a register, variable, function or label, plus `value`: %r1, !%p2, %tid.x, table+8, table[2]
    kInteger,  // `value`, after constant expressions and WARP_SZ are folded
    kFloat32,  // 0f3F800000: `value` holds the bits
    kFloat64,  // 0d3FF0000000000000 or 1.0: `value` holds the bits
    kAddress,  // [name+value] or, with no name, [value]; what follows a comma, as in a `tex`, is in `items`
    kVector,   // {items}
    kList,     // (items), in a call
    kPair,     // items[0]|items[1]
    kSink,     // _
  };
  Kind kind = Kind::kName;
  bool negated = false;        // !name
  bool minus = false;          // -name
  bool has_offset = false;     // name+value, even if the value is 0
  bool unified = false;        // [name].unified
  bool indexed = false;        // name[value] or name[items[0]+value]: `value` counts elements, not bytes
  std::string_view name;       // "%tid"
  std::string_view component;  // "x" of %tid.x, "b0" of %r1.b0
  std::uint64_t value = 0;     // two's complement
  std::vector<Operand> items;
  Position position;

  bool is_literal() const {
    return kind == Kind::kInteger || kind == Kind::kFloat32 || kind == Kind::kFloat64;
  }
};

struct Instruction {
  std::string_view opcode;                  // "ld.global.L1::evict_last.v2.f32"
  std::string_view mnemonic;                // "ld"
  std::vector<std::string_view> modifiers;  // "global", "L1::evict_last", "v2", "f32"
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::uint32_t scope = 0;  // an index into the function's scopes
  Position position;
  std::string_view text;  // from the guard to the semicolon, as written
  SourceLine source;
};

enum class StateSpace : std::uint8_t { kReg, kParam, kGlobal, kConst, kShared, kLocal, kTex };
enum class Linkage : std::uint8_t { kInternal, kVisible, kExtern, kWeak, kCommon };

// An address within an initialiser: (symbol + addend) >> shift, cut to `bytes` bytes, goes at `offset`.
// A mask, as in 0xFF00(table), is a shift of 8 and one byte.
struct Relocation {
  std::uint64_t offset = 0;
  std::uint32_t bytes = 8, shift = 0;
  std::string_view symbol;  // a variable or a function
  std::uint64_t addend = 0;
  bool generic = false;
  bool masked = false;
  Position position;
};

struct Variable {
  std::string_view name;
  StateSpace space = StateSpace::kReg;
  Linkage linkage = Linkage::kInternal;
  std::string_view type;               // "b32", "pred", "f16x2", "texref"
  std::uint32_t type_bytes = 0;        // of one scalar: 1 for a predicate, 8 for an opaque type
  std::uint32_t vector = 1;            // .v2, .v4
  std::uint32_t alignment = 1;         // .align, or else the size of one element
  std::uint64_t elements = 1;          // all dimensions multiplied; 0 for name[] with no initialiser
  std::optional<std::uint32_t> range;  // %r<8> has the name "%r", and declares %r0 to %r7
  bool is_array = false;
  bool managed = false;
  bool is_pointer = false;         // .ptr
  std::vector<std::byte> initial;  // the leading bytes, already in the variable's type; the rest are zero
  std::vector<Relocation> relocations;
  Position position;
  Position declared;  // first: no use may come before it

  std::uint64_t bytes() const { return elements * vector * type_bytes; }
};

struct Label {
  std::string_view name;
  std::uint32_t instruction = 0;  // an index into the function's body; its size if nothing follows
  Position position;
};

// name: .branchtargets a, b;  or  name: .calltargets f, g;
struct TargetList {
  std::string_view name;
  std::vector<std::string_view> targets;
  Position position;
};

// name: .callprototype (results) _ (parameters);
struct Prototype {
  std::string_view name;
  std::vector<Variable> results, parameters;
  Position position;
};

// A pair of braces. A name is looked up here, then in each parent, then in the function's parameters and
// results, and last in the module.
struct Scope {
  std::optional<std::uint32_t> parent;
  std::vector<Variable> variables;
  std::vector<Label> labels;
  std::vector<TargetList> target_lists;
  std::vector<Prototype> prototypes;
};

// .maxntid 256, 1, 1   .maxnreg 32   .noreturn   .explicitcluster
struct Directive {
  std::string_view name;
  std::vector<std::uint64_t> values;
  Position position;
};

struct Pragma {
  std::string_view text;          // "nounroll"
  std::uint32_t instruction = 0;  // the one that follows it
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  bool defined = false;  // false for a declaration whose body is not in this module
  Linkage linkage = Linkage::kInternal;
  std::vector<Variable> results, parameters;
  std::vector<Directive> directives;
  std::vector<Scope> scopes;  // the first is the body's own
  std::vector<Instruction> body;
  std::vector<Pragma> pragmas;
  Position position;
  Position declared;  // first: no use may come before it

  const Directive* directive(std::string_view wanted) const {
    for (const Directive& candidate : directives) {
      if (candidate.name == wanted) return &candidate;
    }
    return nullptr;
  }
};

// .alias name, target;
struct Alias {
  std::string_view name, target;
  Position position;
};

struct Module {
  std::string file;  // for messages
  std::shared_ptr<const std::string> text;
  // Names that the text only implies: a0 and a1 for a<2>, where that is no range of registers.
  std::shared_ptr<std::deque<std::string>> numbered_names = std::make_shared<std::deque<std::string>>();
  std::uint32_t version = 0;  // 85 for 8.5
  std::vector<std::string_view> targets;
  std::uint32_t architecture = 0;      // 90 for sm_90a
  bool architecture_specific = false;  // as sm_90a is
  // Each name stands once: a definition replaces its declarations.
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::vector<Alias> aliases;
  std::map<std::uint32_t, std::string> source_files;

  // "file:line:column: error: message"
  InputError error(Position position, std::string_view message) const;
};

// Whether two lists of parameters or results agree in all but their names.
bool same_signature(const std::vector<Variable>& left, const std::vector<Variable>& right);

}  // namespace heddle::ptx
