//! The types that need no declaration.

use super::state::{Argument, Checker, LIBRARY, Outcome, Symbol, type_error};
use crate::problem::Problem;
use crate::syntax::ast::{self, Name, Qualifier, Segment, Span};
use crate::syntax::{Meaning, Parser};
use crate::text::token::tokenise;
use crate::typed::scalar::Scalar;
use crate::typed::types::{Image, Resource, ResourceKind, Shape, Type};
use port_spirv::ir::Order;
use port_spirv::spec::Dim;
use std::rc::Rc;

/// Those that a misspelt name is compared with.
pub(super) const COMMON: [&str; 17] = [
    "bool",
    "int",
    "uint",
    "uint2",
    "uint3",
    "float",
    "float2",
    "float3",
    "float4",
    "float4x4",
    "Texture2D",
    "RWTexture2D",
    "SamplerState",
    "StructuredBuffer",
    "RWStructuredBuffer",
    "RWByteAddressBuffer",
    "ConstantBuffer",
];

fn scalar_named(name: &str, narrows_half: bool) -> Option<Scalar> {
    let least = |wide, narrow| if narrows_half { narrow } else { wide };
    Some(match name {
        "float" | "float32_t" => Scalar::F32,
        "uint" | "uint32_t" | "dword" => Scalar::U32,
        "int" | "int32_t" => Scalar::I32,
        "bool" => Scalar::Bool,
        "half" => least(Scalar::Half, Scalar::F16),
        "double" | "float64_t" => Scalar::F64,
        "float16_t" => Scalar::F16,
        "int16_t" => Scalar::I16,
        "uint16_t" => Scalar::U16,
        "int64_t" => Scalar::I64,
        "uint64_t" => Scalar::U64,
        "min16float" | "min10float" => least(Scalar::MinF16, Scalar::F16),
        "min16int" | "min12int" => least(Scalar::MinI16, Scalar::I16),
        "min16uint" => least(Scalar::MinU16, Scalar::U16),
        "int8_t4_packed" | "uint8_t4_packed" => Scalar::U32,
        _ => return None,
    })
}

fn numeric_named(name: &str, narrows_half: bool) -> Option<Type> {
    let (suffix, shape) = match *name.as_bytes() {
        [.., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            (3, Shape::Matrix(rows - b'0', columns - b'0'))
        }
        [.., lanes @ b'1'..=b'4'] => (1, Shape::Vector(lanes - b'0')),
        _ => (0, Shape::Scalar),
    };
    Some(Type::Numeric(scalar_named(&name[..name.len() - suffix], narrows_half)?, shape))
}

/// Its kind, and whether it can be written.
fn resource_named(name: &str) -> Option<(ResourceKind, bool)> {
    if !name.starts_with(char::is_uppercase) && name != "sampler" {
        return None;
    }
    let (stem, is_writable) = name.strip_prefix("RW").map_or((name, false), |stem| (stem, true));
    let image = |dim, is_arrayed, is_multisampled| {
        ResourceKind::Image(Image { dim, is_arrayed, is_multisampled })
    };
    let kind = match (stem, is_writable) {
        ("StructuredBuffer", _) => ResourceKind::Structured,
        ("AppendStructuredBuffer" | "ConsumeStructuredBuffer", false) => {
            return Some((ResourceKind::Structured, true));
        }
        ("ByteAddressBuffer", _) => ResourceKind::Bytes,
        ("ConstantBuffer", false) => ResourceKind::Constants,
        ("TextureBuffer", false) => ResourceKind::TextureConstants,
        ("SamplerState" | "SamplerComparisonState" | "sampler", false) => ResourceKind::Sampler,
        ("Buffer", _) => image(Dim::DimBuffer, false, false),
        ("Texture1D" | "Texture1DArray", _) => image(Dim::Dim1D, stem.ends_with('y'), false),
        ("Texture2D" | "Texture2DArray", _) => image(Dim::Dim2D, stem.ends_with('y'), false),
        ("Texture2DMS" | "Texture2DMSArray", false) => image(Dim::Dim2D, stem.ends_with('y'), true),
        ("Texture3D", _) => image(Dim::Dim3D, false, false),
        ("TextureCube" | "TextureCubeArray", false) => {
            image(Dim::DimCube, stem.ends_with('y'), false)
        }
        ("SubpassInput" | "SubpassInputMS", false) => {
            image(Dim::DimSubpassData, false, stem.ends_with('S'))
        }
        _ => return None,
    };
    Some((kind, is_writable))
}

pub(crate) fn built_in_meaning(name: &str) -> Meaning {
    if name.len() < 3 {
        return Meaning::default();
    }
    let is_generic = matches!(name, "vector" | "matrix") || resource_named(name).is_some();
    let is_type =
        is_generic || matches!(name, "void" | "RayDesc") || numeric_named(name, false).is_some();
    Meaning { is_type, is_template: is_generic || matches!(name, "Load" | "Store" | "RayQuery") }
}

/// The error for a name of HLSL that only DXC takes.
pub(super) fn refusal(name: &Name) -> Option<Problem> {
    const PARTS: [(&str, &[&str]); 6] = [
        (
            "ray tracing",
            &[
                "Raytracing",
                "RayQuery",
                "TraceRay",
                "RAY_FLAG_",
                "BuiltInTriangle",
                "DispatchRays",
                "CallShader",
            ],
        ),
        ("geometry shaders", &["PointStream", "LineStream", "TriangleStream"]),
        ("tessellation", &["InputPatch", "OutputPatch"]),
        ("mesh shaders", &["DispatchMesh", "SetMeshOutputCounts"]),
        ("descriptor heaps", &["ResourceDescriptorHeap", "SamplerDescriptorHeap"]),
        ("extensions of Vulkan", &["RasterizerOrdered", "RWTexture2DMS", "FeedbackTexture"]),
    ];
    let (part, _) =
        PARTS.iter().find(|(_, starts)| starts.iter().any(|start| name.text.starts_with(start)))?;
    Some(Problem::unsupported(&format!("`{}`, which is for {part}", name.text), name.span))
}

impl Checker<'_> {
    pub(super) fn built_in_type(&mut self, segment: &Segment) -> Outcome<Option<Type>> {
        let Name { text: name, span } = &segment.name;
        if &**name == "RayDesc" {
            return Ok(self.ray());
        }
        let plain = if &**name == "void" {
            Some(Type::Void)
        } else {
            numeric_named(name, self.settings.narrows_half)
        };
        let resource = resource_named(name);
        if plain.is_some() || resource.is_none() && !matches!(&**name, "vector" | "matrix") {
            return Ok(plain.filter(|_| segment.arguments.is_none()));
        }
        let written = segment.arguments.as_deref().unwrap_or_default();
        let arguments = written.iter().map(|it| self.argument(it)).collect::<Outcome<Vec<_>>>()?;
        let misfit = |wanted: &str| type_error(format!("`{name}` takes {wanted}"), *span);
        let Some((kind, is_writable)) = resource else {
            let count = |index: usize| match arguments.get(index) {
                None => Ok(4),
                Some(&Argument::Value(_, count @ 1..=4)) => Ok(count as u8),
                _ => Err(misfit("sizes from 1 to 4")),
            };
            let shape = if &**name == "vector" {
                Shape::Vector(count(1)?)
            } else {
                Shape::Matrix(count(1)?, count(2)?)
            };
            return match arguments.first() {
                None => Ok(Some(Type::Numeric(Scalar::F32, shape))),
                Some(&Argument::Type(Type::Numeric(scalar, Shape::Scalar))) => {
                    Ok(Some(Type::Numeric(scalar, shape)))
                }
                _ => Err(misfit("a scalar type")),
            };
        };
        let element = match (kind, arguments.as_slice()) {
            (ResourceKind::Sampler, []) => Type::Void,
            (ResourceKind::Bytes, []) => Type::UINT,
            (ResourceKind::Sampler | ResourceKind::Bytes, _) => return Err(misfit("no arguments")),
            (ResourceKind::Image(_), []) => Type::vector(Scalar::F32, 4),
            (
                ResourceKind::Image(_),
                [Argument::Type(ty)] | [Argument::Type(ty), Argument::Value(..)],
            ) => self.texel_type(ty, *span)?,
            (ResourceKind::Structured, [Argument::Type(ty)])
            | (_, [Argument::Type(ty @ Type::Struct(_))]) => {
                self.complete(ty, *span)?;
                if ty.has_resources() {
                    Err(misfit("a type with no resource in it"))
                } else {
                    Ok(ty.clone())
                }?
            }
            (ResourceKind::Structured, _) => return Err(misfit("one type")),
            _ => return Err(misfit("one struct")),
        };
        let order = match written.first() {
            _ if element.innermost().numeric().is_none_or(|(_, shape)| shape.wide().is_none()) => {
                Order::ColumnMajor
            }
            Some(ast::Argument::Type(ty)) if ty.qualifiers.has(Qualifier::RowMajor) => {
                Order::RowMajor
            }
            Some(ast::Argument::Type(ty)) if ty.qualifiers.has(Qualifier::ColumnMajor) => {
                Order::ColumnMajor
            }
            _ => self.context.order,
        };
        let name = if &**name == "sampler" { "SamplerState".into() } else { name.clone() };
        Ok(Some(Type::Resource(Rc::new(Resource { name, kind, element, order, is_writable }))))
    }

    /// Shaders that trace rays by themselves use this struct too.
    fn ray(&mut self) -> Option<Type> {
        const CODE: &str =
            "struct RayDesc { float3 Origin; float TMin; float3 Direction; float TMax; };";
        if !self.scopes[LIBRARY].types.contains_key("RayDesc") {
            let items = Parser::new(&tokenise(CODE, 0).ok()?, true, built_in_meaning).items();
            self.in_frame(None, |this| this.in_scope(LIBRARY, |this| this.item(&items[0])))
                .0
                .ok()?;
        }
        match &self.scopes[LIBRARY].types.get("RayDesc")?.0 {
            Symbol::Type(declared) => Some(declared.ty.clone()),
            _ => None,
        }
    }

    fn texel_type(&mut self, ty: &Type, span: Span) -> Outcome<Type> {
        self.complete(ty, span)?;
        let mut lanes = Vec::new();
        if matches!(ty.leaves(), Some(1..=4)) {
            ty.list_leaves(&mut lanes);
        }
        match lanes.first().and_then(Type::numeric) {
            Some((scalar, _))
                if scalar != Scalar::F64 && lanes.iter().all(|lane| *lane == lanes[0]) =>
            {
                Ok(ty.clone())
            }
            _ => Err(type_error(format!("a texel cannot be a `{ty}`"), span)
                .help("it is up to four floats or integers of one type")),
        }
    }
}
