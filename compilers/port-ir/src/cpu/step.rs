//! A kernel as a function of one work-item, which finds all that it needs through its parameters.

use super::ir::{Block, Function, Instruction, Module, Operand, Type};
use super::library;
use super::prepare::{self, LocalVariables};
use crate::syntax;
use std::collections::{BTreeSet, HashMap, HashSet};

/// What the runtime passes for a group, by type and name. `port-rt` describes each.
pub(super) const GROUP: &str = "ptr noalias readonly align 8 dereferenceable(88) %.group, \
    ptr noalias readonly %.arguments, ptr %.locals, ptr %.items";
/// What the loops over a group add: the values that all work-items carry alike over a barrier,
/// as they were at the last one and as they are at the next, and the local id.
pub(super) const ITEM: &str = "ptr %.before, ptr %.after, i64 %.x, i64 %.y, i64 %.z";
pub(super) const IDS: [&str; 3] = ["%.x", "%.y", "%.z"];

/// The words of the runtime's description of a group.
const GROUP_WORDS: [&str; 11] = [
    "group_0",
    "group_1",
    "group_2",
    "size_0",
    "size_1",
    "size_2",
    "groups_0",
    "groups_1",
    "groups_2",
    "dimensions",
    "printf",
];
/// Each argument of `printf` takes so many bytes, of which the last eight give its size.
const PRINTF_SLOT: u64 = 136;
/// Private variables beyond so many bytes leave the stack.
const STACK_LIMIT: u64 = 32 << 10;

/// Places in one block of memory.
#[derive(Default)]
pub(super) struct Layout {
    pub size: u64,
}

impl Layout {
    pub fn place(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.size.next_multiple_of(align);
        self.size = offset.saturating_add(size);
        offset
    }
}

/// A step that is being made. Its first block has only what never changes for a work-item.
pub(super) struct Step {
    pub function: Function,
    /// The bytes of `%.locals` that are `local` variables.
    pub local_size: u64,
    /// `%.locals`, which also has large private variables if work-items run strictly in turn.
    pub locals: Layout,
    /// One work-item's share of `%.items`, which is an array for each variable.
    pub items: Layout,
}

impl Step {
    /// Fails with the reason why the CPU device cannot run `kernel`.
    pub fn new(
        module: &Module,
        variables: &LocalVariables,
        mut kernel: Function,
    ) -> Result<Self, String> {
        kernel.instructions().try_for_each(check_call)?;
        let mut prologue = Block::new("%.prologue");
        load_group(&mut prologue);
        let copies = load_arguments(&mut prologue, &kernel, module);
        kernel.blocks[0].instructions.splice(..0, copies);

        let mut locals =
            Locals { variables, layout: Layout::default(), known: HashMap::new(), prologue };
        for block in &mut kernel.blocks {
            for mut instruction in std::mem::take(&mut block.instructions) {
                if instruction.calls("llvm.lifetime.")
                    || instruction.calls("llvm.experimental.noalias")
                {
                    continue;
                }
                instruction.text = locals.replace(&instruction.text);
                match (
                    instruction.callee().and_then(|it| it.strip_prefix("__port_")),
                    &instruction.result,
                ) {
                    _ if instruction.opcode() == "alloca" => {
                        locals.prologue.instructions.push(instruction)
                    }
                    (Some("printf"), _) => {
                        printf(&instruction, block, &mut locals.prologue, module)
                    }
                    (Some(word), Some(result)) if !word.starts_with("libm_") => {
                        let id = word
                            .strip_prefix("item_")
                            .and_then(|axis| IDS.get(axis.parse::<usize>().ok()?));
                        let value = id.map_or_else(|| format!("%.{word}"), |id| (*id).to_owned());
                        locals.prologue.push(format!("{result} = add i64 {value}, 0"));
                    }
                    _ => block.instructions.push(instruction),
                }
            }
        }

        let Locals { layout, mut prologue, .. } = locals;
        prologue.push(format!("br label {}", kernel.blocks[0].label));
        kernel.blocks.insert(0, prologue);
        kernel.parameters = vec![GROUP.into(), ITEM.into(), "i32 %.resume".into()];
        Ok(Self {
            function: kernel,
            local_size: layout.size,
            locals: layout,
            items: Layout::default(),
        })
    }

    /// Adds an instruction to the end of the first block.
    pub fn prepend(&mut self, instruction: Instruction) {
        let prologue = &mut self.function.blocks[0].instructions;
        prologue.insert(prologue.len() - 1, instruction);
    }

    /// Defines `name` as a pointer to memory that the work-item keeps across barriers.
    pub fn keep(&mut self, name: &str, size: u64, align: u64) -> [Instruction; 4] {
        let size = size.next_multiple_of(align);
        let offset = self.items.place(size, align);
        [
            format!("{name}.array = mul i64 %.count, {offset}"),
            format!("{name}.element = mul i64 %.item, {size}"),
            format!("{name}.offset = add i64 {name}.array, {name}.element"),
            format!("{name} = getelementptr i8, ptr %.items, i64 {name}.offset"),
        ]
        .map(|line| Instruction::parse(&line))
    }

    /// Moves private variables off the stack: all if they must outlast a barrier, else large ones.
    pub fn move_variables(&mut self, module: &Module, has_barriers: bool) {
        let mut stack = 0;
        for instruction in std::mem::take(&mut self.function.blocks[0].instructions) {
            let mut moved = vec![instruction.clone()];
            if let ("alloca", Some(name), Some(ty)) =
                (instruction.opcode(), &instruction.result, instruction.first_type())
            {
                let (size, align) = (module.types.size(&ty), instruction.alignment());
                if has_barriers {
                    moved = self.keep(name, size, align).into();
                } else if stack + size > STACK_LIMIT {
                    moved[0].text = format!(
                        "getelementptr i8, ptr %.locals, i64 {}",
                        self.locals.place(size, align)
                    );
                } else {
                    stack += size;
                }
            }
            self.function.blocks[0].instructions.extend(moved);
        }
        self.redeclare_moved_variables();
    }

    /// A debugger finds only what is on the stack, so a moved variable leaves a pointer there.
    fn redeclare_moved_variables(&mut self) {
        let computed =
            self.function.blocks[0].instructions.iter().filter(|it| it.opcode() == "getelementptr");
        let moved: HashSet<_> = computed.filter_map(|it| it.result.clone()).collect();
        let mut pointed_to = BTreeSet::new();
        let all = self.function.blocks.iter_mut().flat_map(|block| &mut block.instructions);
        for note in all.filter(|it| it.opcode() == "#dbg_declare" || it.calls("llvm.dbg.declare")) {
            let Some(name) = note.uses().find(|name| moved.contains(*name)).map(str::to_owned)
            else {
                continue;
            };
            note.rename_uses(|_| Some(format!("{name}.pointer")));
            let text = note.text.replace("!DIExpression(", "!DIExpression(DW_OP_deref, ");
            note.text = text.replace(", )", ")");
            pointed_to.insert(name);
        }
        for name in pointed_to {
            self.prepend(Instruction::parse(&format!("{name}.pointer = alloca ptr")));
            self.prepend(Instruction::parse(&format!("store ptr {name}, ptr {name}.pointer")));
        }
    }
}

fn check_call(instruction: &Instruction) -> Result<(), String> {
    match instruction.callee() {
        _ if instruction.opcode() != "call" => Ok(()),
        Some(callee) if callee.starts_with("llvm.") || callee.starts_with("__port_") => Ok(()),
        Some(callee) => Err(match callee.strip_prefix(&prepare::internal_name("")) {
            Some(own) => format!("calls `{own}` recursively, which OpenCL C does not allow"),
            None => {
                let name = library::demangle(callee).unwrap_or(callee);
                format!(
                    "calls the built-in function `{name}`, which is missing for these argument types"
                )
            }
        }),
        None => Err("has a block or inline assembly, which only a driver can run".into()),
    }
}

/// Defines `%.size_0` and its kin.
pub(super) fn load_group(block: &mut Block) {
    for (index, word) in GROUP_WORDS.into_iter().enumerate() {
        block.push(format!("%.{word}.at = getelementptr i64, ptr %.group, i64 {index}"));
        block.push(format!("%.{word} = load i64, ptr %.{word}.at, align 8"));
    }
}

/// Defines the kernel's parameters, and the work-item's index `%.item` among `%.count`.
/// Gives what copies the parameters that a work-item may change.
fn load_arguments(prologue: &mut Block, kernel: &Function, module: &Module) -> Vec<Instruction> {
    for line in [
        "%.area = mul i64 %.size_0, %.size_1",
        "%.count = mul i64 %.area, %.size_2",
        "%.layer = mul i64 %.z, %.area",
        "%.row = mul i64 %.y, %.size_0",
        "%.first = add i64 %.layer, %.row",
        "%.item = add i64 %.first, %.x",
    ] {
        prologue.push(line);
    }
    let mut copies = Block::new("");
    for (index, (parameter, name)) in
        kernel.parameters.iter().zip(kernel.parameter_names()).enumerate()
    {
        let Some((ty, attributes)) = Type::parse(parameter) else { continue };
        let by_value = attributes.split_once("byval(").and_then(|(_, rest)| Type::parse(rest));
        let given = format!("%.argument{index}");
        prologue.push(format!("{given}.at = getelementptr ptr, ptr %.arguments, i64 {index}"));
        match by_value {
            Some((ty, _)) if !attributes.contains("readonly") => {
                let size = module.types.size(&ty);
                prologue.push(format!("{given} = load ptr, ptr {given}.at, align 8"));
                prologue.push(format!("{name} = alloca {ty}, align 128"));
                copies.push(format!("call void @llvm.memmove.p0.p0.i64(ptr {name}, ptr {given}, i64 {size}, i1 false)"));
            }
            _ if matches!(ty, Type::Pointer(_)) => {
                prologue.push(format!("{name} = load {ty}, ptr {given}.at, align 8"))
            }
            _ => {
                prologue.push(format!("{given} = load ptr, ptr {given}.at, align 8"));
                prologue.push(format!(
                    "{name} = load {ty}, ptr {given}, align 1, !invariant.load !{{}}"
                ));
            }
        }
    }
    copies.instructions
}

/// Packs the arguments, and has the runtime format them.
fn printf(call: &Instruction, block: &mut Block, prologue: &mut Block, module: &Module) {
    let (id, operands) = (format!("%.printf{}", prologue.instructions.len()), call.operands());
    let Some((format, arguments)) = operands.split_first() else { return };
    let count = arguments.len() as u64;
    prologue.push(format!("{id} = alloca [{} x i8], align 8", count * PRINTF_SLOT));
    for (start, argument) in (0..).step_by(PRINTF_SLOT as usize).zip(arguments) {
        let (size, end) = (module.types.size(&argument.ty), start + PRINTF_SLOT - 8);
        block.push(format!("{id}.{start} = getelementptr i8, ptr {id}, i64 {start}"));
        block.push(format!("store {argument}, ptr {id}.{start}, align 8"));
        block.push(format!("{id}.{end} = getelementptr i8, ptr {id}, i64 {end}"));
        block.push(format!("store i64 {size}, ptr {id}.{end}, align 8"));
    }
    block.push(format!("{id}.function = inttoptr i64 %.printf to ptr"));
    let text = format!("call i32 {id}.function({format}, ptr {id}, i64 {count})");
    block.instructions.push(Instruction { result: call.result.clone(), text });
}

/// Gives `local` variables their places. In the IR they are globals, which all threads would share.
struct Locals<'a> {
    variables: &'a LocalVariables,
    layout: Layout,
    /// The value for each variable, and for each constant expression over one.
    known: HashMap<String, String>,
    prologue: Block,
}

impl Locals<'_> {
    fn replace(&mut self, text: &str) -> String {
        let mut text = syntax::rename(text, '@', |name| self.variable(name));
        // What was a constant expression over a variable must now be an instruction.
        while let Some((range, instruction)) = innermost_expression(&text) {
            let name = self.define(&instruction.clone(), |_| instruction);
            text.replace_range(range, &name);
        }
        text
    }

    fn variable(&mut self, name: &str) -> Option<String> {
        let &(size, align) = self.variables.get(name)?;
        let base = self.define("base", |_| "addrspacecast ptr %.locals to ptr addrspace(3)".into());
        Some(self.define(name, |layout| {
            format!("getelementptr i8, ptr addrspace(3) {base}, i64 {}", layout.place(size, align))
        }))
    }

    fn define(&mut self, key: &str, instruction: impl FnOnce(&mut Layout) -> String) -> String {
        let name = format!("%.local{}", self.known.len());
        let define = || {
            self.prologue.push(format!("{name} = {}", instruction(&mut self.layout)));
            name
        };
        self.known.entry(key.to_owned()).or_insert_with(define).clone()
    }
}

/// The last constant expression that has a local variable in it, and the same as an instruction.
fn innermost_expression(text: &str) -> Option<(std::ops::Range<usize>, String)> {
    text.rmatch_indices(" (").find_map(|(space, _)| {
        let (inside, rest) = syntax::bracketed(&text[space + 1..])
            .filter(|(inside, _)| inside.contains("%.local"))?;
        let starts = text[..space].rmatch_indices([' ', '(']).map(|(at, _)| at + 1).take(4);
        let (start, mut instruction) = starts
            .map(|start| (start, Instruction::parse(&format!("{} {inside}", &text[start..space]))))
            .find(|(_, instruction)| instruction.is_pure())?;
        if let ([first, second], true) = (
            &*Vec::from_iter(syntax::split(inside)),
            instruction.is_binary() || instruction.opcode() == "icmp",
        ) {
            instruction.text =
                format!("{} {first}, {}", instruction.prefix(), Operand::parse(second)?.value);
        }
        Some((start..text.len() - rest.len(), instruction.text))
    })
}
