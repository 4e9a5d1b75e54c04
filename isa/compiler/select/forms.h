#pragma once

#include <span>
#include <string_view>

namespace heddle::select {

class Selection;
using Translate = void(Selection&);

// One PTX syntax and its translation. docs/instructions.md explains how `syntax` is written.
struct PtxForm {
  std::string_view syntax;
  Translate* translate = nullptr;  // null for memory and control, which lower/ translates
  bool before_volta = false;       // PTX 6.4 removed it for sm_70 and later
};

struct PtxFamily {
  std::string_view title;
  std::span<const PtxForm> forms;
};

struct ModifierSet {
  std::string_view name, choices;
};

// Instructions of these mnemonics, if they have one of these modifiers or if none is named.
struct OpcodeClass {
  std::string_view mnemonics, modifiers;
};

// Valid PTX that the model lacks: the instructions of the class that fit no form. Only a kernel that uses one
// is refused.
struct MissingFeature {
  OpcodeClass opcodes;
  std::string_view name;  // a plural
};

std::span<const PtxFamily> ptx_families();
std::span<const ModifierSet> modifier_sets();
std::span<const MissingFeature> missing_features();
// The modifiers that are part of an instruction's name. They come first, and keep their order.
std::span<const OpcodeClass> name_parts();

// integer.cpp
Translate integer_add, packed_integer, integer_multiply, multiply24, integer_abs, integer_negate,
    integer_min_max, sum_of_differences, dot_product, carry_add, carry_multiply_add;
// integer_division.cpp
Translate integer_divide;
// bits.cpp
Translate bitwise, logical_not, truth_table, shift, funnel_shift, permute, count_ones, find_leading, find_nth,
    reverse_bits, extract_field, insert_field, extend_bits, make_mask;
// video.cpp
Translate scalar_video, simd_video, video_multiply_add;
// float.cpp
Translate float_arithmetic, float_sign, float_min_max, half_arithmetic, copy_sign, approximate,
    approximate_half, approximate_double, approximate_divide;
// float_division.cpp
Translate rounded_divide, rounded_reciprocal, rounded_root, refined_reciprocal_root;
// compare.cpp
Translate set_predicate, set_value, select_by_predicate, select_by_sign, test_class;
// convert.cpp
Translate convert_integer, integer_to_float, float_to_integer, convert_within_type, convert_float,
    convert_to_tf32, convert_packed, pack_integers;
// collective.cpp
Translate shuffle, vote, match, reduce, active_mask, transpose_matrix;
// tensor.cpp
Translate matrix_multiply, sparse_matrix_multiply, quad_pair_multiply, tile_multiply, tile_access;
// texture.cpp
Translate read_texture, query_texture, test_handle;

}  // namespace heddle::select
