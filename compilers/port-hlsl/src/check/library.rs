//! The intrinsics, as rows of one table.
//!
//! A row's `T` is the type that its arguments have in common. Of the rows with one name, the first
//! whose class has that type is taken; if none has, the arguments convert to suit the first.

use crate::typed::scalar::Scalar::{self, *};
use crate::typed::tree::Primitive;
use port_spirv::spec::{BuiltIn, GlslStd450Op as Std, GroupOperation, MemorySemantics, Op};

pub(super) struct Row {
    pub name: &'static str,
    pub class: Class,
    pub parameters: &'static [Slot],
    pub result: Slot,
    pub lowering: Lowering,
}

/// The scalars that `T` may have.
#[derive(Clone, Copy)]
pub(super) enum Class {
    Any,
    Numbers,
    Integers,
    Floats,
    /// Floats of at most 32 bits, for which alone SPIR-V has such functions.
    Short,
    /// Others convert to the first.
    Only(&'static [Scalar]),
    /// Those of this width, and no others.
    Bits(u32),
}

/// The type of a parameter or a result.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    T,
    /// `T`, which must be no matrix.
    V,
    /// A vector of the scalars of `T`; of one lane, such a scalar.
    Lanes(u8),
    /// The shape of `T`, with other scalars.
    Like(Scalar),
    /// A scalar or a vector that has nothing to do with `T`.
    Fixed(Scalar, u8),
    Out(&'static Slot),
    Void,
}

pub(super) enum Lowering {
    /// For floats, signed integers and unsigned ones.
    Standard([Std; 3]),
    /// Likewise.
    Wave([Op; 3], GroupOperation),
    Is(Primitive),
    /// The body of a function of `a`, `b`, `c` and `d`. It knows `T`, its scalar `S` and its number of
    /// lanes `N`; `U`, which has its shape in `uint`s; and its own result `R`.
    Code(&'static str),
    /// `intrinsics` knows it by its name.
    Special,
}

use Class::{Any, Bits, Floats, Integers, Numbers, Only, Short};
use Lowering::{Code, Is, Special, Standard, Wave};
use Slot::{Fixed, Lanes, Like, Out, T, V, Void};

const FLOAT: Class = Only(&[F32, Half, MinF16]);
const UINT: Class = Only(&[U32]);
const BOOL: Class = Only(&[Bool]);
const WORDS: Class = Only(&[U32, I32, MinU16, MinI16]);
const SHORTS: Class = Only(&[U16, I16]);
const LONGS: Class = Only(&[U64, I64]);
const S: Slot = Lanes(1);
const WORD: Slot = Fixed(U32, 1);
const TRUTH: Slot = Fixed(Bool, 1);
const MASK: Slot = Fixed(U32, 4);

const fn row(
    name: &'static str,
    class: Class,
    parameters: &'static [Slot],
    result: Slot,
    lowering: Lowering,
) -> Row {
    Row { name, class, parameters, result, lowering }
}

/// One that takes and gives a `T`.
const fn unary(name: &'static str, class: Class, lowering: Lowering) -> Row {
    row(name, class, &[T], T, lowering)
}

const fn std(op: Std) -> Lowering {
    Is(Primitive::Standard(op))
}

const fn op(op: Op) -> Lowering {
    Is(Primitive::Op(op))
}

const fn wave(op: Op) -> Lowering {
    Is(Primitive::Wave(op, None))
}

const fn barrier(name: &'static str, memory: MemorySemantics, waits: bool) -> Row {
    row(name, Any, &[], Void, Is(Primitive::Barrier(memory, waits)))
}

const fn special(name: &'static str) -> Row {
    row(name, Any, &[], Void, Special)
}

const GROUP: MemorySemantics = MemorySemantics::WORKGROUP_MEMORY;
const DEVICE: MemorySemantics =
    MemorySemantics::UNIFORM_MEMORY.union(MemorySemantics::IMAGE_MEMORY);
const SUM: [Op; 3] = [Op::GroupNonUniformFAdd, Op::GroupNonUniformIAdd, Op::GroupNonUniformIAdd];
const PRODUCT: [Op; 3] =
    [Op::GroupNonUniformFMul, Op::GroupNonUniformIMul, Op::GroupNonUniformIMul];
const AND: [Op; 3] = [Op::GroupNonUniformBitwiseAnd; 3];
const OR: [Op; 3] = [Op::GroupNonUniformBitwiseOr; 3];
const XOR: [Op; 3] = [Op::GroupNonUniformBitwiseXor; 3];
const ALL: GroupOperation = GroupOperation::Reduce;
const BEFORE: GroupOperation = GroupOperation::ExclusiveScan;

/// Code that gives each lane `i` of the result by itself, from `x[i]`.
macro_rules! each {
    ($scalar:literal, $lane:literal) => {
        Code(concat!(
            "S x[N] = { a }; ",
            $scalar,
            " r[N]; [unroll] for (int i = 0; i < N; i++) r[i] = ",
            $lane,
            "; return (R)r;"
        ))
    };
}

/// Code that takes each group of lanes with one mask `b` by itself.
macro_rules! partitioned {
    ($prefix:literal) => {
        Code(concat!(
            "R r = 0; b &= WaveActiveBallot(true);",
            "for (bool done = false; !done;) if (all(b == WaveReadLaneFirst(b))) { r = ",
            $prefix,
            "(a); done = true; } return r;"
        ))
    };
}

pub(super) fn is_intrinsic(name: &str) -> bool {
    !rows_named(name).is_empty()
}

/// Each with its index.
pub(super) fn rows_named(name: &str) -> Vec<(usize, &'static Row)> {
    let (mut found, mut index) = (Vec::new(), 0);
    // An iterator would be many times as slow in a build script.
    while index < TABLE.len() {
        if TABLE[index].name.len() == name.len() && TABLE[index].name == name {
            found.push((index, &TABLE[index]));
        }
        index += 1;
    }
    found
}

/// A name that starts with `_` is for the table's own code.
#[rustfmt::skip]
pub(super) const TABLE: &[Row] = &[
    unary("abs", Only(&[I32, I16, I64, MinI16]), std(Std::SAbs)),
    unary("abs", Floats, std(Std::FAbs)),
    unary("abs", Integers, op(Op::CopyObject)),
    unary("acos", Short, std(Std::Acos)),
    unary("asin", Short, std(Std::Asin)),
    unary("atan", Short, std(Std::Atan)),
    row("atan2", Short, &[T, T], T, std(Std::Atan2)),
    unary("ceil", Floats, std(Std::Ceil)),
    row("clamp", Numbers, &[T, T, T], T, Standard([Std::NClamp, Std::SClamp, Std::UClamp])),
    unary("cos", Short, std(Std::Cos)),
    unary("cosh", Short, std(Std::Cosh)),
    unary("degrees", Floats, Code("return a * 57.295779513082320877;")),
    unary("exp", Short, std(Std::Exp)),
    unary("exp2", Short, std(Std::Exp2)),
    unary("floor", Floats, std(Std::Floor)),
    row("fma", Floats, &[T, T, T], T, std(Std::Fma)),
    row("fmod", Floats, &[T, T], T, op(Op::FRem)),
    unary("frac", Floats, std(Std::Fract)),
    row("frexp", Floats, &[T, Out(&T)], T, Code("S x[N] = { a }, e[N]; for (int i = 0; i < N; i++) { e[i] = _exponent(x[i]); x[i] = _fraction(x[i]); } b = (T)e; return (T)x;")),
    row("_fraction", Floats, &[S], S, Is(Primitive::Split(0))),
    row("_exponent", Floats, &[S], Fixed(I32, 1), Is(Primitive::Split(1))),
    row("isfinite", Floats, &[T], Like(Bool), Code("return !or(isnan(a), isinf(a));")),
    row("isinf", Floats, &[T], Like(Bool), op(Op::IsInf)),
    row("isnan", Floats, &[T], Like(Bool), op(Op::IsNan)),
    row("ldexp", Floats, &[T, T], T, Code("return a * (T)exp2(b);")),
    row("lerp", Floats, &[T, T, T], T, std(Std::FMix)),
    unary("log", Short, std(Std::Log)),
    unary("log10", Short, Code("return log2(a) * 0.30102999566398119521;")),
    unary("log2", Short, std(Std::Log2)),
    row("mad", Integers, &[T, T, T], T, Code("return a * b + c;")),
    row("mad", Floats, &[T, T, T], T, std(Std::Fma)),
    row("max", Numbers, &[T, T], T, Standard([Std::NMax, Std::SMax, Std::UMax])),
    row("min", Numbers, &[T, T], T, Standard([Std::NMin, Std::SMin, Std::UMin])),
    row("modf", Floats, &[T, Out(&T)], T, Code("b = trunc(a); return select(isinf(a), 0, a - b);")),
    row("pow", Short, &[T, T], T, std(Std::Pow)),
    unary("radians", Floats, Code("return a * 0.017453292519943295769;")),
    unary("rcp", Floats, Code("return 1 / a;")),
    unary("round", Floats, std(Std::RoundEven)),
    unary("rsqrt", Floats, std(Std::InverseSqrt)),
    unary("saturate", Floats, Code("return clamp(a, 0, 1);")),
    row("sign", Numbers, &[T], Like(I32), Code("return (R)(a > 0) - (R)(a < 0);")),
    unary("sin", Short, std(Std::Sin)),
    row("sincos", Short, &[T, Out(&T), Out(&T)], Void, Code("b = sin(a); c = cos(a);")),
    unary("sinh", Short, std(Std::Sinh)),
    row("smoothstep", Floats, &[T, T, T], T, Code("T t = saturate((c - a) / (b - a)); return t * t * (3 - 2 * t);")),
    unary("sqrt", Floats, std(Std::Sqrt)),
    row("step", Floats, &[T, T], T, std(Std::Step)),
    unary("tan", Short, std(Std::Tan)),
    unary("tanh", Short, std(Std::Tanh)),
    unary("trunc", Floats, std(Std::Trunc)),

    row("cross", Floats, &[Lanes(3), Lanes(3)], Lanes(3), std(Std::Cross)),
    special("determinant"),
    row("distance", Floats, &[V, V], S, std(Std::Distance)),
    row("dot", Numbers, &[V, V], S, Is(Primitive::Product)),
    row("dst", Numbers, &[Lanes(4), Lanes(4)], Lanes(4), Code("return R(1, a.y * b.y, a.z, b.w);")),
    row("faceforward", Floats, &[V, V, V], T, std(Std::FaceForward)),
    row("length", Floats, &[V], S, std(Std::Length)),
    row("lit", Short, &[S, S, S], Lanes(4), Code("return R(1, max(a, 0), a < 0 || b < 0 ? 0 : pow(b, c), 1);")),
    special("mul"),
    row("normalize", Floats, &[V], T, std(Std::Normalize)),
    row("reflect", Floats, &[V, V], T, std(Std::Reflect)),
    row("refract", Floats, &[V, V, S], T, std(Std::Refract)),
    special("transpose"),

    row("all", BOOL, &[T], S, Is(Primitive::Reduce(Op::All))),
    row("any", BOOL, &[T], S, Is(Primitive::Reduce(Op::Any))),
    row("and", BOOL, &[T, T], T, op(Op::LogicalAnd)),
    row("or", BOOL, &[T, T], T, op(Op::LogicalOr)),
    row("select", Any, &[Like(Bool), T, T], T, Is(Primitive::Select)),

    row("asdouble", UINT, &[T, T], Like(F64), Code("uint x[N] = { a }, y[N] = { b }; double r[N]; for (int i = 0; i < N; i++) r[i] = _double(uint2(x[i], y[i])); return (R)r;")),
    row("_double", Any, &[Fixed(U32, 2)], Fixed(F64, 1), op(Op::Bitcast)),
    row("asfloat", Bits(32), &[T], Like(F32), op(Op::Bitcast)),
    row("asint", Bits(32), &[T], Like(I32), op(Op::Bitcast)),
    row("asuint", Bits(32), &[T], Like(U32), op(Op::Bitcast)),
    row("asuint", Only(&[F64]), &[T, Out(&Like(U32)), Out(&Like(U32))], Void, Code("S x[N] = { a }; uint y[N], z[N]; for (int i = 0; i < N; i++) { y[i] = _words(x[i]).x; z[i] = _words(x[i]).y; } b = (U)y; c = (U)z;")),
    row("_words", Any, &[S], Fixed(U32, 2), op(Op::Bitcast)),
    row("asfloat16", Bits(16), &[T], Like(F16), op(Op::Bitcast)),
    row("asint16", Bits(16), &[T], Like(I16), op(Op::Bitcast)),
    row("asuint16", Bits(16), &[T], Like(U16), op(Op::Bitcast)),
    row("f16tof32", UINT, &[T], Like(F32), each!("float", "_halves(x[i]).x")),
    row("_halves", Any, &[WORD], Fixed(F32, 2), std(Std::UnpackHalf2x16)),
    row("f32tof16", FLOAT, &[T], Like(U32), each!("uint", "_of_halves(float2(x[i], 0))")),
    row("_of_halves", Any, &[Fixed(F32, 2)], WORD, std(Std::PackHalf2x16)),

    row("countbits", WORDS, &[T], Like(U32), op(Op::BitCount)),
    row("countbits", SHORTS, &[T], Like(U32), Code("return countbits((U)a & 0xffff);")),
    row("countbits", LONGS, &[T], Like(U32), Code("return countbits((U)a) + countbits((U)(a >> 32));")),
    row("firstbithigh", WORDS, &[T], Like(U32), Standard([Std::FindUMsb, Std::FindSMsb, Std::FindUMsb])),
    row("firstbithigh", SHORTS, &[T], Like(U32), Code("return firstbithigh((U)select(a < 0, ~a, a));")),
    row("firstbithigh", LONGS, &[T], Like(U32), Code("a = select(a < 0, ~a, a); U high = (U)(a >> 32); return select(high != 0, firstbithigh(high) + 32, firstbithigh((U)a));")),
    row("firstbitlow", WORDS, &[T], Like(U32), std(Std::FindILsb)),
    row("firstbitlow", SHORTS, &[T], Like(U32), Code("return firstbitlow((U)a);")),
    row("firstbitlow", LONGS, &[T], Like(U32), Code("return select((U)a != 0, firstbitlow((U)a), firstbitlow((U)(a >> 32)) | 32);")),
    unary("reversebits", WORDS, op(Op::BitReverse)),
    unary("reversebits", SHORTS, Code("return (T)(reversebits((U)a) >> 16);")),
    unary("reversebits", LONGS, Code("return (T)reversebits((U)a) << 32 | (T)reversebits((U)(a >> 32));")),

    row("AddUint64", UINT, &[V, V], T, Code("S x[N] = { a }, r[N] = { a + b }; for (int i = 1; i < N; i += 2) r[i] += r[i - 1] < x[i - 1]; return (R)r;")),
    row("D3DCOLORtoUBYTE4", Any, &[Fixed(F32, 4)], Fixed(I32, 4), Code("return (int4)(a.zyxw * 255.001953);")),
    row("dot2add", Floats, &[Lanes(2), Lanes(2), Fixed(F32, 1)], Fixed(F32, 1), Code("return dot((float2)a, (float2)b) + c;")),
    row("dot4add_i8packed", Any, &[WORD, WORD, Fixed(I32, 1)], Fixed(I32, 1), Code("return dot(unpack_s8s32(a), unpack_s8s32(b)) + c;")),
    row("dot4add_u8packed", Any, &[WORD, WORD, WORD], WORD, Code("return dot(unpack_u8u32(a), unpack_u8u32(b)) + c;")),
    row("msad4", Any, &[WORD, Fixed(U32, 2), MASK], MASK, Code("int4 bytes = unpack_u8u32(a); for (uint i = 0; i < 4; i++) c[i] += dot(bytes != 0, abs(bytes - (int4)unpack_u8u32(i == 0 ? b.x : b.x >> 8 * i | b.y << 32 - 8 * i))); return c;")),
    row("pack_u8", Integers, &[Lanes(4)], WORD, Code("uint4 bytes = ((uint4)a & 255) << uint4(0, 8, 16, 24); return bytes.x | bytes.y | bytes.z | bytes.w;")),
    row("pack_s8", Integers, &[Lanes(4)], WORD, Code("return pack_u8(a);")),
    row("pack_clamp_u8", Integers, &[Lanes(4)], WORD, Code("return pack_u8(clamp((int4)a, 0, 255));")),
    row("pack_clamp_s8", Integers, &[Lanes(4)], WORD, Code("return pack_u8(clamp((int4)a, -128, 127));")),
    row("unpack_u8u32", Any, &[WORD], MASK, Code("return a >> uint4(0, 8, 16, 24) & 255;")),
    row("unpack_s8s32", Any, &[WORD], Fixed(I32, 4), Code("return (int4)a << int4(24, 16, 8, 0) >> 24;")),
    row("unpack_u8u16", Any, &[WORD], Fixed(U16, 4), Code("return (R)unpack_u8u32(a);")),
    row("unpack_s8s16", Any, &[WORD], Fixed(I16, 4), Code("return (R)unpack_s8s32(a);")),

    row("clip", Numbers, &[T], Void, Code("if (any(a < 0)) discard;")),
    unary("ddx", FLOAT, op(Op::DPdx)),
    unary("ddx_coarse", FLOAT, op(Op::DPdxCoarse)),
    unary("ddx_fine", FLOAT, op(Op::DPdxFine)),
    unary("ddy", FLOAT, op(Op::DPdy)),
    unary("ddy_coarse", FLOAT, op(Op::DPdyCoarse)),
    unary("ddy_fine", FLOAT, op(Op::DPdyFine)),
    unary("fwidth", FLOAT, op(Op::Fwidth)),
    row("GetAttributeAtVertex", Any, &[T, WORD], T, Is(Primitive::AtVertex)),
    // Sample `b` of `a`, in the standard patterns for 1, 2, 4, 8 and 16. They count in sixteenths of a pixel.
    row("_sample_position", Any, &[WORD, WORD], Fixed(F32, 2), Code("int2 at[31] = { 0, 0, 4, 4, -4, -4, -2, -6, 6, -2, -6, 2, 2, 6,
        1, -3, -1, 3, 5, 1, -3, -5, -5, 5, -7, -1, 3, 7, 7, -7,
        1, 1, -1, -3, -3, 2, 4, -1, -5, -2, 2, 5, 5, 3, 3, -5, -2, 6, 0, -7, -4, -6, -6, 4, -8, 0, 7, -4, 6, 7, -7, -8 };
        return at[b < a && a <= 16 ? a - 1 + b : 0] / 16.0;")),
    row("EvaluateAttributeCentroid", FLOAT, &[V], T, Is(Primitive::Interpolate(Std::InterpolateAtCentroid))),
    row("EvaluateAttributeAtSample", FLOAT, &[V, WORD], T, Is(Primitive::Interpolate(Std::InterpolateAtSample))),
    row("EvaluateAttributeSnapped", FLOAT, &[V, Fixed(I32, 2)], T, Is(Primitive::Interpolate(Std::InterpolateAtOffset))),
    row("IsHelperLane", Any, &[], TRUTH, Is(Primitive::Input(BuiltIn::HelperInvocation))),
    row("CheckAccessFullyMapped", Any, &[WORD], TRUTH, op(Op::ImageSparseTexelsResident)),
    unary("NonUniformResourceIndex", Numbers, Is(Primitive::NonUniform)),

    barrier("AllMemoryBarrier", GROUP.union(DEVICE), false),
    barrier("AllMemoryBarrierWithGroupSync", GROUP.union(DEVICE), true),
    barrier("DeviceMemoryBarrier", DEVICE, false),
    barrier("DeviceMemoryBarrierWithGroupSync", DEVICE, true),
    barrier("GroupMemoryBarrier", GROUP, false),
    barrier("GroupMemoryBarrierWithGroupSync", GROUP, true),
    special("InterlockedAdd"), special("InterlockedAnd"), special("InterlockedOr"), special("InterlockedXor"),
    special("InterlockedMax"), special("InterlockedMin"), special("InterlockedExchange"),
    special("InterlockedCompareExchange"), special("InterlockedCompareStore"),
    special("InterlockedCompareExchangeFloatBitwise"), special("InterlockedCompareStoreFloatBitwise"),

    row("WaveGetLaneCount", Any, &[], WORD, Is(Primitive::Input(BuiltIn::SubgroupSize))),
    row("WaveGetLaneIndex", Any, &[], WORD, Is(Primitive::Input(BuiltIn::SubgroupLocalInvocationId))),
    row("WaveIsFirstLane", Any, &[], TRUTH, wave(Op::GroupNonUniformElect)),
    row("WaveActiveAllTrue", Any, &[TRUTH], TRUTH, wave(Op::GroupNonUniformAll)),
    row("WaveActiveAnyTrue", Any, &[TRUTH], TRUTH, wave(Op::GroupNonUniformAny)),
    row("WaveActiveAllEqual", Any, &[T], Like(Bool), each!("bool", "_all_equal(x[i])")),
    row("_all_equal", Any, &[S], TRUTH, wave(Op::GroupNonUniformAllEqual)),
    row("WaveActiveBallot", Any, &[TRUTH], MASK, wave(Op::GroupNonUniformBallot)),
    row("WaveActiveCountBits", Any, &[TRUTH], WORD, Code("return _count(WaveActiveBallot(a));")),
    row("_count", Any, &[MASK], WORD, Is(Primitive::Wave(Op::GroupNonUniformBallotBitCount, Some(ALL)))),
    row("WavePrefixCountBits", Any, &[TRUTH], WORD, Code("return _count_before(WaveActiveBallot(a));")),
    row("_count_before", Any, &[MASK], WORD, Is(Primitive::Wave(Op::GroupNonUniformBallotBitCount, Some(BEFORE)))),
    unary("WaveActiveSum", Numbers, Wave(SUM, ALL)),
    unary("WaveActiveProduct", Numbers, Wave(PRODUCT, ALL)),
    unary("WaveActiveMax", Numbers, Wave([Op::GroupNonUniformFMax, Op::GroupNonUniformSMax, Op::GroupNonUniformUMax], ALL)),
    unary("WaveActiveMin", Numbers, Wave([Op::GroupNonUniformFMin, Op::GroupNonUniformSMin, Op::GroupNonUniformUMin], ALL)),
    unary("WaveActiveBitAnd", Integers, Wave(AND, ALL)),
    unary("WaveActiveBitOr", Integers, Wave(OR, ALL)),
    unary("WaveActiveBitXor", Integers, Wave(XOR, ALL)),
    unary("WavePrefixSum", Numbers, Wave(SUM, BEFORE)),
    unary("WavePrefixProduct", Numbers, Wave(PRODUCT, BEFORE)),
    unary("_prefix_and", Integers, Wave(AND, BEFORE)),
    unary("_prefix_or", Integers, Wave(OR, BEFORE)),
    unary("_prefix_xor", Integers, Wave(XOR, BEFORE)),
    row("WaveMultiPrefixSum", Numbers, &[T, MASK], T, partitioned!("WavePrefixSum")),
    row("WaveMultiPrefixProduct", Numbers, &[T, MASK], T, partitioned!("WavePrefixProduct")),
    row("WaveMultiPrefixBitAnd", Integers, &[T, MASK], T, partitioned!("_prefix_and")),
    row("WaveMultiPrefixBitOr", Integers, &[T, MASK], T, partitioned!("_prefix_or")),
    row("WaveMultiPrefixBitXor", Integers, &[T, MASK], T, partitioned!("_prefix_xor")),
    row("WaveMultiPrefixCountBits", Any, &[TRUTH, MASK], WORD, Code("return _count_before(WaveActiveBallot(a) & b);")),
    row("WaveMatch", Any, &[T], MASK, Code("uint4 r; for (bool done = false; !done;) { done = or(all(a == WaveReadLaneFirst(a)), WaveIsFirstLane()); r = WaveActiveBallot(done); } return r;")),
    unary("WaveReadLaneFirst", Any, wave(Op::GroupNonUniformBroadcastFirst)),
    row("WaveReadLaneAt", Any, &[T, WORD], T, wave(Op::GroupNonUniformShuffle)),
    unary("QuadReadAcrossX", Any, Code("return _across(a, 0);")),
    unary("QuadReadAcrossY", Any, Code("return _across(a, 1);")),
    unary("QuadReadAcrossDiagonal", Any, Code("return _across(a, 2);")),
    row("_across", Any, &[T, WORD], T, wave(Op::GroupNonUniformQuadSwap)),
    row("QuadReadLaneAt", Any, &[T, WORD], T, Code("T x[4] = { _of_quad(a, 0), _of_quad(a, 1), _of_quad(a, 2), _of_quad(a, 3) }; return x[b & 3];")),
    row("_of_quad", Any, &[T, WORD], T, wave(Op::GroupNonUniformQuadBroadcast)),
    row("QuadAll", Any, &[TRUTH], TRUTH, Code("a = and(a, QuadReadAcrossX(a)); return and(a, QuadReadAcrossY(a));")),
    row("QuadAny", Any, &[TRUTH], TRUTH, Code("a = or(a, QuadReadAcrossX(a)); return or(a, QuadReadAcrossY(a));")),
];
