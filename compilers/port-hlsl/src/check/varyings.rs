//! The inputs and outputs of an entry point: their semantics, locations and variables.

use super::state::{Checker, Outcome, misuse, type_error};
use crate::problem::Problem;
use crate::syntax::ast::{self, Name, Qualifier, Span, attribute};
use crate::typed::program::{Entry, GlobalKind};
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, ExprKind};
use crate::typed::types::{Field, Length, Type, Varying};
use port_spirv::ir::Decorated;
use port_spirv::spec::ExecutionModel::{Fragment, GLCompute, Vertex};
use port_spirv::spec::StorageClass::{self, Input, Output};
use port_spirv::spec::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel};
use std::rc::Rc;

const MAX_LOCATIONS: u64 = 4096;

/// Each semantic in capitals, or name of `vk::builtin`, with where it is one and its type there.
#[rustfmt::skip]
const BUILT_INS: [(&str, ExecutionModel, StorageClass, BuiltIn, Scalar, u8); 33] = [
    ("SV_DISPATCHTHREADID", GLCompute, Input, BuiltIn::GlobalInvocationId, Scalar::U32, 3),
    ("SV_GROUPID", GLCompute, Input, BuiltIn::WorkgroupId, Scalar::U32, 3),
    ("SV_GROUPTHREADID", GLCompute, Input, BuiltIn::LocalInvocationId, Scalar::U32, 3),
    ("SV_GROUPINDEX", GLCompute, Input, BuiltIn::LocalInvocationIndex, Scalar::U32, 1),
    ("DeviceIndex", GLCompute, Input, BuiltIn::DeviceIndex, Scalar::U32, 1),
    ("SV_VERTEXID", Vertex, Input, BuiltIn::VertexIndex, Scalar::U32, 1),
    ("SV_INSTANCEID", Vertex, Input, BuiltIn::InstanceIndex, Scalar::U32, 1),
    ("SV_VIEWID", Vertex, Input, BuiltIn::ViewIndex, Scalar::U32, 1),
    ("BaseVertex", Vertex, Input, BuiltIn::BaseVertex, Scalar::U32, 1),
    ("BaseInstance", Vertex, Input, BuiltIn::BaseInstance, Scalar::U32, 1),
    ("DrawIndex", Vertex, Input, BuiltIn::DrawIndex, Scalar::U32, 1),
    ("DeviceIndex", Vertex, Input, BuiltIn::DeviceIndex, Scalar::U32, 1),
    ("SV_POSITION", Vertex, Output, BuiltIn::Position, Scalar::F32, 4),
    ("PointSize", Vertex, Output, BuiltIn::PointSize, Scalar::F32, 1),
    ("SV_RENDERTARGETARRAYINDEX", Vertex, Output, BuiltIn::Layer, Scalar::U32, 1),
    ("SV_VIEWPORTARRAYINDEX", Vertex, Output, BuiltIn::ViewportIndex, Scalar::U32, 1),
    ("SV_SHADINGRATE", Vertex, Output, BuiltIn::PrimitiveShadingRateKHR, Scalar::U32, 1),
    ("SV_POSITION", Fragment, Input, BuiltIn::FragCoord, Scalar::F32, 4),
    ("SV_ISFRONTFACE", Fragment, Input, BuiltIn::FrontFacing, Scalar::Bool, 1),
    ("SV_PRIMITIVEID", Fragment, Input, BuiltIn::PrimitiveId, Scalar::U32, 1),
    ("SV_SAMPLEINDEX", Fragment, Input, BuiltIn::SampleId, Scalar::U32, 1),
    ("SV_COVERAGE", Fragment, Input, BuiltIn::SampleMask, Scalar::U32, 1),
    ("SV_RENDERTARGETARRAYINDEX", Fragment, Input, BuiltIn::Layer, Scalar::U32, 1),
    ("SV_VIEWPORTARRAYINDEX", Fragment, Input, BuiltIn::ViewportIndex, Scalar::U32, 1),
    ("SV_VIEWID", Fragment, Input, BuiltIn::ViewIndex, Scalar::U32, 1),
    ("SV_SHADINGRATE", Fragment, Input, BuiltIn::ShadingRateKHR, Scalar::U32, 1),
    ("SV_BARYCENTRICS", Fragment, Input, BuiltIn::BaryCoordKHR, Scalar::F32, 3),
    ("HelperInvocation", Fragment, Input, BuiltIn::HelperInvocation, Scalar::Bool, 1),
    ("SV_COVERAGE", Fragment, Output, BuiltIn::SampleMask, Scalar::U32, 1),
    ("SV_DEPTH", Fragment, Output, BuiltIn::FragDepth, Scalar::F32, 1),
    ("SV_DEPTHGREATEREQUAL", Fragment, Output, BuiltIn::FragDepth, Scalar::F32, 1),
    ("SV_DEPTHLESSEQUAL", Fragment, Output, BuiltIn::FragDepth, Scalar::F32, 1),
    ("SV_STENCILREF", Fragment, Output, BuiltIn::FragStencilRefEXT, Scalar::U32, 1),
];

fn capability_for(built_in: BuiltIn, model: ExecutionModel) -> Option<Capability> {
    Some(match built_in {
        BuiltIn::Layer | BuiltIn::ViewportIndex if model == Vertex => {
            Capability::ShaderViewportIndexLayerEXT
        }
        BuiltIn::Layer | BuiltIn::PrimitiveId => Capability::Geometry,
        BuiltIn::ViewportIndex => Capability::MultiViewport,
        BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DrawIndex => {
            Capability::DrawParameters
        }
        BuiltIn::ShadingRateKHR | BuiltIn::PrimitiveShadingRateKHR => {
            Capability::FragmentShadingRateKHR
        }
        BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR => Capability::FragmentBarycentricKHR,
        BuiltIn::DeviceIndex => Capability::DeviceGroup,
        BuiltIn::ViewIndex => Capability::MultiView,
        BuiltIn::SampleId => Capability::SampleRateShading,
        BuiltIn::FragStencilRefEXT => Capability::StencilExportEXT,
        BuiltIn::ClipDistance => Capability::ClipDistance,
        BuiltIn::CullDistance => Capability::CullDistance,
        _ => return None,
    })
}

/// A part of a parameter or of the result that is no struct.
pub(super) struct Leaf {
    place: Expr,
    name: Name,
    varying: Varying,
    /// Its semantic in capitals, and the number at the end of that.
    semantic: (String, u32),
}

impl Checker<'_> {
    /// The members of a struct that has a semantic itself take that one, and count on from it.
    pub(super) fn list_varyings(
        &mut self,
        place: Expr,
        name: Name,
        varying: Varying,
        outer: &mut Option<(String, u32)>,
        leaves: &mut Vec<Leaf>,
    ) -> Outcome<()> {
        let mut own = varying.semantic.as_ref().map(|Name { text, .. }| {
            let stem = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
            (stem.to_ascii_uppercase(), text[stem.len()..].parse().unwrap_or(0))
        });
        let semantic = if outer.is_some() { outer } else { &mut own };
        if place.ty.leaves().is_none_or(|count| count > MAX_LOCATIONS) || place.ty.has_resources() {
            return Err(type_error(
                format!("a `{}` cannot be an input or an output", place.ty),
                name.span,
            ));
        }
        match (place.ty.clone(), place.ty.innermost()) {
            (Type::Struct(definition), _) => {
                let mut attributes =
                    Vec::from_iter(attribute(&varying.attributes, "vk::location").cloned());
                for (index, Field { name, varying: inner, .. }) in
                    definition.fields().iter().enumerate()
                {
                    let attributes =
                        [inner.attributes.clone(), std::mem::take(&mut attributes)].concat();
                    let inner = Varying {
                        qualifiers: inner.qualifiers.and(varying.qualifiers),
                        attributes,
                        semantic: inner.semantic.clone(),
                    };
                    self.list_varyings(
                        self.field(place.clone(), index, name.span),
                        name.clone(),
                        inner,
                        semantic,
                        leaves,
                    )?;
                }
            }
            (Type::Array(element, Length::Fixed(length)), Type::Struct(_)) => {
                for index in 0..length {
                    let part = Expr::new(
                        (*element).clone(),
                        ExprKind::Index(Box::new(place.clone()), Box::new(Expr::uint(index))),
                        place.span,
                    );
                    self.list_varyings(
                        part,
                        name.clone(),
                        Varying { attributes: Vec::new(), ..varying.clone() },
                        semantic,
                        leaves,
                    )?;
                }
            }
            _ => {
                let count = locations(&place.ty);
                leaves.push(Leaf {
                    place,
                    name,
                    varying,
                    semantic: semantic.clone().unwrap_or_default(),
                });
                semantic.iter_mut().for_each(|(_, index)| *index = index.saturating_add(count));
            }
        }
        Ok(())
    }

    /// Gives each leaf a variable, and adds the step that copies between the two.
    pub(super) fn connect(
        &mut self,
        entry: &mut Entry,
        class: StorageClass,
        mut leaves: Vec<Leaf>,
        steps: &mut Vec<Expr>,
    ) -> Outcome<()> {
        for (semantic, built_in) in
            [("SV_CLIPDISTANCE", BuiltIn::ClipDistance), ("SV_CULLDISTANCE", BuiltIn::CullDistance)]
        {
            let is_distance = |leaf: &mut Leaf| {
                leaf.semantic.0 == semantic && (entry.model == Vertex) == (class == Output)
            };
            let distances = leaves.extract_if(.., is_distance).collect();
            self.connect_distances(entry, (class, built_in), distances, steps)?;
        }
        let (mut next, mut taken) = (0, Vec::<(std::ops::Range<u32>, u32, Span)>::new());
        let mut located = Vec::new();
        for leaf in &leaves {
            let target =
                (leaf.semantic.0 == "SV_TARGET" && class == Output).then_some(leaf.semantic.1);
            located.push(
                self.attribute_number(&leaf.varying.attributes, "vk::location", 0)?.or(target),
            );
        }
        for (leaf, location) in leaves.iter().zip(located) {
            let Leaf { place, name, varying, .. } = leaf;
            let is_per_vertex = self.is_per_vertex(entry, class, leaf)?;
            let (ty, decorations) = match self.built_in(entry, class, leaf)? {
                Some(_) if is_per_vertex => {
                    return Err(misuse("a built-in value cannot be read at a vertex", name.span));
                }
                Some(found) => found,
                None => {
                    let (first, index) = (
                        location.unwrap_or(next),
                        self.attribute_number(&varying.attributes, "vk::index", 0)?,
                    );
                    next = first.saturating_add(locations(&place.ty));
                    if let Some((.., other)) = taken.iter().find(|(range, own, _)| {
                        range.start < next && first < range.end && *own == index.unwrap_or(0)
                    }) {
                        return Err(misuse(format!("location {first} is taken"), name.span)
                            .at(*other, "by this"));
                    }
                    taken.push((first..next, index.unwrap_or(0), name.span));
                    let mut decorations = vec![Decorated::new(Decoration::Location, &[first])];
                    decorations
                        .extend(index.map(|index| Decorated::new(Decoration::Index, &[index])));
                    let (ty, manner) = if is_per_vertex {
                        entry.capabilities.push(Capability::FragmentBarycentricKHR);
                        let three = Type::Array(Rc::new(place.ty.clone()), Length::Fixed(3));
                        (passable(&three), vec![Decoration::PerVertexKHR])
                    } else {
                        (passable(&place.ty), interpolation(entry, class, leaf))
                    };
                    decorations.extend(manner.into_iter().map(|it| Decorated::new(it, &[])));
                    (ty, decorations)
                }
            };
            let (id, variable) = self.add_global(
                name.text.to_string(),
                name.span,
                &ty,
                false,
                GlobalKind::Varying(class, decorations),
            );
            entry.varyings.push(id);
            entry.inputs.extend(
                place
                    .field_path()
                    .filter(|_| class == Input && (ty == place.ty || is_per_vertex))
                    .map(|path| (path, id)),
            );
            let (to, from) =
                if class == Input { (place.clone(), variable) } else { (variable, place.clone()) };
            if from.ty.leaves() < to.ty.leaves() {
                return Err(type_error(format!("this must be a `{ty}`"), name.span));
            }
            // Of an input for each vertex this takes the first, as `nointerpolation` does.
            let value = self.cast(from, &to.ty, name.span)?;
            steps.push(to.assign(value));
        }
        Ok(())
    }

    /// Whether the entry point reads a leaf with `GetAttributeAtVertex`.
    fn is_per_vertex(&self, entry: &Entry, class: StorageClass, leaf: &Leaf) -> Outcome<bool> {
        let body = self.program.function(entry.function).body.as_ref();
        let is_read = body
            .zip(leaf.place.field_path())
            .is_some_and(|(body, path)| body.per_vertex.contains(&path));
        if is_read && (entry.model != Fragment || !leaf.varying.qualifiers.has(Qualifier::Flat)) {
            let message =
                "only a `nointerpolation` input of a fragment shader can be read at a vertex";
            return Err(misuse(message, leaf.name.span));
        }
        Ok(is_read && class == Input)
    }

    /// The type and the decorations of the built-in variable that a leaf stands for, if it does.
    fn built_in(
        &mut self,
        entry: &mut Entry,
        class: StorageClass,
        leaf: &Leaf,
    ) -> Outcome<Option<(Type, Vec<Decorated>)>> {
        let named = attribute(&leaf.varying.attributes, "vk::builtin")
            .map(|it| it.arguments.first().and_then(ast::Expr::string).unwrap_or_default());
        let word = named.unwrap_or(&leaf.semantic.0);
        let Some(&(.., mut built_in, scalar, lanes)) =
            BUILT_INS.iter().find(|row| (row.0, row.1, row.2) == (word, entry.model, class))
        else {
            let is_passed_on = BUILT_INS.iter().any(|row| row.0 == word && row.1 != GLCompute)
                || word.ends_with("DISTANCE")
                || word == "SV_TARGET";
            let direction = if class == Input { "input" } else { "output" };
            return match (entry.model, class) {
                (GLCompute, _) => Err(misuse(
                    format!("this is no {direction} of a compute shader"),
                    leaf.name.span,
                )
                .help("give it a semantic such as `SV_DispatchThreadID`")),
                _ if named.is_some() || word.starts_with("SV_") && !is_passed_on => Err(
                    Problem::unsupported(&format!("`{word}` as this {direction}"), leaf.name.span),
                ),
                _ => Ok(None),
            };
        };
        let (mut decorations, mut ty) = (Vec::new(), Type::vector(scalar, lanes));
        let modes: &[ExecutionMode] = match word {
            "SV_DEPTH" => &[ExecutionMode::DepthReplacing],
            "SV_DEPTHGREATEREQUAL" => &[ExecutionMode::DepthReplacing, ExecutionMode::DepthGreater],
            "SV_DEPTHLESSEQUAL" => &[ExecutionMode::DepthReplacing, ExecutionMode::DepthLess],
            "SV_STENCILREF" => &[ExecutionMode::StencilRefReplacingEXT],
            _ => &[],
        };
        match built_in {
            BuiltIn::SampleMask => ty = Type::Array(Rc::new(ty), Length::Fixed(1)),
            BuiltIn::Position if leaf.varying.qualifiers.has(Qualifier::Precise) => {
                decorations.push(Decorated::new(Decoration::Invariant, &[]))
            }
            BuiltIn::BaryCoordKHR if leaf.varying.qualifiers.has(Qualifier::NoPerspective) => {
                built_in = BuiltIn::BaryCoordNoPerspKHR
            }
            _ => {}
        }
        let places = interpolation(entry, class, leaf).into_iter().filter(|it| {
            matches!(it, Decoration::Centroid | Decoration::Sample) && scalar.is_float()
        });
        decorations.extend(
            places
                .map(|it| Decorated::new(it, &[]))
                .chain([Decorated::new(Decoration::BuiltIn, &[built_in as u32])]),
        );
        entry.modes.extend(modes.iter().map(|&mode| (mode, Vec::new())));
        entry.capabilities.extend(capability_for(built_in, entry.model));
        Ok(Some((ty, decorations)))
    }

    /// All distances of one kind lie in one array, in the order of their semantics.
    fn connect_distances(
        &mut self,
        entry: &mut Entry,
        (class, built_in): (StorageClass, BuiltIn),
        mut leaves: Vec<Leaf>,
        steps: &mut Vec<Expr>,
    ) -> Outcome<()> {
        leaves.sort_by_key(|leaf| leaf.semantic.1);
        let Some(span) = leaves.first().map(|leaf| leaf.name.span) else { return Ok(()) };
        let count = |leaf: &Leaf| leaf.place.ty.leaves().unwrap_or_default() as u32;
        let ty = Type::Array(Rc::new(Type::FLOAT), Length::Fixed(leaves.iter().map(count).sum()));
        let kind = GlobalKind::Varying(
            class,
            vec![Decorated::new(Decoration::BuiltIn, &[built_in as u32])],
        );
        let (id, array) = self.add_global(format!("{built_in:?}"), span, &ty, false, kind);
        entry.varyings.push(id);
        entry.capabilities.extend(capability_for(built_in, entry.model));
        if class == Output {
            let all =
                self.construct(leaves.into_iter().map(|leaf| leaf.place).collect(), &ty, span)?;
            steps.push(array.assign(all));
            return Ok(());
        }
        let mut elements = (0..).map(|index| {
            Expr::new(
                Type::FLOAT,
                ExprKind::Index(Box::new(array.clone()), Box::new(Expr::uint(index))),
                span,
            )
        });
        for leaf in leaves {
            let value = self.construct(
                elements.by_ref().take(count(&leaf) as usize).collect(),
                &leaf.place.ty,
                span,
            )?;
            steps.push(leaf.place.assign(value));
        }
        Ok(())
    }
}

fn interpolation(entry: &mut Entry, class: StorageClass, leaf: &Leaf) -> Vec<Decoration> {
    let has = |qualifier| leaf.varying.qualifiers.has(qualifier);
    let is_discrete = leaf
        .place
        .ty
        .innermost()
        .numeric()
        .is_some_and(|(scalar, _)| !scalar.is_float() || scalar == Scalar::F64);
    if (entry.model == Vertex) == (class == Input) {
        return Vec::new();
    } else if has(Qualifier::Flat) || is_discrete {
        return vec![Decoration::Flat];
    }
    entry.capabilities.extend(has(Qualifier::Sample).then_some(Capability::SampleRateShading));
    let place = if has(Qualifier::Sample) {
        Some(Decoration::Sample)
    } else {
        has(Qualifier::Centroid).then_some(Decoration::Centroid)
    };
    place
        .into_iter()
        .chain(has(Qualifier::NoPerspective).then_some(Decoration::NoPerspective))
        .collect()
}

fn locations(ty: &Type) -> u32 {
    match (ty, ty.numeric()) {
        (Type::Array(element, Length::Fixed(length)), _) => length * locations(element),
        (_, Some((scalar, shape))) => {
            let (rows, lanes) = shape.wide().unwrap_or((1, shape.lanes() as u8));
            u32::from(rows) * (u32::from(lanes) * scalar.width()).div_ceil(128)
        }
        _ => 1,
    }
}

/// A `bool` passes between stages as a `uint`.
fn passable(ty: &Type) -> Type {
    match ty {
        Type::Array(element, length) => Type::Array(Rc::new(passable(element)), *length),
        Type::Numeric(Scalar::Bool, shape) => Type::Numeric(Scalar::U32, *shape),
        other => other.clone(),
    }
}
