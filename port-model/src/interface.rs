//! Everything that Rust code may know about a kernel.

use crate::{
    Body, Definition, EntryPoint, Global, Location, Map, Number, Program, SpecConstant, Type,
    TypeId,
};
use serde::{Deserialize, Serialize};

/// The language of a kernel's sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Language {
    /// HLSL and ready SPIR-V modules: `.hlsl` and `.spv`.
    Hlsl,
    /// OpenCL C: `.cl`.
    OpenCl,
    /// C for eBPF: `.c`.
    Ebpf,
}

/// A kernel's types, entry points, resources, maps and globals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Interface {
    /// Every shared type. Each refers only to those before it.
    pub definitions: Vec<Definition>,
    /// Numeric macros and constants of the user's files.
    pub constants: Vec<Constant>,
    /// HLSL and OpenCL C entry points.
    pub entry_points: Vec<EntryPoint>,
    /// HLSL specialisation constants.
    pub spec_constants: Vec<SpecConstant>,
    /// eBPF programs.
    pub programs: Vec<Program>,
    /// eBPF maps.
    pub maps: Vec<Map>,
    /// eBPF global variables.
    pub globals: Vec<Global>,
}

impl Interface {
    /// Adds a definition, or finds the one with the same name and body.
    pub fn define(&mut self, definition: Definition) -> TypeId {
        let same =
            |known: &Definition| known.name == definition.name && known.body == definition.body;
        let Some(index) = self.definitions.iter().position(same) else {
            self.definitions.push(definition);
            return TypeId(self.definitions.len() - 1);
        };
        if definition.qualifier.is_none() {
            self.definitions[index].qualifier = None;
        }
        TypeId(index)
    }

    /// The definition that `id` stands for.
    pub fn definition(&self, id: TypeId) -> &Definition {
        &self.definitions[id.0]
    }

    /// `ty` without its typedefs.
    pub fn resolve<'a>(&'a self, mut ty: &'a Type) -> &'a Type {
        while let Type::Defined(id) = ty
            && let Body::Alias(target) = &self.definition(*id).body
        {
            ty = target;
        }
        ty
    }

    /// The size of `ty` in bytes; zero for an open array.
    pub fn size_of(&self, ty: &Type) -> u64 {
        match ty {
            Type::Scalar(scalar) => scalar.size(),
            Type::Vector(scalar, lanes) => scalar.size().saturating_mul(*lanes),
            Type::Matrix { vector: element, count, .. } | Type::Array(element, count) => {
                element.stride.saturating_mul(*count)
            }
            Type::OpenArray(_) => 0,
            Type::Defined(id) => match &self.definition(*id).body {
                Body::Record(record) => record.size,
                Body::Enum(scalar, _) => scalar.size(),
                Body::Alias(target) => self.size_of(target),
            },
        }
    }

    /// The alignment that C gives `ty`, where a vector is aligned as a whole.
    pub fn align_of(&self, ty: &Type) -> u64 {
        match ty {
            Type::Scalar(_) | Type::Vector(..) => self.size_of(ty).next_power_of_two(),
            Type::Matrix { vector: element, .. }
            | Type::Array(element, _)
            | Type::OpenArray(element) => self.align_of(&element.ty),
            Type::Defined(id) => match &self.definition(*id).body {
                Body::Record(record) => record.align,
                Body::Enum(scalar, _) => scalar.size(),
                Body::Alias(target) => self.align_of(target),
            },
        }
    }
}

/// A named number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constant {
    /// The name in the source.
    pub name: String,
    /// Its value.
    pub value: Number,
    /// Where it is defined.
    pub location: Option<Location>,
}
