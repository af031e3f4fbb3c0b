//! Textures. The runtime does the work, from coordinates in one order for all shapes.

use super::formula::formula;
use super::memory::Address;
use super::reader::{Bound, Item, Place, Reader, Result, Root, Scalar, ids, lacking, malformed};
use crate::checks::Event;
use crate::ir::builtins::{Kind, Routine};
use crate::shader::code::{Value, ZERO, float, word};
use port_spirv::ir::{self, Id, Image, Instruction, Operand, Type, View};
use port_spirv::spec::{Dim, ImageOperands, Op};
use std::rc::Rc;

/// What [`Routine::Extent`] gives after the three axes.
const LAYERS: u32 = 3;
const LEVELS: u32 = 4;
const BYTES: u32 = 5;
const TEXEL_BYTES: u32 = 6;
/// The offset of a texel that does not exist.
const NOWHERE: Value = word(u32::MAX);

/// An image as an operand.
struct Handle {
    place: Rc<Place>,
    image: Image,
    /// Its parameter with the index into that, and the same for its sampler.
    texture: (usize, Value),
    sampler: Option<(usize, Value)>,
}

/// What follows the mask of image operands.
#[derive(Default)]
struct Options {
    bias: Option<Value>,
    level: Option<Value>,
    gradients: Option<[Vec<Value>; 2]>,
    /// One offset, or four.
    shifts: Vec<Value>,
    finest: Option<Value>,
}

impl Reader<'_> {
    fn handle(&self, id: Id) -> Result<Handle> {
        let (place, values) = self.place(id)?;
        let (texture, sampler) = match place.root {
            Root::Resource(texture) => (texture, None),
            Root::Sampled(texture, sampler) => (texture, Some((sampler, values[1]))),
            _ => return Err(malformed()),
        };
        match *self.module.ty(place.ty) {
            Type::Image(image) if !image.multisampled => {
                Ok(Handle { place, image, texture: (texture, values[0]), sampler })
            }
            _ => Err("takes an image that only a pipeline of your own can bind".to_owned()),
        }
    }

    pub fn image_handle(&mut self, instruction: &Instruction) -> Result<Item> {
        let Handle { place, image, texture: (texture, index), .. } =
            self.handle(ids::<1>(&instruction.operands)?[0])?;
        let (mut place, mut values) = (Rc::unwrap_or_clone(place), vec![index]);
        place.root = match (instruction.op, ids(&instruction.operands)) {
            (Op::Image, _) => Root::Resource(texture),
            (Op::SampledImage, Ok([_, sampler])) => {
                let (sampler, indices) = self.place(sampler)?;
                values.push(indices[0]);
                let (Root::Resource(parameter), Type::Sampler) =
                    (sampler.root, self.module.ty(sampler.ty))
                else {
                    return Err(malformed());
                };
                Root::Sampled(texture, parameter)
            }
            (_, Ok([_, coordinate])) => {
                values.extend(self.texel_coordinates(image, coordinate, &[])?);
                place.ty = image.sampled;
                Root::Texel(texture)
            }
            _ => return Err(malformed()),
        };
        Ok(Item { values, place: Some(Rc::new(place)) })
    }

    /// An integer operand's numbers as signed words.
    fn signed_words(&mut self, id: Id) -> Result<Vec<Value>> {
        let scalar = self.scalar_in(id)?;
        Ok(self.values(id)?.into_iter().map(|it| self.signed_in(it, scalar, Kind::Word)).collect())
    }

    /// x, y, and the slice or the layer.
    fn texel_coordinates(
        &mut self,
        image: Image,
        coordinate: Id,
        shift: &[Value],
    ) -> Result<[Value; 3]> {
        let mut given = self.signed_words(coordinate)?;
        given.truncate((image.axes() + u32::from(image.arrayed)) as usize);
        given.iter_mut().zip(shift).for_each(|(at, &by)| *at = formula!(self, Add({ *at }, by)));
        if image.axes() == 1 && !given.is_empty() {
            given.insert(1, ZERO);
        }
        Ok([0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(ZERO)))
    }

    fn extent(&mut self, bound: Bound, which: u32) -> Value {
        self.code.get(Routine::Extent, &[bound.resource, word(which)])
    }

    fn locate(
        &mut self,
        parameter: usize,
        bound: Bound,
        [x, y, z]: [Value; 3],
        level: Value,
    ) -> Address {
        let offset = self.code.get(Routine::Locate, &[bound.resource, x, y, z, level]);
        let (start, size) =
            (self.code.get(Routine::Texels, &[bound.resource]), self.extent(bound, BYTES));
        let is_valid = formula!(self, Below(offset, NOWHERE));
        Address {
            start,
            size,
            offset,
            is_valid,
            element: None,
            is_contended: self.is_writable(parameter),
        }
    }

    /// For the checked device: tells of a write beside the image.
    fn check_inside(&mut self, place: &Place, address: Address, at: [Value; 3]) {
        let is_outside = self.code.not(address.is_valid);
        if self.target.is_checked {
            // The runtime gathers the coordinates one by one.
            for (axis, coordinate) in (0..).zip(at) {
                self.report(
                    Event::WriteOffImage,
                    place.variable.1,
                    [coordinate, word(axis)],
                    is_outside,
                );
            }
        }
    }

    /// The address of a texel for an atomic of `bytes`, which the texel must have.
    pub fn texel_address(
        &mut self,
        place: &Place,
        bound: Bound,
        at: &[Value],
        bytes: u32,
    ) -> Address {
        let (Root::Texel(parameter), &[x, y, z]) = (place.root, at) else {
            unreachable!("`image_handle` made it")
        };
        let address = self.locate(parameter, bound, [x, y, z], ZERO);
        self.check_inside(place, address, [x, y, z]);
        let is_valid = formula!(
            self,
            And({ address.is_valid }, Equal({ self.extent(bound, TEXEL_BYTES) }, { word(bytes) }))
        );
        Address { is_valid, ..address }
    }

    fn options(&mut self, mask: ImageOperands, extra: &[Operand]) -> Result<Options> {
        let (mut options, mut extra) = (Options::default(), extra.iter().filter_map(Operand::id));
        let mut next = || extra.next().ok_or_else(malformed);
        for flag in mask.iter() {
            match flag {
                ImageOperands::BIAS => options.bias = Some(self.value(next()?)?),
                ImageOperands::LOD => options.level = Some(self.value(next()?)?),
                ImageOperands::GRAD => {
                    options.gradients = Some([self.values(next()?)?, self.values(next()?)?])
                }
                ImageOperands::CONST_OFFSET
                | ImageOperands::OFFSET
                | ImageOperands::CONST_OFFSETS => {
                    options.shifts = self.signed_words(next()?)?;
                }
                ImageOperands::MIN_LOD => options.finest = Some(self.value(next()?)?),
                ImageOperands::SAMPLE | ImageOperands::OFFSETS => return Err(lacking(flag)),
                _ => {}
            }
        }
        Ok(options)
    }

    /// A read, a write, a sample or a gather.
    pub fn texel(&mut self, instruction: &Instruction) -> Result<Vec<Value>> {
        let View::Texel { image, coordinate, fixed, mask, extra } = instruction.view() else {
            return Err(malformed());
        };
        let (handle, options) = (self.handle(image)?, self.options(mask, extra)?);
        let (Handle { place, texture: (parameter, index), .. }, op) = (&handle, instruction.op);
        let channels = match op {
            Op::ImageWrite => {
                self.is_writable(*parameter).then_some(()).ok_or_else(malformed)?;
                let at = self.texel_coordinates(handle.image, coordinate, &[])?;
                let texel = fixed.ok_or_else(malformed)?;
                (self.scalar_in(texel)?.kind() == Kind::Word)
                    .then_some(())
                    .ok_or("writes texels of 64 bits")?;
                let given = self.values(texel)?.into_iter().chain([ZERO; 4]).take(4);
                return self.with_resource(*parameter, *index, |this, bound| {
                    let (address, bytes) =
                        (this.locate(*parameter, bound, at, ZERO), this.extent(bound, TEXEL_BYTES));
                    this.check_inside(place, address, at);
                    this.observe(Event::WriteTexel, place, address, (0, bytes), None);
                    Ok(this.code.call(
                        Routine::Write,
                        &Vec::from_iter([bound.resource, address.offset].into_iter().chain(given)),
                    ))
                });
            }
            Op::ImageRead | Op::ImageFetch | Op::ImageSparseRead | Op::ImageSparseFetch => {
                let at = self.texel_coordinates(handle.image, coordinate, &options.shifts)?;
                self.with_resource(*parameter, *index, |this, bound| {
                    let address = this.locate(*parameter, bound, at, options.level.unwrap_or(ZERO));
                    let bytes = this.extent(bound, TEXEL_BYTES);
                    this.observe(Event::Read, place, address, (0, bytes), None);
                    Ok(this.code.call(Routine::Read, &[bound.resource, address.offset]))
                })?
            }
            _ => self.sample(instruction, &handle, self.values(coordinate)?, fixed, options)?,
        };
        let ty = instruction.result.ok_or_else(malformed)?.ty;
        // A sparse read's status comes first. Every texel is resident.
        let status = matches!(self.module.ty(ty), Type::Struct(_)).then_some(ZERO);
        let scalars = self.scalars_of(ty)?;
        scalars
            .iter()
            .all(|it| it.kind() == Kind::Word)
            .then_some(())
            .ok_or("reads texels of 64 bits")?;
        Ok(status
            .into_iter()
            .chain(channels)
            .zip(&*scalars)
            .map(|(value, &it)| self.fit(value, it))
            .collect())
    }

    fn sample(
        &mut self,
        instruction: &Instruction,
        handle: &Handle,
        place: Vec<Value>,
        fixed: Option<Id>,
        mut options: Options,
    ) -> Result<Vec<Value>> {
        let (op, image, axes) = (instruction.op, handle.image, handle.image.axes() as usize);
        if (Op::ImageSampleProjImplicitLod as u32..=Op::ImageSampleProjDrefExplicitLod as u32)
            .contains(&(op as u32))
        {
            return Err(lacking(op));
        }
        let (within, (sampler, sampler_index)) =
            place.get(..axes).zip(handle.sampler).ok_or_else(malformed)?;
        let layer = place.get(axes).copied().filter(|_| image.arrayed).unwrap_or(ZERO);
        let reference =
            fixed.filter(|_| instruction.compares_depth()).map_or(Ok(ZERO), |it| self.value(it))?;
        let channel =
            fixed.and_then(|it| self.module.constant(it)).filter(|_| !instruction.compares_depth());
        if instruction.takes_derivatives() {
            options.gradients = Some(self.gradients(within));
        }
        let shape = word(if image.dim == Dim::DimCube { 0 } else { axes as u32 });
        let padded =
            |values: &[Value]| [0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(ZERO));
        let request =
            |shift: &[Value]| [&padded(within)[..], &[layer, reference], &padded(shift)].concat();
        let gathers = matches!(
            op,
            Op::ImageGather
                | Op::ImageDrefGather
                | Op::ImageSparseGather
                | Op::ImageSparseDrefGather
        );
        self.with_resource(handle.texture.0, handle.texture.1, |this, texture| {
            this.with_resource(sampler, sampler_index, |this, sampler| {
                let head = [texture.resource, sampler.resource, shape];
                let mut gather = |shift| {
                    this.code.call(
                        Routine::Gather,
                        &[&head[..], &[word(channel.unwrap_or(0))], &request(shift)].concat(),
                    )
                };
                if gathers && options.shifts.len() == 8 {
                    // Each of four offsets gives the first texel of its own square.
                    return Ok(options.shifts.chunks(2).map(|shift| gather(shift)[3]).collect());
                } else if gathers {
                    return Ok(gather(&options.shifts));
                }
                let mut level = match &options.gradients {
                    Some(gradients) => this.detail(texture, image, within, gradients),
                    None => options.level.unwrap_or(ZERO),
                };
                options
                    .bias
                    .into_iter()
                    .for_each(|bias| level = formula!(this, FloatAdd(level, bias)));
                options
                    .finest
                    .into_iter()
                    .for_each(|finest| level = formula!(this, FloatMax(level, finest)));
                Ok(this.code.call(
                    Routine::Sample,
                    &[&head[..], &request(&options.shifts), &[level]].concat(),
                ))
            })
        })
    }

    fn gradients(&mut self, place: &[Value]) -> [Vec<Value>; 2] {
        [1, 2].map(|bit| place.iter().map(|&it| self.slope(it, bit, false)).collect())
    }

    /// The level at which a step along the steeper gradient covers one texel.
    fn detail(
        &mut self,
        texture: Bound,
        image: Image,
        place: &[Value],
        gradients: &[Vec<Value>; 2],
    ) -> Value {
        let [across, down] = gradients.each_ref().map(|gradient| {
            let gradient = if image.dim == Dim::DimCube {
                self.along_the_face(place, gradient)
            } else {
                gradient.clone()
            };
            let in_texels = (0..).zip(gradient).map(|(axis, it)| {
                let length = self.extent(texture, if image.dim == Dim::DimCube { 0 } else { axis });
                formula!(self, FloatMul(it, FromSigned(length)))
            });
            let in_texels = Vec::from_iter(in_texels);
            self.dot(&in_texels, &in_texels, Scalar::Float(32), true)
        });
        formula!(self, FloatMul(Log2(FloatMax(across, down)), { float(0.5) }))
    }

    /// How the place on a cube's face changes with its `direction`. Along the face's own axis that is zero.
    fn along_the_face(&mut self, direction: &[Value], gradient: &[Value]) -> Vec<Value> {
        let (mut major, mut change) = (ZERO, ZERO);
        for (&axis, &slope) in direction.iter().zip(gradient) {
            let is_longer =
                formula!(self, FloatAtMost({ self.magnitude(major) }, { self.magnitude(axis) }));
            (major, change) = (
                self.code.select(is_longer, axis, major),
                self.code.select(is_longer, slope, change),
            );
        }
        let scale = formula!(self, FloatDivide({ float(0.5) }, FloatMul(major, major)));
        let part = |(&axis, &slope)| {
            formula!(
                self,
                FloatMul(FloatSub(FloatMul(slope, major), FloatMul(axis, change)), scale)
            )
        };
        direction.iter().zip(gradient).map(part).collect()
    }

    /// None if `op` is of another kind.
    pub fn image_query(
        &mut self,
        op: Op,
        _: ir::Value,
        operands: &[Operand],
    ) -> Result<Option<Vec<Value>>> {
        match op {
            Op::ImageSparseTexelsResident => return Ok(Some(vec![Scalar::Bool.bits(1)])),
            Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQueryLod => {}
            _ => return Ok(None),
        }
        let Handle { image, texture: (parameter, index), .. } =
            self.handle(ids::<1>(operands)?[0])?;
        let given = ids(operands).map_or(Ok(vec![ZERO]), |[_, second]| self.values(second))?;
        let gradients = (op == Op::ImageQueryLod).then(|| self.gradients(&given));
        let values = self.with_resource(parameter, index, |this, bound| {
            let levels = this.extent(bound, LEVELS);
            if let Some(gradients) = gradients {
                let level = this.detail(bound, image, &given, &gradients);
                return Ok(vec![
                    formula!(
                        this,
                        FloatMin(FloatMax(level, ZERO), FromSigned(Sub(levels, { word(1) })))
                    ),
                    level,
                ]);
            } else if op == Op::ImageQueryLevels {
                return Ok(vec![levels]);
            }
            let is_cube = image.dim == Dim::DimCube;
            let halved = |axis| {
                formula!(
                    this,
                    Max(ShiftRight({ this.extent(bound, axis) }, { given[0] }), { word(1) })
                )
            };
            let mut size = Vec::from_iter((0..image.axes() - u32::from(is_cube)).map(halved));
            if image.arrayed {
                size.push(formula!(
                    this,
                    Divide({ this.extent(bound, LAYERS) }, { word(if is_cube { 6 } else { 1 }) })
                ));
            }
            Ok(size
                .into_iter()
                .map(|it| formula!(this, Select(Below({ given[0] }, levels), it, ZERO)))
                .collect())
        });
        values.map(Some)
    }
}
