//! Types as HLSL spells them, for link names and for errors.

use super::instruction::Id;
use super::module::Module;
use rspirv::spirv::{Decoration, Dim, FPEncoding, Op};

/// The start of the name of a buffer's hidden counter, as DXC has it.
pub(crate) const COUNTER_PREFIX: &str = "counter.var.";

impl Module {
    /// A type without the pointers that pass it.
    pub fn value_type(&self, ty: Id) -> Id {
        self.pointee(self.pointee(ty))
    }

    pub fn is_block(&self, ty: Id) -> bool {
        self.has(ty, Decoration::Block) || self.has(ty, Decoration::BufferBlock)
    }

    /// The runtime array that is all that a structured buffer's block holds.
    pub fn buffer_array(&self, block: Id) -> Option<Id> {
        let def = self.global(block);
        let is_buffer = def.op == Op::TypeStruct
            && def.operands.len() == 1
            && self.global(def.word(0)).op == Op::TypeRuntimeArray;
        is_buffer.then(|| def.word(0))
    }

    /// Whether no member of a block may be written.
    pub fn is_read_only(&self, block: Id) -> bool {
        let mut members = 0..self.global(block).operands.len() as u32;
        members
            .all(|member| self.member_decoration(block, member, Decoration::NonWritable).is_some())
    }

    /// The name of a struct in the source, without what DXC puts before that of a block.
    pub fn struct_name(&self, ty: Id) -> String {
        let name = self.name(ty);
        let prefixes = ["type.ConstantBuffer.", "type.PushConstant.", "type."];
        prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name).to_owned()
    }

    pub fn spell(&self, ty: Id) -> String {
        let def = self.global(ty);
        let inner = || self.spell(def.word(0));
        match (def.op, def.word(0)) {
            (Op::TypeVoid, _) => "void".into(),
            (Op::TypeBool, _) => "bool".into(),
            (Op::TypeFloat, _) if def.operands.len() > 1 => FPEncoding::from_u32(def.word(1))
                .map_or("an unknown float".into(), |encoding| format!("{encoding:?}")),
            (Op::TypeFloat, 32) => "float".into(),
            (Op::TypeFloat, 64) => "double".into(),
            (Op::TypeFloat, width) => format!("float{width}_t"),
            (Op::TypeInt, width) => {
                let sign = if def.word(1) == 0 { "u" } else { "" };
                if width == 32 { format!("{sign}int") } else { format!("{sign}int{width}_t") }
            }
            (Op::TypeVector, _) => format!("{}{}", inner(), def.word(1)),
            (Op::TypeMatrix, row) => {
                let row = self.global(row);
                format!("{}{}x{}", self.spell(row.word(0)), def.word(1), row.word(1))
            }
            (Op::TypeArray, _) => match self.constant(def.word(1)) {
                Some(length) => format!("{}[{length}]", inner()),
                None => format!("{}[{}]", inner(), self.name(def.word(1))),
            },
            (Op::TypeRuntimeArray, _) => format!("{}[]", inner()),
            (Op::TypePointer, _) => self.spell(def.word(1)),
            (Op::TypeStruct, _) => match self.buffer_array(ty) {
                Some(array) => {
                    let access = if self.is_read_only(ty) { "" } else { "RW" };
                    format!("{access}StructuredBuffer<{}>", self.spell(self.global(array).word(0)))
                }
                None => self.struct_name(ty),
            },
            (Op::TypeImage, _) => {
                let shape = match Dim::from_u32(def.word(1)) {
                    Some(Dim::Dim1D) => "Texture1D",
                    Some(Dim::Dim3D) => "Texture3D",
                    Some(Dim::DimCube) => "TextureCube",
                    Some(Dim::DimBuffer) => "Buffer",
                    Some(Dim::DimSubpassData) => return format!("SubpassInput<{}>", inner()),
                    _ => "Texture2D",
                };
                let part =
                    |operand, value, text| if def.word(operand) == value { text } else { "" };
                let (access, samples, layers) =
                    (part(5, 2, "RW"), part(4, 1, "MS"), part(3, 1, "Array"));
                format!("{access}{shape}{samples}{layers}<{}>", inner())
            }
            (Op::TypeSampler, _) => "SamplerState".into(),
            (op, _) => format!("{op:?}").trim_start_matches("Type").to_owned(),
        }
    }

    /// The parameter types of a function type, without the counters that glslang adds.
    pub fn parameter_types(&self, function_type: Id) -> Vec<Id> {
        let types = self.global(function_type).words_from(1).map(|ty| self.value_type(ty));
        types.filter(|&ty| !self.is_block(ty) || self.member_name(ty, 0) != "@count").collect()
    }

    /// `name` with the parameter types of a function type.
    pub fn signature(&self, name: &str, function_type: Id) -> String {
        let types = self.parameter_types(function_type).into_iter().map(|ty| self.spell(ty));
        format!("{name}({})", types.collect::<Vec<_>>().join(", "))
    }

    /// How two types that are not the same differ.
    pub fn difference(&self, first: Id, second: Id) -> String {
        let (first, second) = (self.value_type(first), self.value_type(second));
        let (name, other) = (self.spell(first), self.spell(second));
        if name != other {
            return format!("one is `{name}` and the other `{other}`");
        }
        let (a, b) = (self.global(first), self.global(second));
        if a.op == Op::TypeStruct && b.op == Op::TypeStruct && self.buffer_array(first).is_none() {
            let names = |ty: Id| -> Vec<String> {
                let members = 0..self.global(ty).operands.len() as u32;
                members.map(|member| self.member_name(ty, member)).collect()
            };
            let (ours, theirs) = (names(first), names(second));
            let lacking = |from: &[String], to: &[String]| {
                from.iter().find(|name| !to.contains(name)).cloned()
            };
            if let Some(member) = lacking(&ours, &theirs).or_else(|| lacking(&theirs, &ours)) {
                return format!("the two `{name}` differ: only one has a member `{member}`");
            }
            if ours != theirs {
                return format!("the two `{name}` differ in member order");
            }
            let mut members = ours.iter().zip(a.uses().zip(b.uses()));
            if let Some((member, (a, b))) = members.find(|(_, (a, b))| a != b) {
                return format!("the two `{name}` differ in `{member}`: {}", self.difference(a, b));
            }
        } else if matches!(a.op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
            && a.word(0) != b.word(0)
        {
            return self.difference(a.word(0), b.word(0));
        }
        format!("the two `{name}` differ in layout or format")
    }
}
