//! Typed buffers, which wgpu lacks, as words that the shader converts.

use super::operations::atomic;
use super::resource::{Origin, Use};
use super::table::{Outcome, Table};
use super::words::Words;
use crate::ir::{Image, Instruction, Type, Usage, Value, View};
use crate::rewrite::{Code, add_buffer};
use spirv::{GlslStd450Op as Glsl, ImageFormat, Op, StorageClass};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Channel {
    Float,
    Unorm,
    Snorm,
    Signed,
    Unsigned,
}

/// The formats of one, two and four channels of each kind and width.
const FORMATS: [(Channel, u32, [ImageFormat; 3]); 12] = {
    use ImageFormat::*;
    [
        (Channel::Float, 32, [R32f, Rg32f, Rgba32f]),
        (Channel::Float, 16, [R16f, Rg16f, Rgba16f]),
        (Channel::Unorm, 16, [R16, Rg16, Rgba16]),
        (Channel::Unorm, 8, [R8, Rg8, Rgba8]),
        (Channel::Snorm, 16, [R16Snorm, Rg16Snorm, Rgba16Snorm]),
        (Channel::Snorm, 8, [R8Snorm, Rg8Snorm, Rgba8Snorm]),
        (Channel::Signed, 32, [R32i, Rg32i, Rgba32i]),
        (Channel::Signed, 16, [R16i, Rg16i, Rgba16i]),
        (Channel::Signed, 8, [R8i, Rg8i, Rgba8i]),
        (Channel::Unsigned, 32, [R32ui, Rg32ui, Rgba32ui]),
        (Channel::Unsigned, 16, [R16ui, Rg16ui, Rgba16ui]),
        (Channel::Unsigned, 8, [R8ui, Rg8ui, Rgba8ui]),
    ]
};

/// The format of what is bound for `image`. If nothing says, that is four channels of 32 bits.
pub(super) fn format(
    code: &Code<'_>,
    table: &Table<'_>,
    origin: Origin,
    image: &Image,
) -> ImageFormat {
    let given = ImageFormat::from_u32(table.argument(origin).format).unwrap_or(image.format);
    let fallback = match code.module.ty(image.sampled) {
        Type::Int { signed: true, .. } => ImageFormat::Rgba32i,
        Type::Int { .. } => ImageFormat::Rgba32ui,
        _ => ImageFormat::Rgba32f,
    };
    [given, image.format].into_iter().find(|&it| it != ImageFormat::Unknown).unwrap_or(fallback)
}

/// Does what `inst` does to a typed buffer. `at` is the index that an atomic's pointer was made with.
pub(super) fn access(
    code: &mut Code<'_>,
    table: &mut Table<'_>,
    (origin, image): (Origin, &Image),
    inst: &Instruction,
    at: Option<Value>,
) -> Outcome {
    let (format, argument) = (format(code, table, origin, image), table.argument(origin));
    let found = FORMATS.iter().find_map(|&(channel, width, all)| {
        Some((channel, width, 1u32 << all.iter().position(|&it| it == format)?))
    });
    let (channel, width, channels) =
        found.ok_or_else(|| format!("wgpu has no typed buffer of the format {format:?}"))?;
    let (word, size) = (code.module.uint_type(), width / 8 * channels);
    let usage =
        Use::Storage { writes: image.usage == Usage::Storage || argument.is_written, size: 4 };
    let buffer = table.variable(origin, usage, || {
        add_buffer(code.module, StorageClass::StorageBuffer, (word, 4), None)
    });
    let (at, texel) = match (inst.view(), at, inst.result) {
        (View::Texel { coordinate, fixed, .. }, ..) => (code.value(coordinate), fixed),
        (_, Some(at), _) => {
            let (mut inst, at) = (inst.clone(), code.unsigned(at, 32));
            inst.retarget(code.word(buffer, at).id);
            return Ok(atomic(code, inst));
        }
        (_, _, Some(result)) => {
            let words = code.array_length(buffer, 0);
            let bytes = code.with(Op::IMul, words, 4);
            let texels = code.with(Op::UDiv, bytes, size.into());
            let texels = code.with(Op::ISub, texels, argument.spare_texels.into());
            return Ok(Some(code.cast(texels, result.ty)));
        }
        _ => return Err(format!("wgpu has no `Op{:?}` on a typed buffer", inst.op)),
    };
    let at = code.unsigned(at, 32);
    let first = code.with(Op::IMul, at, size.into());
    let place = |index: u32| Words::bytes(buffer, word, (index * width / 8, Some(first)));
    if let Some(texel) = texel {
        let texel = code.value(texel);
        for (index, lane) in (0..channels).zip(code.split(texel)) {
            let bits = encode(code, channel, width, lane);
            place(index).store_bits(code, width, bits);
        }
        return Ok(None);
    }
    let Some(result) = inst.result else { return Ok(None) };
    let (ty, mut lanes) = (code.module.lane(result.ty), Vec::new());
    for index in 0..code.lanes(result.ty) {
        let lane = match index < channels {
            true => {
                let bits = place(index).load_bits(code, width);
                decode(code, channel, width, bits)
            }
            false if code.is_float(ty) => code.real(ty, f64::from(index == 3)),
            false => code.bits(ty, (index == 3).into()),
        };
        lanes.push(code.cast(lane, ty));
    }
    Ok(Some(code.join(&lanes)))
}

/// The largest integer of a normalised channel.
fn scale(channel: Channel, width: u32) -> f64 {
    f64::from(u32::MAX >> (32 - width + u32::from(channel == Channel::Snorm)))
}

fn decode(code: &mut Code<'_>, channel: Channel, width: u32, mut bits: Value) -> Value {
    let float = code.module.intern(Type::Float { width: 32 });
    if matches!(channel, Channel::Signed | Channel::Snorm) && width < 32 {
        let signed = code.module.intern(Type::Int { width: 32, signed: true });
        let operands = [code.cast(bits, signed), code.uint(0), code.uint(width)];
        bits = code.op(Op::BitFieldSExtract, signed, &operands);
    }
    match channel {
        Channel::Float if width == 16 => {
            let pair = code.vector(float, 2);
            let pair = code.extended(Glsl::UnpackHalf2x16, pair, &[bits]);
            code.part(pair, 0)
        }
        Channel::Unorm | Channel::Snorm => {
            let op = if channel == Channel::Unorm { Op::ConvertUToF } else { Op::ConvertSToF };
            let (real, scale) =
                (code.op(op, float, &[bits]), code.real(float, scale(channel, width)));
            let operands = [code.binary(Op::FDiv, real, scale), code.real(float, -1.0)];
            code.extended(Glsl::FMax, float, &operands)
        }
        _ => bits,
    }
}

fn encode(code: &mut Code<'_>, channel: Channel, width: u32, lane: Value) -> Value {
    let word = code.module.uint_type();
    let op = match (channel, width) {
        (Channel::Float, 16) => Glsl::PackHalf2x16,
        (Channel::Unorm, 16) => Glsl::PackUnorm2x16,
        (Channel::Snorm, 16) => Glsl::PackSnorm2x16,
        (Channel::Unorm, _) => Glsl::PackUnorm4x8,
        (Channel::Snorm, _) => Glsl::PackSnorm4x8,
        _ => return code.cast(lane, word),
    };
    let lanes = code.join(&vec![lane; 32 / width as usize]);
    code.extended(op, word, &[lanes])
}
