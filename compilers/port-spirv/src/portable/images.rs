//! Makes each use of an image or a sampler start from its new variable.

use super::resource::{Origin, Use};
use super::table::{Outcome, Pick, Table};
use super::texels;
use crate::ir::{Id, IdMap, Image, Instruction, Operand, Type, Usage, Value, View};
use crate::rewrite::Code;
use port_model::{Dimension, Scalar};
use spirv::{Dim, ImageFormat, ImageOperands, Op, StorageClass};

/// What a handle, or a pointer to one, is made of.
#[derive(Clone, Copy)]
struct Handle {
    first: Pick,
    /// The sampler that the first is combined with.
    sampler: Option<Pick>,
    /// The texel that it points to.
    texel: Option<Value>,
}

#[derive(Default)]
pub(super) struct Images {
    handles: IdMap<Handle>,
}

impl Images {
    fn handle(&self, code: &Code<'_>, id: Id) -> Option<Handle> {
        let variable =
            code.module.variable(id).filter(|it| it.class == StorageClass::UniformConstant);
        let first = variable.map(|variable| Pick { variable, index: None });
        first
            .map(|first| Handle { first, sampler: None, texel: None })
            .or(self.handles.get(id).copied())
    }

    /// Whether `inst` is one of those that concern an image or a sampler, and has been replaced.
    pub fn replace(
        &mut self,
        code: &mut Code<'_>,
        table: &mut Table<'_>,
        inst: &Instruction,
    ) -> Result<bool, String> {
        let mut ids = inst.ids();
        let Some(mut handle) = ids.next().and_then(|id| self.handle(code, id)) else {
            return Ok(false);
        };
        match (inst.op, ids.next()) {
            (Op::Load | Op::CopyObject, _) if handle.texel.is_none() => {}
            (Op::Image, _) => handle.sampler = None,
            (Op::SampledImage, Some(id)) => {
                handle.sampler = self.handle(code, id).map(|it| it.first)
            }
            (Op::AccessChain | Op::InBoundsAccessChain, index) => {
                handle.first.index = index.map(|id| code.value(id)).or(handle.first.index);
            }
            (Op::ImageTexelPointer, Some(id)) => handle.texel = Some(code.value(id)),
            _ => {
                let gives = inst.result.map(|it| it.ty);
                let value = table.choose(
                    code,
                    handle.first,
                    gives,
                    &mut |table, code, image| match handle.sampler {
                        Some(pick) => {
                            table.choose(code, pick, gives, &mut |table, code, sampler| {
                                access(code, table, handle, (image, Some(sampler)), inst)
                            })
                        }
                        None => access(code, table, handle, (image, None), inst),
                    },
                )?;
                inst.result.zip(value).into_iter().for_each(|(old, new)| code.define(old, new));
                return Ok(true);
            }
        }
        inst.result.into_iter().for_each(|result| _ = self.handles.insert(result.id, handle));
        Ok(true)
    }
}

fn access(
    code: &mut Code<'_>,
    table: &mut Table<'_>,
    handle: Handle,
    (origin, sampler): (Origin, Option<Origin>),
    inst: &Instruction,
) -> Outcome {
    let old = match *code.module.ty(handle.first.ty(code.module)) {
        Type::Image(image) if code.width(image.sampled) == 32 => image,
        Type::Image(_) => return Err("wgpu has only images of 32-bit numbers".into()),
        _ => return Err("wgpu has no image that is combined with its sampler".into()),
    };
    let is_query = matches!(inst.op, Op::ImageQuerySize | Op::ImageQuerySizeLod);
    match inst.op {
        _ if inst.op >= Op::ImageSparseSampleImplicitLod => {
            return Err("wgpu has no sparse resources".into());
        }
        Op::ImageQueryLod => return Err("wgpu cannot calculate a level of detail".into()),
        _ if old.dim == Dim::DimBuffer => {
            return texels::access(code, table, (origin, &old), inst, handle.texel);
        }
        _ if handle.texel.is_some() => {
            return Err("wgpu takes no atomics on textures from SPIR-V".into());
        }
        _ => {}
    }
    let variable = variable(code, table, (origin, old), inst, sampler.is_some())?;
    let (mut inst, image) = (inst.clone(), code.load(variable));
    inst.retarget(image.id);
    if old.dim == Dim::Dim1D {
        add_rows(code, &mut inst, sampler.is_some())?;
    }
    if let Some(origin) = sampler {
        if table.argument(origin).in_texels {
            normalise(code, &mut inst, image);
        }
        let ty = code.module.intern(Type::Sampler);
        let sampler =
            table.variable(origin, Use::Sampler { compares: inst.compares_depth() }, || {
                code.module.add_variable(StorageClass::UniformConstant, ty, None)
            });
        let (sampler, ty) = (code.load(sampler), code.module.intern(Type::SampledImage(image.ty)));
        inst.retarget(code.op(Op::SampledImage, ty, &[image, sampler]).id);
    }
    let Some(result) = inst.result.filter(|_| is_query) else { return Ok(code.repeat(inst)) };
    let lane = code.module.lane(result.ty);
    let axes = code.vector(lane, if old.dim == Dim::Dim3D { 3 } else { 2 });
    let size = code.op_with(inst.op, axes, inst.operands);
    let mut lanes = code.split(size);
    lanes.truncate(old.axes() as usize);
    if old.arrayed {
        let op = if old.multisampled { Op::ImageQueryLevels } else { Op::ImageQuerySamples };
        lanes.push(code.op(op, lane, &[image]));
    }
    Ok(Some(code.join(&lanes)))
}

fn variable(
    code: &mut Code<'_>,
    table: &mut Table<'_>,
    (origin, old): (Origin, Image),
    inst: &Instruction,
    is_sampled: bool,
) -> Result<Value, String> {
    let (dim, dimension) = match old.dim {
        Dim::Dim1D | Dim::Dim2D => (Dim::Dim2D, Dimension::D2),
        Dim::Dim3D => (old.dim, Dimension::D3),
        Dim::DimCube => (old.dim, Dimension::Cube),
        _ => return Err("wgpu has no input attachments".into()),
    };
    let (shape, compares) = ((dimension, old.arrayed), inst.compares_depth());
    let (format, usage) = if old.usage == Usage::Storage {
        let format = texels::format(code, table, origin, &old);
        let (reads, writes) = (inst.op == Op::ImageRead, inst.op == Op::ImageWrite);
        (format, Use::Image { shape, format: format as u32, reads, writes })
    } else {
        let sample = match code.module.ty(old.sampled) {
            Type::Int { signed: true, .. } => Scalar::I32,
            Type::Int { .. } => Scalar::U32,
            _ => Scalar::F32,
        };
        let (sample, multisampled) = ((!compares).then_some(sample), old.multisampled);
        (ImageFormat::Unknown, Use::Texture { shape, sample, multisampled, is_sampled })
    };
    let ty = code.module.intern(Type::Image(Image { dim, format, depth: compares.into(), ..old }));
    Ok(table.variable(origin, usage, || {
        code.module.add_variable(StorageClass::UniformConstant, ty, None)
    }))
}

/// wgpu's images of one dimension have neither layers nor levels, so each is one row of two.
fn add_rows(code: &mut Code<'_>, inst: &mut Instruction, is_sampled: bool) -> Result<(), String> {
    let View::Texel { mask, extra, .. } = inst.view() else { return Ok(()) };
    let mut vectors = vec![(1, if is_sampled { 0.5 } else { 0.0 })];
    let mut next = inst.operands.len() - extra.len();
    for flag in mask.iter() {
        use ImageOperands as Is;
        let count = match flag {
            Is::GRAD => 2,
            Is::BIAS | Is::LOD | Is::CONST_OFFSET | Is::OFFSET | Is::MIN_LOD => 1,
            _ => return Err(format!("wgpu takes no {flag:?} on a texture of one dimension")),
        };
        if flag.intersects(Is::GRAD | Is::CONST_OFFSET | Is::OFFSET) {
            vectors.extend((next..next + count).map(|at| (at, 0.0)));
        }
        next += count;
    }
    for (at, row) in vectors {
        let Some(value) = inst.operands[at].id().map(|id| code.value(id)) else { continue };
        let (mut lanes, lane) = (code.split(value), code.module.lane(value.ty));
        lanes
            .insert(1, if code.is_float(lane) { code.real(lane, row) } else { code.bits(lane, 0) });
        // An offset must stay a constant.
        inst.operands[at] = Operand::Id(match code.module.constant(value.id) {
            Some(_) => {
                let (ty, parts) = (code.vector(lane, 2), lanes.iter().map(|it| Operand::Id(it.id)));
                code.module.intern_constant(Op::ConstantComposite, ty, parts.collect()).id
            }
            None => code.join(&lanes).id,
        });
    }
    Ok(())
}

/// Divides the coordinates by the size: wgpu has no sampler that counts texels.
fn normalise(code: &mut Code<'_>, inst: &mut Instruction, image: Value) {
    let View::Texel { coordinate, .. } = inst.view() else { return };
    let (at, level) = (code.value(coordinate), code.uint(0));
    let lanes = code.split(at);
    let (at, pair) = (code.join(&lanes[..lanes.len().min(2)]), code.vector(level.ty, 2));
    let size = code.op(Op::ImageQuerySizeLod, pair, &[image, level]);
    let size = code.op(Op::ConvertUToF, at.ty, &[size]);
    inst.operands[1] = Operand::Id(code.binary(Op::FDiv, at, size).id);
}
