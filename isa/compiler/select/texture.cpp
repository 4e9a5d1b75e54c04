// Reads through texture objects. A texture has one level, so a level of detail or a gradient changes nothing.

#include "isa/machine/texture.h"

#include <span>

#include "isa/compiler/select/forms.h"
#include "isa/compiler/select/selection.h"

namespace heddle::select {
namespace {

Instruction texture_instruction(Selection& s, TextureMode mode) {
  const ptx::Operand& place = s.ptx().operands[1];
  Instruction instruction = make_instruction(Opcode::kTexture, encode(mode));
  const ptx::Operand handle{.name = place.name, .position = place.position};
  for (const Operand word : s.builder().read(handle, ptx::kPairType)) instruction.sources.push_back(word);
  return instruction;
}

// As in NVIDIA's code, the SM divides a direction by its largest component; the texture unit has no divider.
void scale_to_cube(Selection& s, std::span<Operand> direction) {
  const Op larger{Opcode::kFmnmx, MinMaxMode{.maximum = true}};
  const Operand of_two = s.word(larger, {absolute(direction[0]), absolute(direction[1])});
  const Operand largest = s.word(larger, {of_two, absolute(direction[2])});
  const Operand scale = s.word(Opcode::kMufu, {largest});
  for (Operand& component : direction) component = s.word(Opcode::kFmul, {component, scale});
}

}  // namespace

void read_texture(Selection& s) {
  const bool whole = s.type(1).number == Number::kS32;
  const TextureMode mode{
      .geometry = static_cast<TextureGeometry>(s.which({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"})),
      .read = s.is("tld4") ? TextureRead::kGather
              : whole      ? TextureRead::kFetch
                           : TextureRead::kSample,
      .channel = static_cast<std::uint8_t>(s.which({"r", "g", "b", "a"}))};
  Instruction instruction = texture_instruction(s, mode);

  const std::vector<ptx::Operand>& items = s.ptx().operands[1].items;
  if (items.size() != 1) s.fail("separate samplers are not supported");
  const Words coordinates = s.builder().read(items[0], s.type(1).operand);
  for (unsigned index = 0; index < mode.layered() + mode.coordinates(); ++index)
    instruction.sources.push_back(coordinates[index]);
  if (s.has("cube") || s.has("acube")) scale_to_cube(s, std::span(instruction.sources).last(3));

  const ptx::Operand& result = s.ptx().operands[0];
  if (s.has_second_result()) s.fail("sparse textures are not supported");
  for (const Operand word : s.builder().write(result, s.type().operand)) instruction.results.push_back(word);
  s.builder().emit(instruction);
}

void query_texture(Selection& s) {
  Instruction instruction = texture_instruction(s, {.read = TextureRead::kSize});
  for (unsigned index = 0; index < 4; ++index) instruction.results.push_back(s.builder().fresh_register());
  s.builder().emit(instruction);
  s.set(instruction.results[s.which({"width", "height", "depth", "array_size"})]);
}

// The top three bits of a handle mark the three kinds of reference. An object's handle has none of them.
void test_handle(Selection& s) {
  const std::uint32_t mark = kSignBit >> s.which({"surfref", "samplerref", "texref"});
  s.set(kPredicate,
        {s.compare(Compare::kNe, Number::kU32, s.masked(s.value(1, type_named("u64"))[1], mark), kZero)});
}

}  // namespace heddle::select
