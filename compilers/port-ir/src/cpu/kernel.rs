//! An OpenCL C kernel's regions, and the loops that run each as wide as a row of work-items allows.

use super::prologue::{self, GroupMemory};
use super::variables::Variables;
use super::widths;
use crate::ir::{
    Binary, Block, Function, Instruction, Linkage, Module, Operand, Order, Parameter, Predicate,
    Service, Type, Types,
};
use crate::level::Level;
use crate::passes::abi::{self, ATTRIBUTES};
use crate::passes::barriers;
use crate::passes::group::{self, row_loops};
use crate::passes::step::Step;
use crate::passes::turns::Schedule;
use crate::passes::widen::Obstacle;
use port_model::EntryPoint;
use std::collections::BTreeSet;

const INLINED: &str = "nounwind alwaysinline";
/// The usual width of a group of two dimensions. Code for just that keeps a tile in registers.
const TILE: u64 = 16;
/// A region of more instructions gains too little from that second copy.
const LONGEST_FOR_A_TILE: usize = 600;

/// An entry point whose regions are in the module.
pub(super) struct Kernel {
    pub name: String,
    /// What its functions' names start with.
    pub id: String,
    pub schedule: Schedule,
    /// Its `reqd_work_group_size`.
    required: Option<[u32; 3]>,
    /// Whether it has barriers and rows, but leaves their width open.
    may_be_tiled: bool,
    /// The bytes of its `local` variables.
    pub local_size: u64,
    /// The bytes that it needs for each group, and for each work-item.
    pub group_size: u64,
    pub item_size: u64,
}

impl Kernel {
    /// Adds a function for each region of `kernel`, the code of `entry`.
    pub fn new(
        module: &mut Module,
        variables: &Variables,
        entry: &EntryPoint,
        kernel: Function,
        debug: bool,
    ) -> Self {
        let required = entry.group_size;
        let has_rows =
            kernel.instructions().any(|it| it.service() == Some(Service::Word("item_1")));
        let (mut step, GroupMemory { local_size, size: group_size }) =
            prologue::step(kernel, &module.types, variables, required);
        let schedule = barriers::split(&mut step, &module.types, false);
        let Step { mut function, items, .. } = step;
        let id = format!("port.{}", module.functions.len());

        // Inlined into a function without debug information, a step would lose its own.
        let attributes = if debug { &format!("{ATTRIBUTES} uwtable noinline") } else { INLINED };
        function.set_attributes(attributes);
        if schedule.regions == 1 && !debug {
            function.name = format!("{id}.region0");
            function.parameters.pop();
        } else {
            function.linkage = Linkage::Internal;
            for region in 0..schedule.regions {
                let parameters = abi::region_parameters();
                let mut arguments: Vec<_> = parameters.iter().map(Parameter::operand).collect();
                arguments.push(Operand::i32(region));
                let call = Instruction::call(&Type::Void, &function.name, &arguments);
                module.functions.push(Function {
                    name: format!("{id}.region{region}"),
                    parameters,
                    attributes: vec!["nounwind".to_owned()],
                    blocks: vec![Block::new(".start", vec![call, Instruction::leave()])],
                    ..Function::default()
                });
            }
        }
        module.functions.push(function);
        let (name, item_size) = (entry.name.clone(), items.size);
        let may_be_tiled = has_rows && schedule.regions > 1 && required.is_none();
        Self { name, id, schedule, required, may_be_tiled, local_size, group_size, item_size }
    }

    /// Adds the function `id`, which runs several work-items at once wherever it can. Gives what
    /// keeps it from that elsewhere.
    pub fn add_loops(&self, module: &mut Module, level: &Level) -> BTreeSet<Obstacle> {
        let mut obstacles = BTreeSet::new();
        let loops = |region, start: &str, then: &str| {
            let name = format!("{}.region{region}", self.id);
            let Some(scalar) = module.functions.iter_mut().find(|it| it.name == name) else {
                return Vec::new();
            };
            scalar.linkage = Linkage::Internal;
            scalar.set_attributes(INLINED);
            let length = scalar.instructions().count();
            let functions = self.widened(scalar, &module.types, level).unwrap_or_else(|obstacle| {
                obstacles.insert(obstacle);
                Vec::new()
            });
            let wide =
                Vec::from_iter(functions.iter().map(|(it, lanes)| (it.name.clone(), *lanes)));
            module.functions.extend(functions.into_iter().map(|(function, _)| function));

            let (mut blocks, mut start) = (Vec::new(), start.to_owned());
            if let Some((function, lanes)) = wide.iter().find(|(_, lanes)| *lanes <= TILE)
                && self.may_be_tiled
                && length <= LONGEST_FOR_A_TILE
            {
                let otherwise = format!("{start}.untiled");
                blocks.extend(tile_loops(&start, (function, *lanes), [then, &otherwise]));
                start = otherwise;
            }
            blocks.extend(item_loops(&start, &wide, &name, then));
            blocks
        };
        let function = group::function(&self.id, &self.schedule, self.required, loops);
        module.functions.push_mut(function).set_attributes(ATTRIBUTES);
        obstacles
    }

    fn widened(
        &self,
        region: &Function,
        types: &Types,
        level: &Level,
    ) -> Result<Vec<(Function, u64)>, Obstacle> {
        match level.lanes {
            // Private variables in the group's memory are right only for one work-item at a time.
            _ if self.group_size > self.local_size => Err(Obstacle::PrivateMemory),
            1 => Ok(Vec::new()),
            _ => widths::widen(region, types, level, self.required.map(|it| it[0].into())),
        }
    }
}

/// Loops over all work-items if rows have the width of a [`TILE`] and are to run wide.
fn tile_loops(start: &str, wide: (&str, u64), [then, otherwise]: [&str; 2]) -> Vec<Block> {
    let (width, rows) = (Operand::i64(TILE), format!("{start}.tile"));
    let test = Instruction::switch(&abi::word("wide"), otherwise, [(TILE, rows.clone())]);
    let mut blocks = vec![Block::new(start, vec![test])];
    blocks.extend(row_loops(&rows, wide, None, [&Operand::i64(0), &width], then));
    blocks
}

/// Loops from the label `start` over all work-items. Each of `wide`, a function and its lanes, takes
/// as many of each row as it can, and `scalar` the rest. Apart, no loop pays for another's registers.
fn item_loops(start: &str, wide: &[(String, u64)], scalar: &str, then: &str) -> Vec<Block> {
    let (mut blocks, mut label, mut from) = (Vec::new(), start.to_owned(), Operand::i64(0));
    for (function, lanes) in wide.iter().map(|(name, lanes)| (&**name, *lanes)).chain([(scalar, 1)])
    {
        let name = |part: &str| format!("{start}.{part}{lanes}");
        let [end, taken] = ["end", "taken"].map(|it| Operand::local(&Type::I64, name(it)));
        let whole = Operand::integer(&Type::I64, -i128::from(lanes));
        let multiple = |word| Instruction::binary(Binary::And, &abi::word(word), &whole);
        let next = if lanes > 1 { name("after") } else { then.to_owned() };
        let entry = vec![
            // These two are equal unless `wide` is zero, but only the first may be a constant.
            multiple("size_0").named(name("end")),
            multiple(if lanes > 1 { "wide" } else { "size_0" }).named(name("taken")),
            Instruction::compare(Predicate::Unsigned(Order::Less), &from, &taken)
                .named(name("any")),
            Instruction::branch(&Operand::local(&Type::BOOL, name("any")), &name("rows"), &next),
        ];
        blocks.push(Block::new(label, entry));
        blocks.extend(row_loops(&name("rows"), (function, lanes), None, [&from, &end], &next));
        (label, from) = (next, taken);
    }
    blocks
}
