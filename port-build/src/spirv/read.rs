//! Reads a module, and checks what every later pass relies on: each id is defined once, each use
//! can see its definition, and types are finite.

use super::decode::decode;
use super::instruction::{Id, Instruction};
use super::module::{Entry, Function, Module};
use rspirv::spirv::{MAGIC_NUMBER, Op};
use rustc_hash::FxHashMap;

/// The highest bound that SPIR-V promises will work.
pub(super) const MAX_BOUND: u32 = 4_194_303;
const MAX_TYPE_DEPTH: u32 = 64;
/// The most members that a type may have, counting those of its members.
const MAX_TYPE_MEMBERS: u32 = 65_536;

/// The words of a `.spv` file of either byte order.
pub(crate) fn words_of(bytes: &[u8]) -> Result<Vec<u32>, String> {
    let (words, []) = bytes.as_chunks() else {
        return Err("its length is no multiple of four bytes".into());
    };
    let swapped = words.first() == Some(&MAGIC_NUMBER.to_be_bytes());
    let word = if swapped { u32::from_be_bytes } else { u32::from_le_bytes };
    Ok(words.iter().copied().map(word).collect())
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
    (reader.module.version, reader.module.bound) = (version, bound);
    while let Some(&first) = rest.first() {
        let length = (first >> 16) as usize;
        let operands = rest.get(1..length).ok_or("an instruction is cut short")?;
        let inst = decode(first & 0xffff, operands, |id| reader.is_wide(id))?;
        reader.accept(inst)?;
        rest = &rest[length..];
    }
    reader.finish()
}

#[derive(Clone, Copy)]
struct Definition {
    ty: Id,
    /// The function that it is local to, or zero.
    scope: Id,
}

#[derive(Default)]
struct Reader {
    module: Module,
    definitions: Vec<Option<Definition>>,
    /// The depth and the member count of each type.
    extents: FxHashMap<Id, (u32, u32)>,
    open: Option<Function>,
    line: Option<Instruction>,
    has_memory_model: bool,
}

impl Reader {
    fn definition(&self, id: Id) -> Option<Definition> {
        *self.definitions.get(id as usize)?
    }

    fn is_wide(&self, id: Id) -> bool {
        self.definition(id).is_some_and(|value| self.module.global(value.ty).word(0) == 64)
    }

    fn accept(&mut self, inst: Instruction) -> Result<(), String> {
        if inst.id != 0 {
            if inst.id >= self.module.bound || self.definition(inst.id).is_some() {
                return Err(format!("%{} is out of bounds or defined twice", inst.id));
            }
            let (index, scope) = (inst.id as usize, self.open.as_ref().map_or(0, Function::id));
            self.definitions.resize(self.definitions.len().max(index + 1), None);
            self.definitions[index] = Some(Definition { ty: inst.ty, scope });
        }
        let Some(function) = &mut self.open else { return self.accept_global(inst) };
        match inst.op {
            Op::FunctionEnd => {
                function.body.shrink_to_fit();
                self.module.functions.extend(self.open.take());
            }
            Op::Function => return Err("a function starts inside another".into()),
            Op::FunctionParameter if function.body.is_empty() => function.parameters.push(inst),
            Op::Line | Op::NoLine if function.body.is_empty() => {}
            op if op == Op::Label || !function.body.is_empty() => function.body.push(inst),
            op => return Err(format!("an Op{op:?} stands outside any block")),
        }
        Ok(())
    }

    fn accept_global(&mut self, inst: Instruction) -> Result<(), String> {
        let module = &mut self.module;
        match inst.op {
            Op::Capability => drop(module.capabilities.insert(inst.word(0))),
            Op::Extension => drop(module.extensions.insert(inst.string(0))),
            Op::MemoryModel => {
                module.models = [inst.word(0), inst.word(1)];
                self.has_memory_model = true;
            }
            Op::EntryPoint => module.entry_points.push(Entry {
                model: inst.word(0),
                function: inst.word(1),
                name: inst.string(2),
                interface: inst.uses().skip(1).collect(),
                modes: Vec::new(),
            }),
            Op::ExecutionMode | Op::ExecutionModeId => {
                let entries = module.entry_points.iter_mut();
                for entry in entries.filter(|entry| entry.function == inst.word(0)) {
                    entry.modes.push(inst.clone());
                }
            }
            Op::Source | Op::SourceContinued | Op::SourceExtension => module.sources.push(inst),
            Op::Name
            | Op::MemberName
            | Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateString => module.notes.entry(inst.word(0)).or_default().push(inst),
            Op::Line => self.line = Some(inst),
            Op::NoLine => self.line = None,
            Op::ModuleProcessed | Op::Nop => {}
            Op::Function => {
                let line = self.line.take();
                self.open = Some(Function { line, head: inst, parameters: vec![], body: vec![] });
            }
            Op::ExtInstImport
                if matches!(
                    &*inst.string(0),
                    "DebugInfo" | "OpenCL.DebugInfo.100" | "OpenCL.std"
                ) =>
            {
                return Err(format!("it uses `{}`, which Vulkan does not take", inst.string(0)));
            }
            Op::UntypedVariableKHR => return Err("Port does not take an untyped variable".into()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => module.push_global(inst),
            op if inst.id == 0 || op == Op::DecorationGroup => {
                return Err(format!("Port does not take an Op{op:?} outside a function"));
            }
            _ => {
                self.measure(&inst)?;
                self.module.push_global(inst);
            }
        }
        Ok(())
    }

    /// Checks that a global is built of earlier ones, and of not too many.
    fn measure(&mut self, inst: &Instruction) -> Result<(), String> {
        let (mut depth, mut members) = (0, 1u32);
        for part in inst.uses() {
            let extent = self.extents.get(&part);
            let extent = extent.ok_or_else(|| format!("%{part} is used before it is defined"))?;
            depth = depth.max(extent.0 + 1);
            members = members.saturating_add(extent.1);
        }
        // Only a value's type is ever walked, not the values that it is made of.
        let extent = if inst.ty == 0 { (depth, members) } else { self.extents[&inst.ty] };
        if extent.0 > MAX_TYPE_DEPTH || extent.1 > MAX_TYPE_MEMBERS {
            return Err(format!(
                "a type is over the limit of {MAX_TYPE_DEPTH} levels or {MAX_TYPE_MEMBERS} members"
            ));
        }
        self.extents.insert(inst.id, extent);
        Ok(())
    }

    fn check_uses(&self, inst: &Instruction, scope: Id) -> Result<(), String> {
        let sees = |id| self.definition(id).is_some_and(|def| def.scope == 0 || def.scope == scope);
        match inst.uses().find(|&id| !sees(id)) {
            Some(id) => Err(format!("an Op{:?} uses %{id}, which is not defined there", inst.op)),
            None => Ok(()),
        }
    }

    fn finish(self) -> Result<Module, String> {
        let module = &self.module;
        if self.open.is_some() || !self.has_memory_model {
            return Err("it is cut short".into());
        }
        let modes = module.entry_points.iter().flat_map(|entry| &entry.modes);
        for inst in module.globals().chain(&module.sources).chain(modes) {
            self.check_uses(inst, 0)?;
        }
        for note in module.notes.values().flatten().filter(|note| note.op == Op::DecorateId) {
            let target = self.definition(note.word(0));
            self.check_uses(note, target.map_or(0, |target| target.scope))?;
            // It would give a layout that neither merging nor reflection can see.
            if target.is_some_and(|target| target.ty == 0) {
                return Err("Port does not take an OpDecorateId on a type".into());
            }
        }
        let indices = module.function_indices();
        for function in &module.functions {
            function.instructions().try_for_each(|inst| self.check_uses(inst, function.id()))?;
            if function.callees().any(|callee| !indices.contains_key(&callee)) {
                return Err("it calls something that is no function".into());
            }
        }
        for entry in &module.entry_points {
            let function = indices.get(&entry.function).map(|&index| &module.functions[index]);
            let is_variable = |&id: &Id| module.global(id).op == Op::Variable;
            if function.is_none_or(|function| function.body.is_empty())
                || !entry.interface.iter().all(is_variable)
            {
                return Err(format!("its entry point `{}` is malformed", entry.name));
            }
        }
        Ok(self.module)
    }
}
