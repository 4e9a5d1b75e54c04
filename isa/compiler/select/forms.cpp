// The PTX instructions, one row for each syntax. A module is checked against these rows when it is loaded.

#include "isa/compiler/select/forms.h"

namespace heddle::select {
namespace {

constexpr ModifierSet kSets[] = {
    {"INT", "s16|u16|s32|u32|s64|u64"},
    {"I8", "s8|u8"},
    {"I32", "s32|u32"},
    {"LONG", "s32|u32|s64|u64"},
    {"BITS", "b16|b32|b64"},
    {"FLOAT", "f16|bf16|f32|f64"},
    {"HALF", "f16|f16x2"},
    {"BFLOAT", "bf16|bf16x2"},
    {"FP8", "e4m3|e5m2"},
    {"DATA", "b8|I8|BITS|INT|f32|f64|b128"},
    {"ROUND", "rn|rz|rm|rp"},
    {"WHOLE", "rni|rzi|rmi|rpi"},
    {"ORDER", "eq|ne|lt|le|gt|ge"},
    {"UORDER", "ORDER|lo|ls|hi|hs"},
    {"FORDER", "ORDER|equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"BOOL", "and|or|xor"},
    {"PART", "b0..b3|h0|h1"},
    {"HALVES", "h0|h1|h10"},
    {"BYTES", "b0..b3|b10|b20|b21|b30..b32|b210|b310|b320|b321|b3210"},
    {"TILE", "m16n16k16|m32n8k16|m8n32k16"},
    {"SP", "sp|sp::ordered_metadata"},
    {"LAYOUT", "row|col"},
    {"CTA", "shared|shared::cta"},
    {"SHARED", "CTA|shared::cluster"},
    {"SPACE", "global|CTA"},
    {"PARAM", "param|param::entry|param::func"},
    {"VEC", "v2|v4|v8"},
    {"SCOPE", "cta|cluster|gpu|sys"},
    {"SEM", "relaxed|acquire|release|acq_rel"},
    {"LDOP", "ca|cg|cs|lu|cv"},
    {"STOP", "wb|cg|cs|wt"},
    {"EVICT", "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate"},
    {"EVICT2", "L2::evict_normal|L2::evict_first|L2::evict_last"},
    {"POLICY", "EVICT2|L2::evict_unchanged"},
    {"FETCH", "L2::64B|L2::128B|L2::256B"},
    {"HINT", "L2::cache_hint"},
    {"TX", "mbarrier::complete_tx::bytes"},
    {"MULTI", "multicast::cluster"},
    {"DIM", "1d|2d|DIM3"},
    {"DIM3", "3d|4d|5d"},
};

constexpr OpcodeClass kNameParts[] = {
    {"mul|mad|madc|mul24|mad24|dp2a", "lo|hi|wide"},
    {"shf", "l|r"},
    {"div", "full"},
    {"cvt", "pack"},
    {"cvta", "to"},
    {"bar|barrier", "cta|cluster|warp|arrive|wait|red"},
    {"fence|membar", "proxy"},
    {"brx", "idx"},
    {"pmevent", "mask"},
    {"createpolicy", "fractional|range|cvt"},
    {"cp", "reduce|async|bulk|prefetch|tensor|mbarrier|arrive|commit_group|wait_group|wait_all"},
    {"mbarrier",
     "init|inval|expect_tx|complete_tx|arrive|arrive_drop|test_wait|try_wait|parity|pending_count"},
    {"st|red", "async"},
    {"tensormap", "replace|cp_fenceproxy"},
    {"wmma", "load|store|mma|a|b|c|d"},
    {"wgmma", "mma_async|fence|commit_group|wait_group"},
    {"setmaxnreg", "inc|dec"},
    {"tex", "base|level|grad"},
};

constexpr MissingFeature kMissingFeatures[] = {
    {{"tcgen05|clusterlaunchcontrol"}, "Blackwell's instructions"},
    {{"suld|sust|sured|suq"}, "surfaces"},
    {{"multimem"}, "multicast addresses"},
    {{"tex|tld4|txq"}, "texture instructions of this form"},
};

constexpr PtxForm kIntegerForms[] = {
    {"add|sub.INT d, a, b", integer_add},
    {"add|sub.sat.s32 d, a, b", packed_integer},
    {"add.s16x2|u16x2 d, a, b", packed_integer},
    {"mul.lo|hi.INT d, a, b", integer_multiply},
    {"mul.wide.s16|u16|s32|u32 d:wide, a, b", integer_multiply},
    {"mad.lo|hi.INT d, a, b, c", integer_multiply},
    {"mad.wide.s16|u16|s32|u32 d:wide, a, b, c:wide", integer_multiply},
    {"mad.hi.sat.s32 d, a, b, c", integer_multiply},
    {"mul24.lo|hi.I32 d, a, b", multiply24},
    {"mad24.lo|hi.I32 d, a, b, c", multiply24},
    {"mad24.hi.sat.s32 d, a, b, c", multiply24},
    {"div|rem.INT d, a, b", integer_divide},
    {"abs.s16|s32|s64 d, a", integer_abs},
    {"neg.s16|s32|s64 d, a", integer_negate},
    {"min|max.INT d, a, b", integer_min_max},
    {"min|max.relu.s32|s16x2 d, a, b", packed_integer},
    {"min|max.s16x2|u16x2 d, a, b", packed_integer},
    {"sad.INT d, a, b, c", sum_of_differences},
    {"dp4a.I32.I32 d, a, b:2, c:u32", dot_product},
    {"dp2a.lo|hi.I32.I32 d, a, b:2, c:u32", dot_product},
    {"add|sub.cc.LONG d, a, b", carry_add},
    {"addc|subc{.cc}.LONG d, a, b", carry_add},
    {"addc|subc.s16|u16 d, a, b", carry_add},
    {"madc.lo.s16|u16 d, a, b, c", carry_multiply_add},
    {"mad.lo|hi.cc.LONG d, a, b, c", carry_multiply_add},
    {"madc.lo|hi{.cc}.LONG d, a, b, c", carry_multiply_add},
};

constexpr PtxForm kBitsForms[] = {
    {"and|or|xor.pred|BITS d, a, b", bitwise},
    {"not.pred|BITS d, a", bitwise},
    {"cnot.BITS d, a", logical_not},
    {"lop3.b32 d?, a, b, c, #table=0..255", truth_table},
    {"lop3.and|or.b32 d?|p, a, b, c, #table=0..255, q:pred", truth_table},
    {"shl.BITS d, a, b:u32", shift},
    {"shr.BITS|INT d, a, b:u32", shift},
    {"shf.l|r.clamp|wrap.b32 d, a, b, c:u32", funnel_shift},
    {"prmt.b32{.f4e|b4e|rc8|ecl|ecr|rc16} d, a, b, c", permute},
    {"popc.b32|b64 d:u32, a", count_ones},
    {"clz.b32|b64 d:u32, a", find_leading},
    {"bfind{.shiftamt}.LONG d:u32, a", find_leading},
    {"fns.b32 d, mask, base, offset:s32", find_nth},
    {"brev.b32|b64 d, a", reverse_bits},
    {"bfe.LONG d, a, start:u32=0..255, length:u32=0..255", extract_field},
    {"bfi.b32|b64 d, a, b, start:u32=0..255, length:u32=0..255", insert_field},
    {"szext.clamp|wrap.I32 d, a, length:u32", extend_bits},
    {"bmsk.clamp|wrap.b32 d:u32, start:u32, length:u32", make_mask},
};

constexpr PtxForm kVideoForms[] = {
    {"vadd|vsub|vabsdiff|vmin|vmax.I32.I32.I32{.sat} d, a{.PART}, b{.PART}", scalar_video},
    {"vadd|vsub|vabsdiff|vmin|vmax.I32.I32.I32{.sat} d{.PART}, a{.PART}, b{.PART}, c", scalar_video},
    {"vadd|vsub|vabsdiff|vmin|vmax.I32.I32.I32{.sat}.add|min|max d, a{.PART}, b{.PART}, c", scalar_video},
    {"vshl|vshr.I32.I32.u32{.sat}.clamp|wrap d, a{.PART}, b{.PART}", scalar_video},
    {"vshl|vshr.I32.I32.u32{.sat}.clamp|wrap d{.PART}, a{.PART}, b{.PART}, c", scalar_video},
    {"vshl|vshr.I32.I32.u32{.sat}.clamp|wrap.add|min|max d, a{.PART}, b{.PART}, c", scalar_video},
    {"vset.I32.I32.ORDER d:u32, a{.PART}, b{.PART}", scalar_video},
    {"vset.I32.I32.ORDER d:u32{.PART}, a{.PART}, b{.PART}, c:u32", scalar_video},
    {"vset.I32.I32.ORDER.add|min|max d:u32, a{.PART}, b{.PART}, c:u32", scalar_video},
    {"vmad.I32.I32.I32{.sat}{.shr7|shr15} d, {-}a{.PART}, {-}b{.PART}, c", video_multiply_add},
    {"vmad.I32.I32.I32{.sat}{.shr7|shr15} d, a{.PART}, b{.PART}, -c", video_multiply_add},
    {"vmad.I32.I32.I32{.sat}{.shr7|shr15} d, -a{.PART}, -b{.PART}, -c", video_multiply_add},
    {"vmad.I32.I32.I32.po{.sat}{.shr7|shr15} d, a{.PART}, b{.PART}, c", video_multiply_add},
    {"vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2.I32.I32.I32{.sat|add} d{.HALVES}, %a{.h00..h33}, "
     "%b{.h00..h33}, %c",
     simd_video},
    {"vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4.I32.I32.I32{.sat|add} d{.BYTES}, %a{.b0000..b7777}, "
     "%b{.b0000..b7777}, %c",
     simd_video},
    {"vset2.I32.I32.ORDER{.add} d{.HALVES}, %a{.h00..h33}, %b{.h00..h33}, %c", simd_video},
    {"vset4.I32.I32.ORDER{.add} d{.BYTES}, %a{.b0000..b7777}, %b{.b0000..b7777}, %c", simd_video},
};

constexpr PtxForm kFloatForms[] = {
    {"add|sub|mul{.ROUND}{.ftz}{.sat}.f32 d, a, b", float_arithmetic},
    {"add|sub|mul{.ROUND}.f64 d, a, b", float_arithmetic},
    {"fma|mad.ROUND{.ftz}{.sat}.f32 d, a, b, c", float_arithmetic},
    {"fma|mad.ROUND.f64 d, a, b, c", float_arithmetic},
    {"div.ROUND{.ftz}.f32 d, a, b", rounded_divide},
    {"div.ROUND.f64 d, a, b", rounded_divide},
    {"rcp.ROUND{.ftz}.f32|f64 d, a", rounded_reciprocal},
    {"sqrt.ROUND{.ftz}.f32 d, a", rounded_root},
    {"sqrt.ROUND.f64 d, a", rounded_root},
    {"abs|neg{.ftz}.f32 d, a", float_sign},
    {"abs|neg.f64 d, a", float_sign},
    {"min|max{.ftz}{.NaN}{.xorsign.abs}.f32 d, a, b", float_min_max},
    {"min|max.f64 d, a, b", float_min_max},
    {"copysign.f32|f64 d, a, b", copy_sign},
};

constexpr PtxForm kHalfForms[] = {
    {"add|sub|mul{.rn}{.ftz}{.sat}.HALF d, a, b", half_arithmetic},
    {"add|sub|mul{.rn}.BFLOAT d, a, b", half_arithmetic},
    {"fma.rn{.ftz}{.sat|relu}.HALF d, a, b, c", half_arithmetic},
    {"fma.ROUND{.oob}{.relu}.BFLOAT d, a, b, c", half_arithmetic},
    {"fma.rn.oob{.sat|relu}.HALF d, a, b, c", half_arithmetic},
    {"abs|neg{.ftz}.HALF d, a", half_arithmetic},
    {"abs|neg.BFLOAT d, a", half_arithmetic},
    {"min|max{.ftz}{.NaN}{.xorsign.abs}.HALF d, a, b", float_min_max},
    {"min|max{.NaN}{.xorsign.abs}.BFLOAT d, a, b", float_min_max},
};

constexpr PtxForm kApproximateForms[] = {
    {"rcp|sqrt|rsqrt|sin|cos|lg2|ex2.approx{.ftz}.f32 d, a", approximate},
    {"tanh.approx.f32 d, a", approximate},
    {"div.approx{.ftz}.f32 d, a, b", approximate_divide},
    {"div.full{.ftz}.f32 d, a, b", approximate_divide},
    {"rcp|rsqrt.approx.ftz.f64 d, a", approximate_double},
    {"rsqrt.approx.f64 d, a", refined_reciprocal_root},
    {"tanh.approx.HALF|BFLOAT d, a", approximate_half},
    {"ex2.approx.HALF d, a", approximate_half},
    {"ex2.approx.ftz.BFLOAT d, a", approximate_half},
};

constexpr PtxForm kCompareForms[] = {
    {"setp.eq|ne{.BOOL}.BITS p?:pred{|q?}, a, b{, c:pred if BOOL}", set_predicate},
    {"setp.ORDER{.BOOL}.s16|s32|s64 p?:pred{|q?}, a, b{, c:pred if BOOL}", set_predicate},
    {"setp.UORDER{.BOOL}.u16|u32|u64 p?:pred{|q?}, a, b{, c:pred if BOOL}", set_predicate},
    {"setp.FORDER{.BOOL}{.ftz}.f32 p?:pred{|q?}, a, b{, c:pred if BOOL}", set_predicate},
    {"setp.FORDER{.BOOL}.f64 p?:pred{|q?}, a, b{, c:pred if BOOL}", set_predicate},
    {"setp.FORDER{.BOOL}{.ftz}.f16 p?:pred, a, b{, c:pred if BOOL}", set_predicate},
    {"setp.FORDER{.BOOL}.bf16 p?:pred, a, b{, %c:pred if BOOL}", set_predicate},
    {"setp.FORDER{.BOOL}{.ftz}.f16x2 p?:pred{|q?}, a, b{, c:pred if BOOL}", set_predicate},
    {"setp.FORDER{.BOOL}.bf16x2 p?:pred{|q?}, a, b{, %c:pred if BOOL}", set_predicate},
    {"set.eq|ne{.BOOL}.I32|f32|f16.BITS d, a:2, b:2{, c:pred if BOOL}", set_value},
    {"set.ORDER{.BOOL}.I32|f32|f16.s16|s32|s64 d, a:2, b:2{, c:pred if BOOL}", set_value},
    {"set.UORDER{.BOOL}.I32|f32|f16.u16|u32|u64 d, a:2, b:2{, c:pred if BOOL}", set_value},
    {"set.FORDER{.BOOL}{.ftz}.I32|f32|f16.f32 d, a:2, b:2{, c:pred if BOOL}", set_value},
    {"set.FORDER{.BOOL}.I32|f32|f16.f64 d, a:2, b:2{, c:pred if BOOL}", set_value},
    {"set.FORDER{.BOOL}{.ftz}.I32|s16|u16|f16.f16 d, a:2, b:2{, c:pred if BOOL}", set_value},
    {"set.FORDER{.BOOL}{.ftz}.I32|f16x2.f16x2 d, a:2, b:2{, c:pred if BOOL}", set_value},
    {"set.eq|ne{.BOOL}.bf16.BITS d:u16, a:2, b:2{, %c:pred if BOOL}", set_value},
    {"set.ORDER{.BOOL}.bf16.s16|s32|s64 d:u16, a:2, b:2{, %c:pred if BOOL}", set_value},
    {"set.UORDER{.BOOL}.bf16.u16|u32|u64 d:u16, a:2, b:2{, %c:pred if BOOL}", set_value},
    {"set.FORDER{.BOOL}.bf16.FLOAT d:u16, a:2, b:2{, %c:pred if BOOL}", set_value},
    {"set.FORDER{.BOOL}.I32|s16|u16.bf16 d, a:2, b:2{, %c:pred if BOOL}", set_value},
    {"set.FORDER{.BOOL}.I32.bf16x2 d, a:2, b:2{, %c:pred if BOOL}", set_value},
    {"set.FORDER{.BOOL}.bf16x2.bf16x2 d:b32, a:2, b:2{, %c:pred if BOOL}", set_value},
    {"selp.BITS|INT|f32|f64 d, a, b, c:pred", select_by_predicate},
    {"slct.BITS|INT|f32|f64.s32 d, a, b, c:2", select_by_sign},
    {"slct{.ftz}.BITS|INT|f32|f64.f32 d, a, b, c:2", select_by_sign},
    {"testp.finite|infinite|number|notanumber|normal|subnormal.f32|f64 p:pred, a", test_class},
};

constexpr PtxForm kConvertForms[] = {
    {"cvt.INT|I8.INT|I8 d+, $a:2+", convert_integer},
    {"cvt.sat.u8.INT|s8 d+, $a:2+", convert_integer},
    {"cvt.sat.s8.INT|u8 d+, $a:2+", convert_integer},
    {"cvt.sat.u16.s8|s16|LONG d+, $a:2+", convert_integer},
    {"cvt.sat.s16.u16|LONG d+, $a:2+", convert_integer},
    {"cvt.sat.u32.s8|s16|s32|s64|u64 d+, $a:2+", convert_integer},
    {"cvt.sat.s32.u32|s64|u64 d+, $a:2+", convert_integer},
    {"cvt.sat.u64.s8|s16|s32|s64 d+, $a:2+", convert_integer},
    {"cvt.sat.s64.u64 d+, $a:2+", convert_integer},
    {"cvt.ROUND{.ftz}{.sat}.f32.INT|I8 d+, a:2+", integer_to_float},
    {"cvt.ROUND{.sat}.f16|f64.INT|I8 d+, a:2+", integer_to_float},
    {"cvt.ROUND.bf16.INT|I8 d, a:2", integer_to_float},
    {"cvt.WHOLE{.ftz}{.sat}.INT|I8.f32 d+, a:2+", float_to_integer},
    {"cvt.WHOLE{.sat}.INT|I8.f16|f64 d+, a:2+", float_to_integer},
    {"cvt.WHOLE.INT|I8.bf16 d, a:2", float_to_integer},
    {"cvt{.WHOLE}{.ftz}{.sat}.f32.f32 d+, a+", convert_within_type},
    {"cvt{.WHOLE}{.sat}.f64.f64 d+, a+", convert_within_type},
    {"cvt{.WHOLE}{.sat}.f16.f16 d+, a+", convert_within_type},
    {"cvt{.WHOLE}.bf16.bf16 d, a", convert_within_type},
    {"cvt{.ftz}{.sat}.f32.f16 d+, a:2+", convert_float},
    {"cvt{.ftz}{.sat}.f64.f32 d+, a:2+", convert_float},
    {"cvt{.sat}.f64.f16 d+, a:2+", convert_float},
    {"cvt{.ROUND}{.ftz}.f32.bf16 d, a:2", convert_float},
    {"cvt{.ROUND}.f16|f64.bf16 d, a:2", convert_float},
    {"cvt{.ROUND}.bf16.f16 d, a:2", convert_float},
    {"cvt.ROUND{.ftz}{.sat}.f16.f32 d+, a:2+", convert_float},
    {"cvt.ROUND{.ftz}{.sat}.f32.f64 d+, a:2+", convert_float},
    {"cvt.ROUND{.sat}.f16.f64 d+, a:2+", convert_float},
    {"cvt.ROUND{.ftz}.bf16.f32 d, a:2", convert_float},
    {"cvt.ROUND.bf16.f64 d, a:2", convert_float},
    {"cvt.rn|rz{.relu}{.satfinite}.f16.f32 d+, a:2+", convert_float},
    {"cvt.rn|rz{.relu}{.satfinite}.bf16.f32 d, a:2", convert_float},
    {"cvt.rn|rz{.relu}{.satfinite}.f16x2.f32 d+, a:2+, b:2+", convert_packed},
    {"cvt.rn|rz{.relu}{.satfinite}.bf16x2.f32 d, a:2, b:2", convert_packed},
    {"cvt.rna{.satfinite}.tf32.f32 d, a:2", convert_to_tf32},
    {"cvt.rn|rz{.relu}{.satfinite}.tf32.f32 d, a:2", convert_to_tf32},
    {"cvt.rn.satfinite{.relu}.e4m3x2|e5m2x2.f32 d, a:2, b:2", convert_packed},
    {"cvt.rn.satfinite{.relu}.e4m3x2|e5m2x2.f16x2 d, a:2", convert_packed},
    {"cvt.rn{.relu}.f16x2.e4m3x2|e5m2x2 d, a:2", convert_packed},
    {"cvt.pack.sat.s16|u16.s32 d:u32+, a:2+, b:2+", pack_integers},
    {"cvt.pack.sat.I8|s4|u4|s2|u2.s32.b32 d:u32+, a:2+, b:2+, c:3+", pack_integers},
};

constexpr PtxForm kCollectiveForms[] = {
    {"shfl.sync.idx|up|down|bfly.b32 d{|p?}, a, b, c, members:u32", shuffle},
    {"shfl.idx|up|down|bfly.b32 d{|p?}, a, b, c", shuffle, true},
    {"vote.sync.any|all|uni.pred d, a, members:u32", vote},
    {"vote.any|all|uni.pred d, a", vote, true},
    {"vote.sync.ballot.b32 d, a:pred, members:u32", vote},
    {"vote.ballot.b32 d, a:pred", vote, true},
    {"match.any.sync.b32|b64 d:u32, a, members:u32", match},
    {"match.all.sync.b32|b64 d?:u32{|p?}, a, members:u32", match},
    {"redux.sync.add|min|max.I32 d, a:u32, members:u32", reduce},
    {"redux.sync.BOOL.b32 d:u32, a:u32, members:u32", reduce},
    {"activemask.b32 d", active_mask},
    {"elect.sync d?:u32|p, members:u32"},
};

constexpr PtxForm kTensorForms[] = {
    {"mma.sync.aligned.m16n8k8|m16n8k16.row.col.f16.f16.f16.f16 d*C, a:2*A, b:3*B, c*C", matrix_multiply},
    {"mma.sync.aligned.m16n8k8|m16n8k16.row.col.f32.f16.f16.f32 d*C, a:2*A, b:3*B, c*C", matrix_multiply},
    {"mma.sync.aligned.m8n8k4.LAYOUT.LAYOUT.f16.f16.f16.f16 d:f16x2*4, a:f16x2*2, b:f16x2*2, c:f16x2*4",
     quad_pair_multiply},
    {"mma.sync.aligned.m8n8k4.LAYOUT.LAYOUT.f32.f16.f16.f16 d*8, a:f16x2*2, b:f16x2*2, c:f16x2*4",
     quad_pair_multiply},
    {"mma.sync.aligned.m8n8k4.LAYOUT.LAYOUT.f32.f16.f16.f32 d*8, a:f16x2*2, b:f16x2*2, c*8",
     quad_pair_multiply},
    {"mma.sync.aligned.m16n8k16|m16n8k32.row.col.f16.FP8.FP8.f16 d*C, a:2*A, b:3*B, c*C", matrix_multiply},
    {"mma.sync.aligned.m16n8k16|m16n8k32.row.col.f32.FP8.FP8.f32 d*C, a:2*A, b:3*B, c*C", matrix_multiply},
    {"mma.sync.aligned.m16n8k8|m16n8k16.row.col.f32.bf16.bf16.f32 d*C, a:2*A, b:3*B, c*C", matrix_multiply},
    {"mma.sync.aligned.m16n8k4|m16n8k8.row.col.f32.tf32.tf32.f32 d*C, a:2*A, b:3*B, c*C", matrix_multiply},
    {"mma.sync.aligned.m8n8k16|m16n8k16|m16n8k32.row.col{.satfinite}.s32.I8.I8.s32 d*C, a:2*A, b:3*B, c*C",
     matrix_multiply},
    {"mma.sync.aligned.m8n8k32|m16n8k32|m16n8k64.row.col{.satfinite}.s32.s4|u4.s4|u4.s32 d*C, a:2*A, b:3*B, "
     "c*C",
     matrix_multiply},
    {"mma.sync.aligned.m8n8k4|m16n8k4|m16n8k8|m16n8k16.row.col{.ROUND}.f64.f64.f64.f64 d*C, a*A, b*B, c*C",
     matrix_multiply},
    {"mma.sync.aligned.m8n8k128|m16n8k128|m16n8k256.row.col.s32.b1.b1.s32.and|xor.popc d*C, a:2*A, b:3*B, "
     "c*C",
     matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0..3",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k32.row.col.f16.f16.f16.f16 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0..1",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0..3",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0..1",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0..3",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0..1",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0..3",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k16.row.col.f32.tf32.tf32.f32 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0..1",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k64.row.col.f32.FP8.FP8.f32 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k32.row.col{.satfinite}.s32.I8.I8.s32 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0..1",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k64.row.col{.satfinite}.s32.I8.I8.s32 d*C, a:2*A, b:3*B, c*C, %e:b32, #f=0",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k64.row.col{.satfinite}.s32.s4|u4.s4|u4.s32 d*C, a:2*A, b:3*B, c*C, %e:b32, "
     "#f=0..1",
     sparse_matrix_multiply},
    {"mma.SP.sync.aligned.m16n8k128.row.col{.satfinite}.s32.s4|u4.s4|u4.s32 d*C, a:2*A, b:3*B, c*C, %e:b32, "
     "#f=0",
     sparse_matrix_multiply},
    {"wmma.load.a.sync.aligned.LAYOUT.TILE{.SPACE}.f16|bf16|I8 d*A, [a]{, stride:u32}", tile_access},
    {"wmma.load.b.sync.aligned.LAYOUT.TILE{.SPACE}.f16|bf16|I8 d*B, [a]{, stride:u32}", tile_access},
    {"wmma.load.a|b.sync.aligned.LAYOUT.m16n16k8{.SPACE}.tf32 d*A, [a]{, stride:u32}", tile_access},
    {"wmma.load.a.sync.aligned.row.m8n8k32{.SPACE}.s4|u4 d*A, [a]{, stride:u32}", tile_access},
    {"wmma.load.b.sync.aligned.col.m8n8k32{.SPACE}.s4|u4 d*B, [a]{, stride:u32}", tile_access},
    {"wmma.load.a.sync.aligned.row.m8n8k128{.SPACE}.b1 d*A, [a]{, stride:u32}", tile_access},
    {"wmma.load.b.sync.aligned.col.m8n8k128{.SPACE}.b1 d*B, [a]{, stride:u32}", tile_access},
    {"wmma.load.a|b.sync.aligned.LAYOUT.m8n8k4{.SPACE}.f64 d*A, [a]{, stride:u32}", tile_access},
    {"wmma.load.c.sync.aligned.LAYOUT.TILE{.SPACE}.f16|f32|s32 d*C, [a]{, stride:u32}", tile_access},
    {"wmma.load.c.sync.aligned.LAYOUT.m16n16k8{.SPACE}.f32 d*C, [a]{, stride:u32}", tile_access},
    {"wmma.load.c.sync.aligned.LAYOUT.m8n8k32|m8n8k128{.SPACE}.s32 d*C, [a]{, stride:u32}", tile_access},
    {"wmma.load.c.sync.aligned.LAYOUT.m8n8k4{.SPACE}.f64 d*C, [a]{, stride:u32}", tile_access},
    {"wmma.store.d.sync.aligned.LAYOUT.TILE{.SPACE}.f16|f32|s32 [a], b*C{, stride:u32}", tile_access},
    {"wmma.store.d.sync.aligned.LAYOUT.m16n16k8{.SPACE}.f32 [a], b*C{, stride:u32}", tile_access},
    {"wmma.store.d.sync.aligned.LAYOUT.m8n8k32|m8n8k128{.SPACE}.s32 [a], b*C{, stride:u32}", tile_access},
    {"wmma.store.d.sync.aligned.LAYOUT.m8n8k4{.SPACE}.f64 [a], b*C{, stride:u32}", tile_access},
    {"wmma.mma.sync.aligned.LAYOUT.LAYOUT.TILE.f16|f32.f16|f32 d*C, a:f16*A, b:f16*B, c:2*C", tile_multiply},
    {"wmma.mma.sync.aligned.LAYOUT.LAYOUT.TILE.f32.bf16.bf16.f32 d*C, a:2*A, b:3*B, c*C", tile_multiply},
    {"wmma.mma.sync.aligned.LAYOUT.LAYOUT.m16n16k8.f32.tf32.tf32.f32 d*C, a:2*A, b:3*B, c*C", tile_multiply},
    {"wmma.mma.sync.aligned.LAYOUT.LAYOUT.TILE.s32.s8.s8.s32{.satfinite} d*C, a:2*A, b:3*B, c*C",
     tile_multiply},
    {"wmma.mma.sync.aligned.LAYOUT.LAYOUT.TILE.s32.u8.u8.s32{.satfinite} d*C, a:2*A, b:3*B, c*C",
     tile_multiply},
    {"wmma.mma.sync.aligned.row.col.m8n8k32.s32.s4.s4.s32{.satfinite} d*C, a:2*A, b:3*B, c*C", tile_multiply},
    {"wmma.mma.sync.aligned.row.col.m8n8k32.s32.u4.u4.s32{.satfinite} d*C, a:2*A, b:3*B, c*C", tile_multiply},
    {"wmma.mma.and|xor.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32 d*C, a:2*A, b:3*B, c*C",
     tile_multiply},
    {"wmma.mma.sync.aligned.LAYOUT.LAYOUT.m8n8k4{.ROUND}.f64.f64.f64.f64 d*C, a*A, b*B, c*C", tile_multiply},
    {"movmatrix.sync.aligned.m8n8.trans.b16 d:b32, %a:b32", transpose_matrix},
    {"ldmatrix.sync.aligned.m8n8.x1|x2|x4{.trans}{.CTA}.b16 d:b32*X, [a]"},
    {"stmatrix.sync.aligned.m8n8.x1|x2|x4{.trans}{.CTA}.b16 [a], b:b32*X"},
};

constexpr PtxForm kWarpgroupForms[] = {
    {"wgmma.mma_async.sync{.aligned}.m64nNk16.f16|f32.f16.f16 d*C, a:u64, b:u64, adds:pred=bit, #sa=sign, "
     "#sb=sign, #ta=bit, #tb=bit"},
    {"wgmma.mma_async.sync{.aligned}.m64nNk16.f16|f32.f16.f16 d*C, a:2*A, b:u64, adds:pred=bit, #sa=sign, "
     "#sb=sign, #tb=bit"},
    {"wgmma.mma_async.sync{.aligned}.m64nNk16.f32.bf16.bf16 d*C, a:u64, b:u64, adds:pred=bit, #sa=sign, "
     "#sb=sign, #ta=bit, #tb=bit"},
    {"wgmma.mma_async.sync{.aligned}.m64nNk16.f32.bf16.bf16 d*C, a:2*A, b:u64, adds:pred=bit, #sa=sign, "
     "#sb=sign, #tb=bit"},
    {"wgmma.mma_async.sync{.aligned}.m64nNk8.f32.tf32.tf32 d*C, a:u64, b:u64, adds:pred=bit, #sa=sign, "
     "#sb=sign"},
    {"wgmma.mma_async.sync{.aligned}.m64nNk8.f32.tf32.tf32 d*C, a:2*A, b:u64, adds:pred=bit, #sa=sign, "
     "#sb=sign"},
    {"wgmma.mma_async.sync{.aligned}.m64nNk32.f16|f32.FP8.FP8 d*C, a:u64, b:u64, adds:pred=bit, #sa=sign, "
     "#sb=sign"},
    {"wgmma.mma_async.sync{.aligned}.m64nNk32.f16|f32.FP8.FP8 d*C, a:2*A, b:u64, adds:pred=bit, #sa=sign, "
     "#sb=sign"},
    {"wgmma.mma_async.sync{.aligned}.m64nIk32{.satfinite}.s32.I8.I8 d*C, a:u64, b:u64, adds:pred=bit"},
    {"wgmma.mma_async.sync{.aligned}.m64nIk32{.satfinite}.s32.I8.I8 d*C, a:2*A, b:u64, adds:pred=bit"},
    {"wgmma.mma_async.sync{.aligned}.m64nIk256.s32.b1.b1.and.popc d*C, a:u64, b:u64, adds:pred=bit"},
    {"wgmma.mma_async.sync{.aligned}.m64nIk256.s32.b1.b1.and.popc d*C, a:2*A, b:u64, adds:pred=bit"},
    {"wgmma.mma_async.sp.sync{.aligned}.m64nNk32.f16|f32.f16.f16 d*C, a:u64, b:u64, %e:b32, #f=0..1, "
     "adds:pred=bit, #sa=sign, #sb=sign, #ta=bit, #tb=bit"},
    {"wgmma.mma_async.sp.sync{.aligned}.m64nNk32.f16|f32.f16.f16 d*C, a:2*A, b:u64, %e:b32, #f=0..1, "
     "adds:pred=bit, #sa=sign, #sb=sign, #tb=bit"},
    {"wgmma.mma_async.sp.sync{.aligned}.m64nNk32.f32.bf16.bf16 d*C, a:u64, b:u64, %e:b32, #f=0..1, "
     "adds:pred=bit, #sa=sign, #sb=sign, #ta=bit, #tb=bit"},
    {"wgmma.mma_async.sp.sync{.aligned}.m64nNk32.f32.bf16.bf16 d*C, a:2*A, b:u64, %e:b32, #f=0..1, "
     "adds:pred=bit, #sa=sign, #sb=sign, #tb=bit"},
    {"wgmma.mma_async.sp.sync{.aligned}.m64nNk16.f32.tf32.tf32 d*C, a:u64, b:u64, %e:b32, #f=0..1, "
     "adds:pred=bit, #sa=sign, #sb=sign"},
    {"wgmma.mma_async.sp.sync{.aligned}.m64nNk16.f32.tf32.tf32 d*C, a:2*A, b:u64, %e:b32, #f=0..1, "
     "adds:pred=bit, #sa=sign, #sb=sign"},
    {"wgmma.mma_async.sp.sync{.aligned}.m64nNk64.f16|f32.FP8.FP8 d*C, a:u64, b:u64, %e:b32, #f=0, "
     "adds:pred=bit, #sa=sign, #sb=sign"},
    {"wgmma.mma_async.sp.sync{.aligned}.m64nNk64.f16|f32.FP8.FP8 d*C, a:2*A, b:u64, %e:b32, #f=0, "
     "adds:pred=bit, #sa=sign, #sb=sign"},
    {"wgmma.mma_async.sp.sync{.aligned}.m64nIk64{.satfinite}.s32.I8.I8 d*C, a:u64, b:u64, %e:b32, #f=0, "
     "adds:pred=bit"},
    {"wgmma.mma_async.sp.sync{.aligned}.m64nIk64{.satfinite}.s32.I8.I8 d*C, a:2*A, b:u64, %e:b32, #f=0, "
     "adds:pred=bit"},
    {"wgmma.fence|commit_group.sync{.aligned}"},
    {"wgmma.wait_group.sync{.aligned} #groups=natural"},
    {"setmaxnreg.inc|dec.sync.aligned.u32 #registers=8n&24..256"},
};

constexpr PtxForm kTextureForms[] = {
    {"tex{.base}.1d|2d|3d|a1d|a2d.v4.I32|f32.s32|f32 d*4{|p}, [texture coordinates]", read_texture},
    {"tex{.base}.cube|acube.v4.I32|f32.f32 d*4{|p}, [texture coordinates]", read_texture},
    {"tex.level.1d|2d|3d|a1d|a2d|cube|acube.v4.I32|f32.f32 d*4{|p}, [texture coordinates], level:2",
     read_texture},
    {"tex.grad.1d|2d|3d|a1d|a2d|cube|acube.v4.I32|f32.f32 d*4{|p}, [texture coordinates], x:2*G, y:2*G",
     read_texture},
    {"tld4.r|g|b|a.2d|a2d|cube|acube.v4.I32|f32.f32 d*4{|p}, [texture coordinates]", read_texture},
    {"txq.width|height|depth|array_size.b32 d, [texture]", query_texture},
    {"istypep.texref|samplerref|surfref p:pred, a:u64", test_handle},
};

constexpr PtxForm kMoveForms[] = {
    {"mov.pred|BITS|INT|b128 d, $&a"},
    {"mov.f32|f64 d, a"},
    {"mov.v2|v4.BITS|INT|f32|f64 d*V, $a*V"},
    {"mov.BITS|b128 d, $a*P"},
    {"mov.BITS|b128 d*P, $&a"},
    {"cvta.global|SHARED|local|const|param|param::entry.u64 d, &a"},
    {"cvta.to.global|SHARED|local|const|param|param::entry.u64 d, a"},
    {"isspacep.global|SHARED|local|const|param|param::entry p:pred, a:u64"},
    {"isspacep.global|SHARED|local|const|param|param::entry p:pred, a:u32"},
    {"alloca.u32|u64 d, size{, #alignment=2^n}"},
    {"stacksave.u32|u64 d"},
    {"stackrestore.u32|u64 %a"},
};

constexpr PtxForm kMemoryForms[] = {
    {"ld{.weak}{.global|SHARED|local|const|PARAM}{.LDOP|EVICT}{.HINT}{.FETCH}{.VEC}.DATA d+*V, [a]{, "
     "policy:u64 if HINT}"},
    {"ld{.weak}{.global}{.LDOP|EVICT}{.HINT}{.FETCH}{.VEC}.DATA d+*V, [a].unified{, policy:u64 if HINT}"},
    {"ld.global.nc{.ca|cg|cs|EVICT}{.HINT}{.FETCH}{.VEC}.DATA d+*V, [a]{, policy:u64 if HINT}"},
    {"ld.global{.nc}{.EVICT}.EVICT2{.HINT}{.FETCH}.v8.b32|I32|f32 d+*V, [a]{, policy:u64 if HINT}"},
    {"ld.global{.nc}{.EVICT}.EVICT2{.HINT}{.FETCH}.v4.b64|s64|u64|f64 d+*V, [a]{, policy:u64 if HINT}"},
    {"ld.volatile{.global|SHARED}{.FETCH}{.VEC}.DATA d+*V, [a]"},
    {"ld.relaxed|acquire.SCOPE{.global|SHARED}{.EVICT}{.HINT}{.FETCH}{.VEC}.DATA d+*V, [a]{, policy:u64 if "
     "HINT}"},
    {"ld.mmio.relaxed.sys{.global}.DATA d+*V, [a]"},
    {"ldu{.global}{.v2|v4}.DATA d+*V, [a]"},
    {"st{.weak}{.global|SHARED|local|param|param::func}{.STOP|EVICT}{.HINT}{.VEC}.DATA [a], b+*V{, "
     "policy:u64 if HINT}"},
    {"st{.global}{.EVICT}.EVICT2{.HINT}.v8.b32|I32|f32 [a], b+*V{, policy:u64 if HINT}"},
    {"st{.global}{.EVICT}.EVICT2{.HINT}.v4.b64|s64|u64|f64 [a], b+*V{, policy:u64 if HINT}"},
    {"st.volatile{.global|SHARED}{.VEC}.DATA [a], b+*V"},
    {"st.relaxed|release.SCOPE{.global|SHARED}{.EVICT}{.HINT}{.VEC}.DATA [a], b+*V{, policy:u64 if HINT}"},
    {"st.mmio.relaxed.sys{.global}.DATA [a], b+*V"},
    {"prefetch{.global|local}.L1|L2 [a]"},
    {"prefetch{.global}.L2::evict_last|L2::evict_normal [a]"},
    {"prefetch{.const|param}.tensormap [a]"},
    {"prefetchu.L1 [a]"},
    {"applypriority{.global}.L2::evict_normal [a], #size=128"},
    {"discard{.global}.L2 [a], #size=128"},
    {"createpolicy.fractional.POLICY{.L2::evict_first|L2::evict_unchanged}.b64 d:u64{, fraction:f32=share}"},
    {"createpolicy.range{.global}.POLICY{.L2::evict_first|L2::evict_unchanged}.b64 d:u64, [a], primary:u32, "
     "total:u32"},
    {"createpolicy.cvt.L2.b64 d:u64, a:u64"},
};

constexpr PtxForm kAtomicForms[] = {
    {"atom{.SEM}{.SCOPE}{.global|SHARED}.BOOL|exch{.HINT}.b32|b64 d?, [a], b{, policy:u64 if HINT}"},
    {"atom{.SEM}{.SCOPE}{.global|SHARED}.exch{.HINT}.b128 d?, [a], b{, policy:u64 if HINT}"},
    {"atom{.SEM}{.SCOPE}{.global|SHARED}.cas.BITS|b128 d?, [a], b, c"},
    {"atom{.SEM}{.SCOPE}{.global|SHARED}.add{.HINT}.I32|u64|f32|f64 d?, [a], b{, policy:u64 if HINT}"},
    {"atom{.SEM}{.SCOPE}{.global|SHARED}.inc|dec{.HINT}.u32 d?, [a], b{, policy:u64 if HINT}"},
    {"atom{.SEM}{.SCOPE}{.global|SHARED}.min|max{.HINT}.LONG d?, [a], b{, policy:u64 if HINT}"},
    {"atom{.SEM}{.SCOPE}{.global|SHARED}.add.noftz{.HINT}.HALF|BFLOAT d?, [a], b{, policy:u64 if HINT}"},
    {"atom{.SEM}{.SCOPE}{.global}.add{.HINT}.v2|v4.f32 d?*V, [a], b*V{, policy:u64 if HINT}"},
    {"atom{.SEM}{.SCOPE}{.global}.add|min|max.noftz{.HINT}.VEC.HALF|BFLOAT d?*V, [a], b*V{, policy:u64 if "
     "HINT}"},
    {"red{.relaxed|release}{.SCOPE}{.global|SHARED}.BOOL{.HINT}.b32|b64 [a], b{, policy:u64 if HINT}"},
    {"red{.relaxed|release}{.SCOPE}{.global|SHARED}.add{.HINT}.I32|u64|f32|f64 [a], b{, policy:u64 if HINT}"},
    {"red{.relaxed|release}{.SCOPE}{.global|SHARED}.inc|dec{.HINT}.u32 [a], b{, policy:u64 if HINT}"},
    {"red{.relaxed|release}{.SCOPE}{.global|SHARED}.min|max{.HINT}.LONG [a], b{, policy:u64 if HINT}"},
    {"red{.relaxed|release}{.SCOPE}{.global|SHARED}.add.noftz{.HINT}.HALF|BFLOAT [a], b{, policy:u64 if "
     "HINT}"},
    {"red{.relaxed|release}{.SCOPE}{.global}.add{.HINT}.v2|v4.f32 [a], b*V{, policy:u64 if HINT}"},
    {"red{.relaxed|release}{.SCOPE}{.global}.add|min|max.noftz{.HINT}.VEC.HALF|BFLOAT [a], b*V{, policy:u64 "
     "if HINT}"},
    {"membar.cta|gl|sys"},
    {"fence{.sc|acq_rel|acquire|release}.SCOPE"},
    {"fence.mbarrier_init.release.cluster"},
    {"fence.acquire.sync_restrict::shared::cluster.cluster"},
    {"fence.release.sync_restrict::shared::cta.cluster"},
    {"fence|membar.proxy.alias"},
    {"fence.proxy.async{.global|shared::cta|shared::cluster}"},
    {"fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster{.global|SHARED}"},
    {"fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster{.global|SHARED}"},
    {"fence.proxy.tensormap::generic.release.SCOPE{.global|SHARED}"},
    {"fence.proxy.tensormap::generic.acquire.SCOPE [a], #size=128"},
};

constexpr PtxForm kAsynchronousForms[] = {
    {"cp.async.ca.CTA.global{.HINT}{.FETCH} [to], [from], #size=4|8|16{, read:u32=size}{, policy:u64 if "
     "HINT}"},
    {"cp.async.ca.CTA.global{.HINT}{.FETCH} [to], [from], #size=4|8|16, %ignore:pred{, policy:u64 if HINT}"},
    {"cp.async.cg.CTA.global{.HINT}{.FETCH} [to], [from], #size=16{, read:u32=size}{, policy:u64 if HINT}"},
    {"cp.async.cg.CTA.global{.HINT}{.FETCH} [to], [from], #size=16, %ignore:pred{, policy:u64 if HINT}"},
    {"cp.async.commit_group|wait_all"},
    {"cp.async.wait_group #groups"},
    {"cp.async.mbarrier.arrive{.noinc}{.CTA}.b64 [a]"},
    {"mbarrier.init{.CTA}.b64 [a], count:u32"},
    {"mbarrier.inval{.CTA}.b64 [a]"},
    {"mbarrier.expect_tx|complete_tx{.relaxed.cta|cluster}{.SHARED}.b64 [a], bytes:u32"},
    {"mbarrier.arrive|arrive_drop{.release|relaxed.cta|cluster}{.CTA}.b64 d?:u64, [a]{, count:u32=positive}"},
    {"mbarrier.arrive|arrive_drop{.release|relaxed.cta|cluster}.shared::cluster.b64 _, [a]{, "
     "count:u32=positive}"},
    {"mbarrier.arrive|arrive_drop.expect_tx{.release|relaxed.cta|cluster}{.CTA}.b64 d?:u64, [a], bytes:u32"},
    {"mbarrier.arrive|arrive_drop.expect_tx{.release|relaxed.cta|cluster}.shared::cluster.b64 _, [a], "
     "bytes:u32"},
    {"mbarrier.arrive|arrive_drop.noComplete{.release.cta}{.CTA}.b64 d?:u64, [a], count:u32=positive"},
    {"mbarrier.test_wait{.acquire|relaxed.cta|cluster}{.CTA}.b64 p:pred, [a], state:u64"},
    {"mbarrier.test_wait.parity{.acquire|relaxed.cta|cluster}{.CTA}.b64 p:pred, [a], parity:u32=bit"},
    {"mbarrier.try_wait{.acquire|relaxed.cta|cluster}{.CTA}.b64 p:pred, [a], state:u64{, time:u32}"},
    {"mbarrier.try_wait.parity{.acquire|relaxed.cta|cluster}{.CTA}.b64 p:pred, [a], parity:u32=bit{, "
     "time:u32}"},
    {"mbarrier.pending_count.b64 d:u32, state:u64"},
};

constexpr PtxForm kBulkForms[] = {
    {"cp.async.bulk.shared::cta.global.TX{.HINT} [to], [from], size:u32=16n&0..1048560, [a]{, policy:u64 if "
     "HINT}"},
    {"cp.async.bulk.shared::cluster.global.TX{.MULTI}{.HINT} [to], [from], size:u32=16n&0..1048560, [a]{, "
     "mask:u16 if MULTI}{, policy:u64 if HINT}"},
    {"cp.async.bulk.shared::cluster.shared::cta.TX [to], [from], size:u32=16n&0..1048560, [a]"},
    {"cp.async.bulk.global.shared::cta.bulk_group{.HINT} [to], [from], size:u32=16n&0..1048560{, policy:u64 "
     "if HINT}"},
    {"cp.async.bulk.prefetch.L2.global{.HINT} [a], size:u32=16n&0..1048560{, policy:u64 if HINT}"},
    {"cp.reduce.async.bulk.shared::cluster.shared::cta.TX.BOOL.b32 [to], [from], size:u32=16n&0..1048560, "
     "[a]"},
    {"cp.reduce.async.bulk.shared::cluster.shared::cta.TX.add.I32|u64 [to], [from], size:u32=16n&0..1048560, "
     "[a]"},
    {"cp.reduce.async.bulk.shared::cluster.shared::cta.TX.inc|dec.u32 [to], [from], size:u32=16n&0..1048560, "
     "[a]"},
    {"cp.reduce.async.bulk.shared::cluster.shared::cta.TX.min|max.I32 [to], [from], size:u32=16n&0..1048560, "
     "[a]"},
    {"cp.reduce.async.bulk.global.shared::cta.bulk_group{.HINT}.BOOL.b32|b64 [to], [from], "
     "size:u32=16n&0..1048560{, policy:u64 if HINT}"},
    {"cp.reduce.async.bulk.global.shared::cta.bulk_group{.HINT}.add.I32|u64|f32|f64 [to], [from], "
     "size:u32=16n&0..1048560{, policy:u64 if HINT}"},
    {"cp.reduce.async.bulk.global.shared::cta.bulk_group{.HINT}.add.noftz.f16|bf16 [to], [from], "
     "size:u32=16n&0..1048560{, policy:u64 if HINT}"},
    {"cp.reduce.async.bulk.global.shared::cta.bulk_group{.HINT}.inc|dec.u32 [to], [from], "
     "size:u32=16n&0..1048560{, policy:u64 if HINT}"},
    {"cp.reduce.async.bulk.global.shared::cta.bulk_group{.HINT}.min|max.LONG|f16|bf16 [to], [from], "
     "size:u32=16n&0..1048560{, policy:u64 if HINT}"},
    {"cp.async.bulk.tensor.DIM.shared::cta.global{.tile}.TX{.HINT} [to], [map coordinates], [a]{, policy:u64 "
     "if HINT}"},
    {"cp.async.bulk.tensor.DIM.shared::cluster.global{.tile}.TX{.MULTI}{.HINT} [to], [map coordinates], "
     "[a]{, mask:u16 if MULTI}{, policy:u64 if HINT}"},
    {"cp.async.bulk.prefetch.tensor.DIM.L2.global{.tile}{.HINT} [map coordinates]{, policy:u64 if HINT}"},
    {"cp.async.bulk.tensor.DIM3.shared::cta.global.im2col.TX{.HINT} [to], [map coordinates], [a], "
     "offsets:u16*O{, policy:u64 if HINT}"},
    {"cp.async.bulk.tensor.DIM3.shared::cluster.global.im2col.TX{.MULTI}{.HINT} [to], [map coordinates], "
     "[a], offsets:u16*O{, mask:u16 if MULTI}{, policy:u64 if HINT}"},
    {"cp.async.bulk.prefetch.tensor.DIM3.L2.global.im2col{.HINT} [map coordinates], offsets:u16*O{, "
     "policy:u64 if HINT}"},
    {"cp.async.bulk.tensor.DIM.global.shared::cta{.tile}.bulk_group{.HINT} [map coordinates], [from]{, "
     "policy:u64 if HINT}"},
    {"cp.reduce.async.bulk.tensor.DIM.global.shared::cta.BOOL|add|min|max|inc|dec{.tile}.bulk_group{.HINT} "
     "[map coordinates], [from]{, policy:u64 if HINT}"},
    {"cp.async.bulk.tensor.DIM3.global.shared::cta.im2col_no_offs.bulk_group{.HINT} [map coordinates], "
     "[from]{, policy:u64 if HINT}"},
    {"cp.reduce.async.bulk.tensor.DIM3.global.shared::cta.BOOL|add|min|max|inc|dec.im2col_no_offs.bulk_group{"
     ".HINT} [map coordinates], [from]{, policy:u64 if HINT}"},
    {"cp.async.bulk.commit_group"},
    {"cp.async.bulk.wait_group{.read} #groups"},
    {"tensormap.replace.tile.global_address{.global|shared::cta}.b1024.b64 [a], b"},
    {"tensormap.replace.tile.global_stride{.global|shared::cta}.b1024.b64 [a], #dimension=0..4, b"},
    {"tensormap.replace.tile.rank{.global|shared::cta}.b1024.b32 [a], b"},
    {"tensormap.replace.tile.box_dim|global_dim|element_stride{.global|shared::cta}.b1024.b32 [a], "
     "#dimension=0..4, b"},
    {"tensormap.replace.tile.elemtype{.global|shared::cta}.b1024.b32 [a], #b=0..12"},
    {"tensormap.replace.tile.interleave_layout{.global|shared::cta}.b1024.b32 [a], #b=0..2"},
    {"tensormap.replace.tile.swizzle_mode{.global|shared::cta}.b1024.b32 [a], #b=0..3"},
    {"tensormap.replace.tile.fill_mode{.global|shared::cta}.b1024.b32 [a], #b=0..1"},
    {"tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.SCOPE.sync.aligned [to], [from], "
     "#size=128"},
};

constexpr PtxForm kClusterForms[] = {
    {"mapa{.shared::cluster}.LONG d, &a, rank:u32"},
    {"getctarank{.shared::cluster}.LONG d:u32, &a"},
    {"barrier.cluster.arrive{.release|relaxed}{.aligned}"},
    {"barrier.cluster.wait{.acquire}{.aligned}"},
    {"st.async.cluster{.shared::cluster}.TX{.v2|v4}.b32|b64|LONG|f32|f64 [a], b*V, [mbarrier]"},
    {"st.async{.weak}{.SHARED}.TX{.v2|v4}.b32|b64|LONG|f32|f64 [a], b*V, [mbarrier]"},
    {"red.async.relaxed.cluster{.shared::cluster}.TX.BOOL.b32 [a], b, [mbarrier]"},
    {"red.async.relaxed.cluster{.shared::cluster}.TX.add.LONG [a], b, [mbarrier]"},
    {"red.async.relaxed.cluster{.shared::cluster}.TX.inc|dec.u32 [a], b, [mbarrier]"},
    {"red.async.relaxed.cluster{.shared::cluster}.TX.min|max.I32 [a], b, [mbarrier]"},
};

constexpr PtxForm kControlForms[] = {
    {"bra{.uni} target:label"},
    {"brx.idx{.uni} index:u32, targets:labels"},
    {"call{.uni} ..."},
    {"ret{.uni}"},
    {"exit|trap|brkpt"},
    {"bar{.cta}.sync a:u32=0..15{, threads:u32=32n}"},
    {"bar{.cta}.arrive a:u32=0..15, threads:u32=32n&positive"},
    {"bar{.cta}.red.popc.u32 d, a:u32=0..15{, threads:u32=32n}, c:pred"},
    {"bar{.cta}.red.and|or.pred d, a:u32=0..15{, threads:u32=32n}, c"},
    {"barrier{.cta}.sync{.aligned} a:u32=0..15{, threads:u32=32n}"},
    {"barrier{.cta}.arrive{.aligned} a:u32=0..15, threads:u32=32n&positive"},
    {"barrier{.cta}.red.popc{.aligned}.u32 d, a:u32=0..15{, threads:u32=32n}, c:pred"},
    {"barrier{.cta}.red.and|or{.aligned}.pred d, a:u32=0..15{, threads:u32=32n}, c"},
    {"bar.warp.sync members:u32"},
    {"nanosleep.u32 time:u32"},
    {"griddepcontrol.wait|launch_dependents"},
    {"pmevent #event=0..15"},
    {"pmevent.mask #events=0..65535"},
};

constexpr PtxFamily kFamilies[] = {
    {"Integer arithmetic", kIntegerForms},
    {"Logic, shifts and bit fields", kBitsForms},
    {"Video", kVideoForms},
    {"FP32 and FP64", kFloatForms},
    {"FP16 and BF16", kHalfForms},
    {"Approximations", kApproximateForms},
    {"Comparison and selection", kCompareForms},
    {"Conversion", kConvertForms},
    {"Across the warp", kCollectiveForms},
    {"Tensor cores", kTensorForms},
    {"Warpgroups", kWarpgroupForms},
    {"Textures", kTextureForms},
    {"Moves and addresses", kMoveForms},
    {"Loads, stores and cache hints", kMemoryForms},
    {"Atomics and fences", kAtomicForms},
    {"Asynchronous copies and their barriers", kAsynchronousForms},
    {"Bulk copies and tensor maps", kBulkForms},
    {"Clusters", kClusterForms},
    {"Control", kControlForms},
};

}  // namespace

std::span<const PtxFamily> ptx_families() { return kFamilies; }
std::span<const ModifierSet> modifier_sets() { return kSets; }
std::span<const MissingFeature> missing_features() { return kMissingFeatures; }
std::span<const OpcodeClass> name_parts() { return kNameParts; }

}  // namespace heddle::select
