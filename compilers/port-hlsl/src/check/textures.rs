//! The methods of textures, and their texels.

use super::methods::no_method;
use super::state::{Checker, Outcome, type_error};
use crate::problem::Problem;
use crate::syntax::ast::{self, ExprKind as Written, Name, Span};
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Access, Expr, ExprKind, Primitive, Role};
use crate::typed::types::{Image, Resource, ResourceKind, Type};
use Role::{Bias, Clamp, Depth, Gradient, Level, Offset, Status};
use port_spirv::spec::Dim;

/// Those that take a sampler and a coordinate: what they need after those, and what they may have.
#[rustfmt::skip]
const SAMPLING: [(&str, Access, &[Role], &[Role]); 17] = [
    ("Sample", Access::Sample, &[], &[Offset, Clamp, Status]),
    ("SampleBias", Access::Sample, &[Bias], &[Offset, Clamp, Status]),
    ("SampleLevel", Access::Sample, &[Level], &[Offset, Status]),
    ("SampleGrad", Access::Sample, &[Gradient, Gradient], &[Offset, Clamp, Status]),
    ("SampleCmp", Access::Sample, &[Depth], &[Offset, Clamp, Status]),
    ("SampleCmpBias", Access::Sample, &[Depth, Bias], &[Offset, Clamp, Status]),
    ("SampleCmpGrad", Access::Sample, &[Depth, Gradient, Gradient], &[Offset, Clamp, Status]),
    ("SampleCmpLevel", Access::Sample, &[Depth, Level], &[Offset, Status]),
    ("SampleCmpLevelZero", Access::Sample, &[Depth], &[Offset, Status]),
    ("Gather", Access::Gather(0), &[], &[Offset, Status]),
    ("GatherRed", Access::Gather(0), &[], &[Offset, Status]),
    ("GatherGreen", Access::Gather(1), &[], &[Offset, Status]),
    ("GatherBlue", Access::Gather(2), &[], &[Offset, Status]),
    ("GatherAlpha", Access::Gather(3), &[], &[Offset, Status]),
    ("GatherCmp", Access::Gather(0), &[Depth], &[Offset, Status]),
    ("GatherCmpRed", Access::Gather(0), &[Depth], &[Offset, Status]),
    ("CalculateLevelOfDetail", Access::Detail, &[], &[]),
];

type Texture<'a> = (&'a Resource, Image);

impl Checker<'_> {
    pub(super) fn texture_method(
        &mut self,
        object: Expr,
        texture @ (resource, image): Texture,
        name: &Name,
        arguments: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let sampling = SAMPLING.iter().filter(|_| resource.has_levels());
        let known = sampling.clone().map(|row| row.0).chain(["Load", "GetDimensions"]);
        let misfit = no_method(&object.ty, name, &arguments, known);
        let (stem, is_unclamped) =
            name.text.strip_suffix("Unclamped").map_or((&*name.text, false), |stem| (stem, true));
        let (access, needed, optional): (_, Vec<Role>, &[Role]) = match (stem, image.dim) {
            ("GetSamplePosition", Dim::Dim2D) if image.is_multisampled && arguments.len() == 1 => {
                return self.sample_position(object, image, arguments, span);
            }
            ("GetDimensions", _) => {
                return self.dimensions(object, texture, arguments, span)?.ok_or(misfit);
            }
            ("SubpassLoad", Dim::DimSubpassData) => (
                Access::Element,
                Vec::from_iter(image.is_multisampled.then_some(Role::Sample)),
                &[],
            ),
            ("Load", Dim::DimCube | Dim::DimSubpassData) => return Err(misfit),
            ("Load", _) if image.is_multisampled => {
                (Access::Element, vec![Role::Coordinate, Role::Sample], &[Offset, Status])
            }
            ("Load", _) => (
                Access::Element,
                vec![Role::Coordinate],
                if resource.has_levels() { &[Offset, Status] } else { &[Status] },
            ),
            _ => {
                let &(_, access, needed, optional) =
                    sampling.clone().find(|row| row.0 == stem).ok_or(misfit.clone())?;
                let has_four =
                    matches!(access, Access::Gather(_)) && arguments.len() >= needed.len() + 6;
                (
                    access,
                    [&[Role::Sampler, Role::Coordinate], needed].concat(),
                    if has_four { &[Offset, Offset, Offset, Offset, Status] } else { optional },
                )
            }
        };
        let optional = optional.iter().filter(|&&role| role != Offset || image.dim != Dim::DimCube);
        let roles: Vec<Role> = needed.iter().chain(optional).copied().collect();
        if !(needed.len()..=roles.len()).contains(&arguments.len())
            || matches!(access, Access::Gather(_))
                && !matches!(image.dim, Dim::Dim2D | Dim::DimCube)
        {
            return Err(misfit);
        }
        let mut operands = vec![(Role::Image, object)];
        for (role, argument) in roles.into_iter().zip(arguments) {
            operands.push((role, self.operand(role, argument, access, texture)?));
        }
        operands.extend(
            (stem == "SampleCmpLevelZero").then(|| (Level, Expr::number(Type::FLOAT, 0, span))),
        );
        self.access(access, texture, operands, span).map(|value| match access {
            Access::Detail => self.swizzle(value, vec![is_unclamped.into()], span),
            _ => Expr::sequence(vec![value], span),
        })
    }

    /// Vulkan tells only the number of samples, from which their standard places follow.
    fn sample_position(
        &mut self,
        object: Expr,
        image: Image,
        mut arguments: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let ty = Type::vector(Scalar::U32, image.coordinates() + 1);
        let sizes = Expr::primitive(ty, Primitive::Dimensions, vec![object], span);
        arguments.insert(0, self.swizzle(sizes, vec![image.coordinates()], span));
        self.call_intrinsic(&Name { text: "_sample_position".into(), span }, arguments, span)
    }

    fn operand(
        &mut self,
        role: Role,
        value: Expr,
        access: Access,
        (resource, image): Texture,
    ) -> Outcome<Expr> {
        let ty = match (role, access) {
            (Role::Sampler, _) if matches!(&value.ty, Type::Resource(it) if it.kind == ResourceKind::Sampler) =>
            {
                return Ok(value);
            }
            (Role::Sampler, _) => {
                return Err(type_error(
                    format!("expected a sampler, found a `{}`", value.ty),
                    value.span,
                ));
            }
            (Status, _) if value.ty != Type::UINT => {
                return Err(type_error("the status must be a `uint`", value.span));
            }
            (Status, _) => return self.write_to(&value).map(|()| value),
            (Role::Coordinate, Access::Element) => {
                Type::vector(Scalar::I32, image.coordinates() + u8::from(resource.has_levels()))
            }
            (Role::Coordinate, Access::Detail) | (Gradient, _) => {
                Type::vector(Scalar::F32, image.axes())
            }
            (Role::Coordinate, _) => Type::vector(Scalar::F32, image.coordinates()),
            (Offset, _) => Type::vector(Scalar::I32, image.axes()),
            (Role::Sample, _) => Type::INT,
            _ => Type::FLOAT,
        };
        let value = self.convert(value, &ty)?;
        if role == Offset
            && access == Access::Sample
            && image.axes() == 3
            && value.constant().is_none()
        {
            return Err(Problem::unsupported(
                "an offset into a `Texture3D` that is no constant",
                value.span,
            ));
        }
        Ok(value)
    }

    fn access(
        &mut self,
        access: Access,
        (resource, _): Texture,
        operands: Vec<(Role, Expr)>,
        span: Span,
    ) -> Outcome<Expr> {
        let mut lanes = Vec::new();
        resource.element.list_leaves(&mut lanes);
        let scalar =
            lanes.first().and_then(Type::numeric).map_or(Scalar::F32, |(scalar, _)| scalar);
        let compares = operands.iter().any(|(role, _)| *role == Depth);
        let ty = match access {
            _ if compares && !scalar.is_float() => {
                return Err(type_error("only a texture of floats can be compared", span));
            }
            Access::Detail => Type::vector(Scalar::F32, 2),
            Access::Gather(_) => Type::vector(scalar, 4),
            _ if compares => Type::FLOAT,
            _ => resource.element.clone(),
        };
        Ok(Expr::new(ty, ExprKind::Texel(access, operands), span))
    }

    /// `texture[coordinate]`, of the level or the sample `part`.
    pub(super) fn texel(
        &mut self,
        texture: Expr,
        coordinate: Expr,
        part: Option<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let (resource, image) = match &texture.ty {
            Type::Resource(resource)
                if let ResourceKind::Image(image) = resource.kind
                    && !matches!(image.dim, Dim::DimCube | Dim::DimSubpassData) =>
            {
                (resource.clone(), image)
            }
            other => {
                return Err(type_error(format!("a `{other}` cannot be indexed"), texture.span));
            }
        };
        let coordinate =
            self.convert(coordinate, &Type::vector(Scalar::U32, image.coordinates()))?;
        let part = self.convert(part.unwrap_or_else(|| Expr::uint(0)), &Type::INT)?;
        let mut operands = vec![(Role::Image, texture), (Role::Coordinate, coordinate)];
        operands.extend(
            [(image.is_multisampled, Role::Sample), (resource.has_levels(), Level)]
                .into_iter()
                .find(|it| it.0)
                .map(|(_, role)| (role, part)),
        );
        self.access(Access::Element, (&resource, image), operands, span)
    }

    /// `texture.mips[level][coordinate]` or `texture.sample[index][coordinate]`, if it is one.
    pub(super) fn texel_of_part(
        &mut self,
        whole: &ast::Expr,
        coordinate: &ast::Expr,
        span: Span,
    ) -> Outcome<Option<Expr>> {
        let Written::Index(member, part) = &whole.kind else { return Ok(None) };
        let Written::Member(texture, name) = &member.kind else { return Ok(None) };
        let Some(word @ ("mips" | "sample")) = name.word() else { return Ok(None) };
        let texture = self.expr(texture)?;
        let has_it = |it: &Resource| {
            if word == "mips" {
                it.has_levels()
            } else {
                matches!(it.kind, ResourceKind::Image(image) if image.is_multisampled)
            }
        };
        if !matches!(&texture.ty, Type::Resource(resource) if has_it(resource)) {
            return Ok(None);
        }
        let (part, coordinate) = (self.expr(part)?, self.expr(coordinate)?);
        self.texel(texture, coordinate, Some(part), span).map(Some)
    }

    /// None if there are too many arguments, or too few.
    fn dimensions(
        &mut self,
        object: Expr,
        (resource, image): Texture,
        mut places: Vec<Expr>,
        span: Span,
    ) -> Outcome<Option<Expr>> {
        let sizes = usize::from(image.coordinates()) - usize::from(image.dim == Dim::DimCube);
        let mut operands = vec![object];
        if resource.has_levels() && places.len() == sizes + 2 {
            operands.push(self.convert(places.remove(0), &Type::UINT)?);
        } else if places.len() != sizes + usize::from(image.is_multisampled)
            || image.dim == Dim::DimSubpassData
        {
            return Ok(None);
        }
        let all = Expr::primitive(
            Type::vector(Scalar::U32, places.len() as u8),
            Primitive::Dimensions,
            operands,
            span,
        );
        self.store_all(all, places, span).map(Some)
    }
}
