//! Types as HLSL spells them, for link names and for errors.

use super::id::{Id, TypeId};
use super::instruction::Operand;
use super::module::Module;
use super::types::{Image, Type, Usage};
use spirv::{Decoration, Dim, FPEncoding, Op};

/// The start of the name of a buffer's hidden counter, as DXC has it.
pub const COUNTER_PREFIX: &str = "counter.var.";
/// The name of the block of uniforms that are declared outside any `cbuffer`, as DXC has it.
pub const LOOSE_BLOCK: &str = "$Globals";
/// The start of the name of a buffer that exists only to give the type after it a layout.
pub const TYPE_CARRIER_PREFIX: &str = "__port_type_";

impl Module {
    /// The buffers that carry exported types, with the names of those types.
    pub fn type_carriers(&self) -> impl Iterator<Item = (Id, &str)> {
        let ids = self.variables().map(|variable| variable.pointer.id);
        ids.filter_map(|id| Some((id, self.name(id).strip_prefix(TYPE_CARRIER_PREFIX)?)))
    }

    /// A type without the pointers that pass it.
    pub fn value_type(&self, ty: TypeId) -> TypeId {
        self.pointee(self.pointee(ty))
    }

    /// Whether a struct is all that a buffer holds.
    pub fn is_block(&self, ty: TypeId) -> bool {
        self.notes(ty).has(Decoration::Block) || self.notes(ty).has(Decoration::BufferBlock)
    }

    /// The runtime array that is all that a structured buffer's block holds, and its element.
    pub fn buffer_array(&self, block: TypeId) -> Option<(TypeId, TypeId)> {
        let Type::Struct(members) = self.ty(block) else { return None };
        let [array] = members[..] else { return None };
        if let Type::RuntimeArray { element } = *self.ty(array) {
            Some((array, element))
        } else {
            None
        }
    }

    /// Whether no member of a block may be written.
    pub fn is_read_only(&self, block: TypeId) -> bool {
        let notes = self.notes(block);
        (0..self.ty(block).parts().len())
            .all(|index| notes.member(index).has(Decoration::NonWritable))
    }

    /// The name of a struct in the source, without what DXC puts before that of a block.
    pub fn struct_name(&self, ty: TypeId) -> &str {
        let name = self.name(ty);
        let prefixes = ["type.ConstantBuffer.", "type.PushConstant.", "type."];
        prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
    }

    /// A type in HLSL's words.
    pub fn spell(&self, ty: TypeId) -> String {
        match *self.ty(ty) {
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Float { width: 32 } => "float".into(),
            Type::Float { width: 64 } => "double".into(),
            Type::Float { width } => format!("float{width}_t"),
            Type::Int { width, signed } => {
                let sign = if signed { "" } else { "u" };
                if width == 32 { format!("{sign}int") } else { format!("{sign}int{width}_t") }
            }
            Type::Vector { lane, count } => format!("{}{count}", self.spell(lane)),
            Type::Matrix { column, count } => match *self.ty(column) {
                Type::Vector { lane, count: lanes } => {
                    format!("{}{count}x{lanes}", self.spell(lane))
                }
                _ => format!("matrix of {}", self.spell(column)),
            },
            Type::Array { element, length } => match self.constant(length) {
                Some(length) => format!("{}[{length}]", self.spell(element)),
                None => format!("{}[{}]", self.spell(element), self.name(length)),
            },
            Type::RuntimeArray { element } => format!("{}[]", self.spell(element)),
            Type::Pointer { pointee, .. } => self.spell(pointee),
            Type::Struct(_) => match self.buffer_array(ty) {
                Some((_, element)) => {
                    let access = if self.is_read_only(ty) { "" } else { "RW" };
                    format!("{access}StructuredBuffer<{}>", self.spell(element))
                }
                None => self.struct_name(ty).to_owned(),
            },
            Type::Image(image) => self.spell_image(image),
            Type::Sampler => "SamplerState".into(),
            Type::Other(Op::TypeFloat, ref operands) => {
                let encoding =
                    operands.last().and_then(Operand::literal).and_then(FPEncoding::from_u32);
                encoding.map_or("an unknown float".into(), |encoding| format!("{encoding:?}"))
            }
            ref other => format!("{:?}", other.encode().0).trim_start_matches("Type").to_owned(),
        }
    }

    fn spell_image(&self, image: Image) -> String {
        let texel = self.spell(image.sampled);
        let shape = match image.dim {
            Dim::Dim1D => "Texture1D",
            Dim::Dim3D => "Texture3D",
            Dim::DimCube => "TextureCube",
            Dim::DimBuffer => "Buffer",
            Dim::DimSubpassData => return format!("SubpassInput<{texel}>"),
            _ => "Texture2D",
        };
        let part = |is_there, text| if is_there { text } else { "" };
        let (access, samples) =
            (part(image.usage == Usage::Storage, "RW"), part(image.multisampled, "MS"));
        format!("{access}{shape}{samples}{}<{texel}>", part(image.arrayed, "Array"))
    }

    /// `name` with the types of its parameters.
    pub fn signature(&self, name: &str, parameters: impl Iterator<Item = TypeId>) -> String {
        let types: Vec<String> = parameters.map(|ty| self.spell(ty)).collect();
        format!("{name}({})", types.join(", "))
    }

    /// How two types that are not the same differ.
    pub fn difference(&self, first: TypeId, second: TypeId) -> String {
        let (first, second) = (self.value_type(first), self.value_type(second));
        let (name, other) = (self.spell(first), self.spell(second));
        if name != other {
            return format!("one is `{name}` and the other `{other}`");
        }
        let (a, b) = (self.ty(first), self.ty(second));
        if let (Type::Struct(a), Type::Struct(b), None) = (a, b, self.buffer_array(first)) {
            let names = |ty: TypeId, count: usize| -> Vec<String> {
                (0..count).map(|index| self.notes(ty).member_name(index)).collect()
            };
            let (ours, theirs) = (names(first, a.len()), names(second, b.len()));
            let lacking = |from: &[String], to: &[String]| {
                from.iter().find(|name| !to.contains(name)).cloned()
            };
            if let Some(member) = lacking(&ours, &theirs).or_else(|| lacking(&theirs, &ours)) {
                return format!("the two `{name}` differ: only one has a member `{member}`");
            }
            if ours != theirs {
                return format!("the two `{name}` differ in member order");
            }
            if let Some((member, (&a, &b))) =
                ours.iter().zip(a.iter().zip(b)).find(|(_, (a, b))| a != b)
            {
                return format!("the two `{name}` differ in `{member}`: {}", self.difference(a, b));
            }
        } else if let Some((a, b)) = a.part(Some(0)).zip(b.part(Some(0))).filter(|(a, b)| a != b) {
            return self.difference(a, b);
        }
        format!("the two `{name}` differ in layout or format")
    }
}
