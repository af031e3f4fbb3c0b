//! Reads a module, and checks what every later pass relies on: each id is defined once, each use
//! can see its definition, what is named as a type is one, and types are finite.

use super::decode::{Decoded, decode};
use super::facts;
use crate::ir::{
    Block, Decorated, Entry, Function, FunctionId, Global, Id, IdMap, Instruction, Label, Mode,
    Module, Operand, Type, TypeId, Value, Variable,
};
use spirv::{
    AddressingModel, Decoration, ExecutionModel, FunctionControl, LinkageType, MAGIC_NUMBER,
    MemoryModel, Op, StorageClass,
};

/// The highest bound that SPIR-V promises will work.
pub(crate) const MAX_BOUND: u32 = 4_194_303;
const MAX_TYPE_DEPTH: u32 = 64;
/// The most members that a type may have, counting those of its members.
const MAX_TYPE_MEMBERS: u32 = 65_536;

/// The words of a `.spv` file of either byte order; none if it has a part of a word.
pub fn words_of(bytes: &[u8]) -> Option<Vec<u32>> {
    let (words, []) = bytes.as_chunks() else { return None };
    let swapped = words.first() == Some(&MAGIC_NUMBER.to_be_bytes());
    let word = if swapped { u32::from_be_bytes } else { u32::from_le_bytes };
    Some(words.iter().copied().map(word).collect())
}

/// Reads a module, or says what is wrong with it.
pub(crate) fn read(words: &[u32]) -> Result<Module, String> {
    let Some((&[MAGIC_NUMBER, version, _, bound, _], mut rest)) = words.split_first_chunk() else {
        return Err("it does not start with a SPIR-V header".into());
    };
    if !(0x1_0000..=0x1_0600).contains(&version) {
        return Err(format!("its version, {version:#x}, is not one of 1.0 to 1.6"));
    }
    if bound > MAX_BOUND {
        return Err(format!("its id bound, {bound}, is over the limit of {MAX_BOUND}"));
    }
    let mut reader = Reader::default();
    (reader.module.version, reader.module.last_id) = (version, bound.saturating_sub(1));
    while let &[first, ..] = rest {
        let length = (first >> 16) as usize;
        let Some(([_, operands @ ..], tail)) = rest.split_at_checked(length) else {
            return Err("an instruction is cut short".into());
        };
        let inst = decode(first & 0xffff, operands, |id| reader.is_wide(id))?;
        reader.accept(inst)?;
        rest = tail;
    }
    reader.finish()
}

#[derive(Clone, Copy)]
struct Definition {
    ty: Option<TypeId>,
    /// The function that it is local to.
    scope: Option<FunctionId>,
}

#[derive(Default)]
struct Reader {
    module: Module,
    definitions: IdMap<Definition>,
    /// The depth and the member count of each type.
    extents: IdMap<(u32, u32)>,
    open: Option<Function>,
    line: Option<Instruction>,
    has_memory_model: bool,
}

fn malformed(op: Op) -> String {
    format!("Port does not take this Op{op:?} outside a function")
}

impl Reader {
    fn is_wide(&self, id: Id) -> bool {
        let ty = self.definitions.get(id).and_then(|definition| definition.ty);
        ty.is_some_and(|ty| matches!(self.module.ty(ty), Type::Int { width: 64, .. }))
    }

    fn check_type(&self, ty: TypeId) -> Result<(), String> {
        match self.module.global(ty.0) {
            Some(Global::Type(_)) => Ok(()),
            _ => Err(format!("{} is used as a type, and is not defined as one before", ty.0)),
        }
    }

    fn accept(&mut self, decoded: Decoded) -> Result<(), String> {
        let Decoded { op, ty, id, operands } = decoded;
        let result = match (ty, id) {
            (Some(ty), Some(id)) => self.check_type(ty).map(|()| Some(Value { ty, id }))?,
            _ => None,
        };
        if let Some(id) = id {
            let scope = self.open.as_ref().map(|function| function.id);
            if id.get() > self.module.last_id
                || !self.definitions.insert(id, Definition { ty, scope })
            {
                return Err(format!("{id} is out of bounds or defined twice"));
            }
        }
        let inst = Instruction { op, result, operands };
        let Some(function) = &mut self.open else { return self.accept_global(id, inst) };
        match (op, id, function.blocks.last_mut()) {
            (Op::FunctionEnd, ..) => self.module.functions.extend(self.open.take()),
            (Op::FunctionParameter, _, None) => function.parameters.extend(result),
            (Op::Label, Some(id), _) => {
                function.blocks.push(Block { label: Label(id), code: Vec::new() })
            }
            (Op::Function | Op::FunctionParameter, ..) => {
                return Err("a function starts inside another".into());
            }
            (_, _, Some(block))
                if result.is_some() == id.is_some()
                    && !block.code.last().is_some_and(Instruction::is_terminator) =>
            {
                block.code.push(inst);
            }
            _ if inst.is_line() => {}
            // The optimiser leaves the end of a scope after a block's last instruction.
            (Op::ExtInst, ..)
                if inst.ids().next().is_some_and(|it| self.module.is_debug_set(it)) => {}
            _ => return Err(format!("an Op{op:?} stands outside any block")),
        }
        Ok(())
    }

    fn accept_global(&mut self, id: Option<Id>, inst: Instruction) -> Result<(), String> {
        use Operand::{Id as I, Literal as L};
        let (op, module) = (inst.op, &mut self.module);
        let text = || Operand::split_string(&inst.operands).0;
        let global = match (op, inst.result, inst.operands.as_slice()) {
            _ if id.is_none() => return self.accept_declaration(inst),
            (Op::Function, Some(result), &[L(control), I(ty)]) => {
                self.check_type(TypeId(ty))?;
                self.open = Some(Function {
                    id: FunctionId(result.id),
                    result: result.ty,
                    ty: TypeId(ty),
                    control: FunctionControl::from_bits_retain(control),
                    line: self.line.take(),
                    parameters: Vec::new(),
                    blocks: Vec::new(),
                });
                return Ok(());
            }
            (Op::String, ..) => Global::String(text()),
            (Op::ExtInstImport, ..) => match text() {
                name if ["DebugInfo", "OpenCL.DebugInfo.100", "OpenCL.std"].contains(&&*name) => {
                    return Err(format!("it uses `{name}`, which Vulkan does not take"));
                }
                name => Global::Import(name),
            },
            (Op::UntypedVariableKHR, ..) => {
                return Err("Port does not take an untyped variable".into());
            }
            (Op::DecorationGroup | Op::Label | Op::FunctionParameter, ..) => {
                return Err(malformed(op));
            }
            (Op::Variable, Some(pointer), &[L(class), ref rest @ ..]) => {
                let class =
                    StorageClass::from_u32(class).filter(|_| module.pointer(pointer.ty).is_some());
                let class = class.ok_or_else(|| malformed(op))?;
                Global::Variable(Variable {
                    pointer,
                    class,
                    initialiser: rest.first().and_then(Operand::id),
                })
            }
            (_, Some(_), _) => Global::Value(inst),
            (_, None, _) => {
                Global::Type(Type::decode(op, inst.operands).ok_or_else(|| malformed(op))?)
            }
        };
        let id = id.ok_or_else(|| malformed(op))?;
        if !global.is_debug() {
            self.measure(id, &global)?;
        }
        self.module.globals.insert(id, global);
        Ok(())
    }

    /// Takes an instruction that defines nothing.
    fn accept_declaration(&mut self, inst: Instruction) -> Result<(), String> {
        use Operand::{Id as I, Literal as L};
        let (op, module) = (inst.op, &mut self.module);
        let is_text = matches!(op, Op::DecorateString | Op::MemberDecorateString);
        match (op, inst.operands.as_slice()) {
            (_, &[I(target), ..]) if target.get() > module.last_id => {
                return Err(format!("{target} is out of bounds"));
            }
            (Op::Name, &[I(target), ref name @ ..]) => {
                let (name, notes) = (Operand::split_string(name).0, module.notes_mut(target));
                if facts::decode(&name, notes).is_none() && notes.name.is_empty() {
                    notes.name = name;
                }
            }
            (Op::MemberName, &[I(target), L(member @ ..MAX_TYPE_MEMBERS), ref name @ ..]) => {
                module.notes_mut(target).member_mut(member as usize).name =
                    Operand::split_string(name).0;
            }
            (Op::Decorate, &[I(target), L(kind), ref rest @ ..])
                if kind == Decoration::LinkageAttributes as u32 =>
            {
                let (name, rest) = Operand::split_string(rest);
                let kind = rest.first().and_then(Operand::literal).and_then(LinkageType::from_u32);
                module.notes_mut(target).linkage = Some((name, kind.ok_or_else(|| malformed(op))?));
            }
            (
                Op::Decorate | Op::DecorateId | Op::DecorateString,
                &[I(target), L(kind), ref rest @ ..],
            ) => {
                let decoration = Decorated { kind, operands: rest.to_vec(), is_text };
                module.notes_mut(target).decorations.push(decoration);
            }
            (
                Op::MemberDecorate | Op::MemberDecorateString,
                &[I(target), L(member @ ..MAX_TYPE_MEMBERS), L(kind), ref rest @ ..],
            ) => {
                let decoration = Decorated { kind, operands: rest.to_vec(), is_text };
                module.notes_mut(target).member_mut(member as usize).decorations.push(decoration);
            }
            (Op::Capability, &[L(capability)]) => _ = module.capabilities.insert(capability),
            (Op::Extension, name) => _ = module.extensions.insert(Operand::split_string(name).0),
            (Op::MemoryModel, &[L(addressing), L(memory)]) => {
                let models =
                    AddressingModel::from_u32(addressing).zip(MemoryModel::from_u32(memory));
                (module.addressing, module.memory) = models.ok_or_else(|| malformed(op))?;
                self.has_memory_model = true;
            }
            (Op::EntryPoint, &[L(model), I(function), ref rest @ ..]) => {
                let (name, interface) = Operand::split_string(rest);
                module.entry_points.push(Entry {
                    model: ExecutionModel::from_u32(model).ok_or_else(|| malformed(op))?,
                    function: FunctionId(function),
                    name,
                    interface: interface.iter().filter_map(Operand::id).collect(),
                    modes: Vec::new(),
                });
            }
            (Op::ExecutionMode | Op::ExecutionModeId, &[I(function), L(kind), ref rest @ ..]) => {
                for entry in module.entry_points.iter_mut().filter(|it| it.function.0 == function) {
                    entry.modes.push(Mode { kind, operands: rest.to_vec() });
                }
            }
            (Op::Source | Op::SourceContinued | Op::SourceExtension, _) => {
                module.sources.push(inst)
            }
            (Op::Line, _) => self.line = Some(inst),
            (Op::NoLine, _) => self.line = None,
            (Op::ModuleProcessed | Op::Nop, _) => {}
            _ => return Err(malformed(op)),
        }
        Ok(())
    }

    /// Checks that a global is built of earlier ones, and of not too many.
    fn measure(&mut self, id: Id, global: &Global) -> Result<(), String> {
        let (mut depth, mut members, mut undefined) = (0, 1u32, None);
        global.each_use(|part| match self.extents.get(part) {
            Some(extent) => {
                (depth, members) = (depth.max(extent.0 + 1), members.saturating_add(extent.1))
            }
            None => undefined = Some(part),
        });
        if let Some(part) = undefined {
            return Err(format!("{part} is used before it is defined"));
        }
        // Only a value's type is ever walked, not the values that it is made of.
        let Global::Type(ty) = global else {
            self.extents.insert(id, (0, 0));
            return Ok(());
        };
        ty.parts().into_iter().try_for_each(|part| self.check_type(part))?;
        if depth > MAX_TYPE_DEPTH || members > MAX_TYPE_MEMBERS {
            return Err(format!(
                "a type is over the limit of {MAX_TYPE_DEPTH} levels or {MAX_TYPE_MEMBERS} members"
            ));
        }
        self.extents.insert(id, (depth, members));
        Ok(())
    }

    fn finish(self) -> Result<Module, String> {
        let module = &self.module;
        if self.open.is_some() || !self.has_memory_model {
            return Err("it is cut short".into());
        }
        let mut unseen = None;
        let mut look = |id: Id, scope: Option<FunctionId>| match self.definitions.get(id) {
            Some(Definition { scope: None, .. }) => {}
            Some(definition) if definition.scope == scope => {}
            _ => unseen = Some(id),
        };
        let modes = module.entry_points.iter().flat_map(|entry| &entry.modes);
        let operands =
            modes.map(|mode| &mode.operands).chain(module.sources.iter().map(|it| &it.operands));
        operands.flatten().filter_map(Operand::id).for_each(|id| look(id, None));
        for (_, global) in module.globals().filter(|(_, global)| global.is_debug()) {
            global.each_use(|id| look(id, None));
        }
        for (target, notes) in module.notes.iter() {
            for decoration in notes.decorations.iter().filter(|it| it.has_ids()) {
                // It would give a layout that neither merging nor reflection can see.
                if let Some(Global::Type(_)) = module.global(target) {
                    return Err("Port does not take an OpDecorateId on a type".into());
                }
                let scope = self.definitions.get(target).and_then(|target| target.scope);
                decoration.operands.iter().filter_map(Operand::id).for_each(|id| look(id, scope));
            }
        }
        let indices = module.function_indices();
        for function in &module.functions {
            function.each_use(|id| look(id, Some(function.id)));
            if function.callees().iter().any(|callee| !indices.contains(callee.0)) {
                return Err("it calls something that is no function".into());
            }
        }
        if let Some(id) = unseen {
            return Err(format!("it uses {id} where that is not defined"));
        }
        for entry in &module.entry_points {
            let function = indices.get(entry.function.0).map(|&index| &module.functions[index]);
            if function.is_none_or(Function::is_declaration)
                || entry.interface.iter().any(|&id| module.variable(id).is_none())
            {
                return Err(format!("its entry point `{}` is malformed", entry.name));
            }
        }
        Ok(self.module)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_debug_information_may_follow_a_blocks_end() {
        let read = |stray: &str| {
            let text = format!(
                r#"OpCapability Shader
                OpExtension "SPV_KHR_non_semantic_info"
                %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
                %math = OpExtInstImport "GLSL.std.450"
                OpMemoryModel Logical GLSL450
                %void = OpTypeVoid
                %float = OpTypeFloat 32
                %one = OpConstant %float 1
                %signature = OpTypeFunction %void
                %main = OpFunction %void None %signature
                %start = OpLabel
                OpReturn
                %stray = OpExtInst {stray}
                OpFunctionEnd"#
            );
            let words = super::words_of(&test_support::assemble_spirv(&text)).unwrap();
            super::read(&words).map(|module| module.functions[0].code().count())
        };
        assert_eq!(read("%void %debug DebugNoScope"), Ok(1));
        assert_eq!(
            read("%float %math Sin %one").unwrap_err(),
            "an OpExtInst stands outside any block"
        );
    }
}
